from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from desk.attention import choices
from desk.attention.items import State
from desk.attention.jobs import bring_flags_up_to_date
from desk.attention.rows import Entry, Row, rows_of
from desk.attention.work_filter import STATES, WorkFilter
from inference.models.attention import Flag
from inference.models.runs import Run
from peerlens.api.fields import Input, optional_choice, optional_text, row_id
from peerlens.api.operations import AREA_CHAIRS, operation
from peerlens.api.v1.reviews import RevisionRequestSerializer
from venues.access import Viewer


class WorkItemSerializer(serializers.Serializer):
    review = serializers.IntegerField(source="review.pk", allow_null=True)
    review_id = serializers.CharField(source="review.external_id", allow_null=True)
    state = serializers.ChoiceField(State.choices, source="item.state")
    headline = serializers.CharField()
    kinds = serializers.SerializerMethodField()
    flags = serializers.SerializerMethodField(help_text="Their ids.")
    p_accept_without = serializers.FloatField(source="chance.p_accept_without", allow_null=True)
    request = RevisionRequestSerializer(allow_null=True)
    suggested_message = serializers.SerializerMethodField(help_text="Empty if no revision is called for.")

    def get_kinds(self, entry: Entry) -> list[str]:
        return sorted(entry.item.kinds if entry.item else ())

    def get_flags(self, entry: Entry) -> list[int]:
        return [flag.pk for problem in entry.problems for flag in problem.flags]

    def get_suggested_message(self, entry: Entry) -> str:
        return entry.suggested_message if entry.review and entry.has_fault else ""


class WorkRowSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="paper.pk")
    paper_id = serializers.CharField(source="paper.external_id")
    title = serializers.CharField(source="paper.title")
    p_accept = serializers.FloatField(source="ranked.p_accept", allow_null=True)
    in_grey_zone = serializers.BooleanField()
    reviews_lacking = serializers.IntegerField(help_text="How many emergency reviewers it needs.")
    items = serializers.SerializerMethodField(help_text="Five at most. `flags/` has all.")

    @extend_schema_field(WorkItemSerializer(many=True))
    def get_items(self, row: Row) -> Any:
        return WorkItemSerializer(row.entries, many=True).data


class WorkQuery(Input):
    state = optional_choice([state for state in STATES if state], "Without it, what there is to do.")
    kind = optional_choice(Flag.Kind.choices)
    q = optional_text("A review's or a paper's id, or words in the title.")
    track = optional_text()
    decisive = serializers.BooleanField(default=False, help_text="Only what could change an outcome.")
    area_chair = row_id(default=None, help_text="Their `id`.")


class WorkAction(Input):
    action = serializers.ChoiceField(choices.ACTIONS)
    flags = serializers.ListField(child=row_id(), default=list, help_text="To confirm, dismiss or reopen.")
    reviews = serializers.ListField(
        child=row_id(), default=list, help_text="Whose requests to remind of, accept or withdraw."
    )


class WorkDoneSerializer(serializers.Serializer):
    message = serializers.CharField()


@dataclass(frozen=True)
class _Rows:
    """Puts only the requested page into words."""

    chosen: WorkFilter

    def __len__(self) -> int:
        return len(self.chosen.papers)

    def __getitem__(self, page: slice) -> Sequence[Row]:
        return rows_of(self.chosen.work, self.chosen.papers[page], self.chosen.items)


@operation(AREA_CHAIRS, WorkRowSerializer, takes=WorkQuery, paged=True, shows=Run.Kind.RANKING)
def list_work(viewer: Viewer, q: str, **filters: Any) -> _Rows:
    """List the work list's papers, the most pressing first

    With `state=emergency`, it lists the papers that need an emergency reviewer.
    """
    bring_flags_up_to_date(viewer.venue)
    return _Rows(WorkFilter(viewer, q, **filters))


@operation(AREA_CHAIRS, WorkDoneSerializer, takes=WorkAction)
def act_on_work(viewer: Viewer, action: str, flags: list[int], reviews: list[int]) -> dict[str, str]:
    """Act on many flags or requests at once

    Those that the action does not apply to are passed over.
    """
    return {"message": choices.act(viewer, choices.Chosen.of(viewer, set(flags), set(reviews)), action)}
