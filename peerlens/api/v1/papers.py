from collections.abc import Mapping

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from jobs.errors import UserError
from peerlens.api.fields import Input, Mapped, optional_text
from peerlens.api.operations import AREA_CHAIRS, CHAIRS, operation
from venues import decisions
from venues.access import Viewer
from venues.models import Paper
from venues.search import paper_matches

MOST_DECISIONS = 1000


class PaperSerializer(serializers.ModelSerializer):
    paper_id = serializers.CharField(source="external_id")

    class Meta:
        model = Paper
        fields = ["id", "paper_id", "title", "track", "status", "decision", "outcome"]


class PaperQuery(Input):
    q = optional_text("A paper's id, or words in its title.")
    track = optional_text()
    undecided = serializers.BooleanField(default=False)


@operation(AREA_CHAIRS, PaperSerializer, takes=PaperQuery, paged=True)
def list_papers(viewer: Viewer, q: str, track: str, undecided: bool) -> QuerySet[Paper]:
    """List papers"""
    papers = viewer.papers().filter(paper_matches(q)).order_by("pk")
    if undecided:
        papers = papers.filter(decision="", status=Paper.Status.ACTIVE)
    return papers.filter(track=track) if track else papers


@operation(AREA_CHAIRS, PaperSerializer)
def get_paper(viewer: Viewer, pk: int) -> Paper:
    """Read a paper"""
    return get_object_or_404(viewer.papers(), pk=pk)


class Decisions(Input):
    decisions = Mapped(
        child=serializers.CharField(max_length=255, allow_blank=True),
        help_text=f"Labels by `paper_id`, up to {MOST_DECISIONS:,}. An empty label means undecided.",
    )


class ChangedSerializer(serializers.Serializer):
    changed = serializers.IntegerField()


@operation(CHAIRS, ChangedSerializer, takes=Decisions)
def record_decisions(viewer: Viewer, **given: Mapping[str, str]) -> dict[str, int]:
    """Record decisions

    A label is `Accept`, `Reject`, one that the venue has named, or one that came with an import.
    All are stored, or none.
    """
    labels = given["decisions"]
    if len(labels) > MOST_DECISIONS:
        raise UserError(f"Send up to {MOST_DECISIONS:,} decisions at a time, or import them as a file.")
    found = dict(viewer.papers().filter(external_id__in=labels).values_list("external_id", "pk"))
    if unknown := labels.keys() - found:
        raise UserError(f"You have no paper with the id {min(unknown)!r}. Nothing was stored.")
    return {"changed": decisions.record_decisions(viewer, {found[key]: labels[key] for key in labels})}


class DecisionLabelSerializer(serializers.Serializer):
    label = serializers.CharField()  # type: ignore[assignment]
    outcome = serializers.ChoiceField(Paper.Outcome.choices, allow_blank=True)
    papers = serializers.IntegerField()
    confirmed = serializers.BooleanField()


class Meanings(Input):
    outcomes = Mapped(
        child=serializers.ChoiceField(Paper.Outcome.choices, allow_blank=True),
        help_text="By label. An empty outcome means neither.",
    )


@operation(CHAIRS, DecisionLabelSerializer, paged=True)
def list_decision_labels(viewer: Viewer) -> list[decisions.DecisionLabel]:
    """List the decision labels that are named or in use, and what each means"""
    return decisions.decision_labels(viewer)


@operation(CHAIRS, takes=Meanings)
def confirm_decision_labels(viewer: Viewer, outcomes: Mapping[str, str]) -> None:
    """Confirm what decision labels mean"""
    if unknown := outcomes.keys() - {known.label for known in decisions.decision_labels(viewer)}:
        raise UserError(f"None of your papers has the label {min(unknown)!r}.")
    decisions.confirm_meanings(viewer, outcomes)
