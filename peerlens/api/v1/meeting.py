from collections.abc import Collection
from functools import cached_property
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from desk.attention.jobs import bring_flags_up_to_date
from desk.meeting import agenda, bulk, choices, listing
from desk.meeting.entries import Entries, Entry
from desk.meeting.last_check import KINDS, LastCheck
from desk.meeting.overview import Overview
from desk.meeting.places import Places, places_for
from desk.models import BulkDecision, Recommendation
from inference.models.runs import Run
from inference.ranking.paper_filter import PaperFilter
from peerlens.api.bodies import page_of
from peerlens.api.fields import Input, optional_choice, optional_text, row_id
from peerlens.api.operations import CHAIRS, operation
from peerlens.api.v1.papers import PaperSerializer
from venues import decisions
from venues.access import Viewer
from venues.models import Member, Paper

OF_PAPERS: dict[str, Any] = {"paged": True, "shows": Run.Kind.RANKING}


class ReasonSerializer(serializers.Serializer):
    kind = serializers.CharField()
    text = serializers.CharField()


class EntrySerializer(serializers.Serializer):
    paper = PaperSerializer()
    rank = serializers.IntegerField(source="ranked.rank", allow_null=True)
    p_accept = serializers.FloatField(source="ranked.p_accept", allow_null=True)
    p_decision = serializers.FloatField(source="ranked.p_decision", allow_null=True)
    scores = serializers.ListField(
        source="counted_scores", child=serializers.FloatField(), help_text="Those that count, highest first."
    )
    open_flags = serializers.SerializerMethodField(help_text="The kind of each.")
    recommendation = serializers.ChoiceField(
        Recommendation.Verdict.choices, source="recommendation.verdict", allow_blank=True
    )
    reasons = ReasonSerializer(many=True, help_text="Why it is on this list.")

    def get_open_flags(self, entry: Entry) -> list[str]:
        return [flag.kind for flag in entry.flags]


class DecisionQuery(Input):
    q = optional_text("A paper's id, or words in its title.")
    track = optional_text()
    area_chair = row_id(required=False, help_text="A person's `id`.")
    show = optional_choice(list(listing.SUBSETS))
    sort = optional_choice(
        [sign + column for column in listing.SORTS for sign in ("", "-")],
        "A minus sign is for falling order.",
    )


@operation(CHAIRS, EntrySerializer, takes=DecisionQuery, **OF_PAPERS)
def list_decisions(
    viewer: Viewer, q: str, track: str, show: str, sort: str, area_chair: int | None = None
) -> Entries:
    """List papers with all that bears on their decisions, best first"""
    return listing.listed_papers(_overview(viewer), PaperFilter(q, track, area_chair), show, sort)


class PlacesSerializer(serializers.Serializer):
    total = serializers.IntegerField(allow_null=True)
    used = serializers.IntegerField()
    rejected = serializers.IntegerField()
    undecided = serializers.IntegerField()
    out_of_review = serializers.IntegerField(help_text="Withdrawn or desk-rejected.")
    accepted_by_label = serializers.DictField(child=serializers.IntegerField())


@operation(CHAIRS, PlacesSerializer)
def get_places(viewer: Viewer) -> Places:
    """Count the places that are used

    Papers that you have a conflict with are not counted.
    """
    return places_for(viewer)


class Choice(Input):
    choice = serializers.CharField(
        max_length=255,
        allow_blank=True,
        help_text="A label, `withdrawn`, `desk_rejected`, or empty for undecided.",
    )
    was = serializers.CharField(
        max_length=255,
        allow_blank=True,
        required=False,
        help_text="The choice that you saw. If the paper has another by now, nothing is stored.",
    )


@operation(CHAIRS, PaperSerializer, takes=Choice)
def decide_paper(viewer: Viewer, pk: int, choice: str, was: str | None = None) -> Paper:
    """Decide or withdraw one paper

    A label puts a withdrawn paper back under review.
    """
    paper = get_object_or_404(viewer.papers(), pk=pk)
    choices.choose(viewer, paper, choice, was)
    return paper


class LabelName(Input):
    name = serializers.CharField(max_length=255)


class NewLabel(Input):
    name = serializers.CharField(max_length=60)
    outcome = serializers.ChoiceField(
        Paper.Outcome.choices, allow_blank=True, help_text="Empty means neither."
    )


@operation(CHAIRS, takes=NewLabel)
def add_decision_label(viewer: Viewer, name: str, outcome: str) -> None:
    """Name a decision label of the venue's own"""
    decisions.add_label(viewer, name, outcome)


@operation(CHAIRS, takes=LabelName)
def remove_decision_label(viewer: Viewer, name: str) -> None:
    """Remove a decision label that no paper has"""
    decisions.remove_label(viewer, name)


class Terms(Input):
    rule = serializers.ChoiceField(bulk.Rule.choices, default=bulk.Rule.ACCEPT_CLEAR.value)
    certainty = serializers.IntegerField(
        min_value=51, max_value=99, default=bulk.USUAL_CERTAINTY, help_text="In percent, for the clear cases."
    )
    include = optional_text(f"The holds to overrule, with commas between: {', '.join(bulk.Hold.values)}.")

    def validate_include(self, text: str) -> list[str]:
        holds = [word.strip() for word in text.split(",") if word.strip()]
        if not set(holds) <= set(bulk.Hold.values):
            raise serializers.ValidationError(f"The holds are: {', '.join(bulk.Hold.values)}.")
        return holds


class ProposalSerializer(serializers.Serializer):
    description = serializers.CharField()
    version = serializers.CharField(help_text="Send it back to decide exactly these papers.")
    paper_ids = serializers.ListField(child=serializers.CharField(), help_text="The least clear first.")
    held_paper_ids = serializers.ListField(child=serializers.CharField())
    holds = serializers.DictField(
        child=serializers.IntegerField(), help_text="How many papers each applies to."
    )
    stale = serializers.CharField(help_text="Why the ranking no longer reflects the venue. Empty if it does.")


@operation(CHAIRS, ProposalSerializer, takes=Terms)
def propose_bulk_decision(
    viewer: Viewer, rule: str, certainty: int, include: Collection[str]
) -> dict[str, Any]:
    """Preview a decision in bulk

    It changes nothing.
    """
    overview = _overview(viewer)
    proposal = bulk.Proposal(overview, bulk.Rule(rule), certainty, include)
    ids = dict(viewer.papers().values_list("pk", "external_id"))
    return {
        "description": proposal.description,
        "version": proposal.version,
        "paper_ids": [ids[pk] for pk in proposal.pks],
        "held_paper_ids": [ids[pk] for pk in overview.pks[proposal.held.indexes].tolist()],
        "holds": proposal.hold_counts(),
        "stale": overview.ranking.stale() if overview.ranking else "",
    }


class BulkChoice(Terms):
    decision = serializers.CharField(max_length=255, help_text="The label to give.")
    version = serializers.CharField(help_text="Of the preview, which must have had the same terms.")


class BulkDecisionSerializer(serializers.ModelSerializer):
    decision = serializers.CharField(source="label")
    papers = serializers.IntegerField()

    class Meta:
        model = BulkDecision
        fields = ["id", "decision", "description", "papers", "actor", "at"]


@operation(CHAIRS, BulkDecisionSerializer, paged=True)
def list_bulk_decisions(viewer: Viewer) -> QuerySet[BulkDecision]:
    """List the decisions in bulk that can be undone"""
    return bulk.bulk_decisions(viewer)


@operation(CHAIRS, BulkDecisionSerializer, takes=BulkChoice, status=201)
def decide_in_bulk(
    viewer: Viewer, rule: str, certainty: int, include: Collection[str], decision: str, version: str
) -> BulkDecision:
    """Decide the papers of a preview"""
    return bulk.decide_in_bulk(viewer, bulk.Rule(rule), certainty, include, decision, version)


class UndoneSerializer(serializers.Serializer):
    undone = serializers.IntegerField()
    kept = serializers.IntegerField(help_text="Papers that had been decided anew since.")


@operation(CHAIRS, UndoneSerializer)
def undo_bulk_decision(viewer: Viewer, pk: int) -> dict[str, int]:
    """Undo a decision in bulk"""
    undone, kept = bulk.undo(viewer, get_object_or_404(bulk.bulk_decisions(viewer), pk=pk))
    return {"undone": undone, "kept": kept}


class AgendaEntrySerializer(EntrySerializer):
    must_leave = serializers.SerializerMethodField(
        help_text="The names of those who have a conflict with it."
    )

    def get_must_leave(self, entry: Entry) -> list[str]:
        return [str(member) for member in self._leaving[entry.paper.pk]]

    @cached_property
    def _leaving(self) -> dict[int, list[Member]]:
        return agenda.must_leave(self.context["viewer"], [each.paper.pk for each in page_of(self)])


class AgendaSize(Input):
    size = serializers.IntegerField(min_value=1, max_value=agenda.LONGEST_AGENDA)


class AgendaPaper(Input):
    paper_id = serializers.CharField(max_length=255)


@operation(CHAIRS, AgendaEntrySerializer, **OF_PAPERS)
def list_agenda(viewer: Viewer) -> Entries:
    """List the agenda, in order"""
    bring_flags_up_to_date(viewer.venue)
    return agenda.agenda_entries(viewer, agenda.agenda_items(viewer))


@operation(CHAIRS, takes=AgendaSize)
def make_agenda(viewer: Viewer, size: int) -> None:
    """Replace the agenda with the papers most worth discussing

    Undecided papers that a chair added stay on it.
    """
    bring_flags_up_to_date(viewer.venue)
    agenda.make_agenda(viewer, size)


@operation(CHAIRS, takes=AgendaPaper)
def add_to_agenda(viewer: Viewer, paper_id: str) -> None:
    """Put a paper at the end of the agenda"""
    agenda.add_to_agenda(viewer, paper_id)


@operation(CHAIRS)
def remove_from_agenda(viewer: Viewer, pk: int) -> None:
    """Take a paper off the agenda"""
    agenda.remove_from_agenda(viewer, get_object_or_404(agenda.agenda_items(viewer), paper=pk))


class CheckQuery(Input):
    kind = optional_choice(list(KINDS), "By default all but `other_finding`.")


@operation(CHAIRS, EntrySerializer, takes=CheckQuery, **OF_PAPERS)
def list_last_check(viewer: Viewer, kind: str) -> Entries:
    """List decisions that go against the scores or the area chair, or rest on an open finding"""
    return LastCheck(_overview(viewer)).entries(kind)


def _overview(viewer: Viewer) -> Overview:
    bring_flags_up_to_date(viewer.venue)
    return Overview(viewer)
