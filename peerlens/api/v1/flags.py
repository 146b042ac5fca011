from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from desk.attention import actions, report
from desk.attention.jobs import bring_flags_up_to_date
from grading.rubric import CRITERIA
from inference.flags.selectors import visible_flags
from inference.models.attention import Flag
from peerlens.api.fields import Input, optional_choice, optional_text, texts
from peerlens.api.operations import AREA_CHAIRS, operation
from peerlens.api.v1.jobs import JobSerializer
from venues.access import Viewer


class FlagSerializer(serializers.ModelSerializer):
    paper_id = serializers.CharField(source="paper.external_id")
    review_id = serializers.CharField(
        source="review.external_id", allow_null=True, help_text="Null for a flag on the paper."
    )
    source = serializers.CharField(  # type: ignore[assignment]
        help_text="`reader`, which is a model, `grades`, `ranking`, `rule` or `person`."
    )
    criteria = serializers.SerializerMethodField()

    class Meta:
        model = Flag
        fields = [
            "id",
            "kind",
            "source",
            "state",
            "paper_id",
            "review_id",
            "review",
            "reason",
            "quote",
            "criteria",
            "raised_by",
        ]

    def get_criteria(self, flag: Flag) -> list[str]:
        return flag.criteria.split()


class FlagQuery(Input):
    kind = optional_choice(Flag.Kind.choices, "Without it, all but dissent, which is no fault.")
    state = serializers.ChoiceField(Flag.State.choices, default=Flag.State.OPEN.value)
    q = optional_text("A review's or a paper's id, or words in the title.")
    track = optional_text()
    criterion = optional_choice(CRITERIA)


CHANGES = {"open": actions.reopen, "confirmed": actions.confirm, "dismissed": actions.dismiss}


class FlagChange(Input):
    state = serializers.ChoiceField(list(CHANGES))


class AttentionSerializer(serializers.Serializer):
    open = serializers.DictField(child=serializers.IntegerField(), help_text="Open flags by kind.")
    refreshing = JobSerializer(allow_null=True, help_text="Until it is done, the flags are out of date.")
    stale = texts(help_text="The kinds of flag that come from a run which is out of date, and why.")


@operation(AREA_CHAIRS, AttentionSerializer)
def get_attention(viewer: Viewer) -> dict[str, Any]:
    """Count the open flags

    After a change, a large venue's flags are brought up to date by a job.
    """
    job = bring_flags_up_to_date(viewer.venue)
    counts = report.count_kinds(report.search_flags(viewer))
    return {"open": counts, "refreshing": job, "stale": report.stale_notices(viewer, counts)}


@operation(AREA_CHAIRS, FlagSerializer, takes=FlagQuery, paged=True)
def list_flags(viewer: Viewer, kind: str, q: str, **filters: str) -> QuerySet[Flag]:
    """List flags, most urgent first"""
    bring_flags_up_to_date(viewer.venue)
    flags = report.of_kind(report.search_flags(viewer, words=q, **filters), kind)
    return flags.prefetch_related("paper", "review")


@operation(AREA_CHAIRS, FlagSerializer, takes=FlagChange)
def change_flag(viewer: Viewer, pk: int, state: str) -> Flag:
    """Confirm, dismiss or reopen a flag"""
    flag = get_object_or_404(visible_flags(viewer), pk=pk)
    CHANGES[state](viewer, flag)
    return flag


class NewFlag(Input):
    reason = serializers.CharField(max_length=actions.LONGEST_REASON)


@operation(AREA_CHAIRS, FlagSerializer, takes=NewFlag, status=201)
def raise_flag(viewer: Viewer, pk: int, reason: str) -> Flag:
    """Flag a review yourself"""
    return actions.raise_flag(viewer, get_object_or_404(viewer.reviews(), pk=pk), reason)
