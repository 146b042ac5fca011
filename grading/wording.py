"""A venue's own wording of the rubric."""

from collections.abc import Mapping
from typing import Any

from django.db.models import QuerySet

from grading.models import Draft, Grade, RubricWording
from grading.rubric import DEFAULT_RUBRIC, Rubric
from jobs.compiled import CompiledQuery
from jobs.errors import UserError
from venues import audit
from venues.access import Viewer
from venues.models import Venue


def rubric_for(venue: Venue) -> Rubric:
    wording = _wording.first(venue.pk)
    return DEFAULT_RUBRIC.reworded(wording) if wording else DEFAULT_RUBRIC


@CompiledQuery
def _wording(venue_id: int) -> QuerySet[RubricWording, Any]:
    return RubricWording.objects.filter(venue=venue_id).values_list("wording", flat=True)


def grading_has_started(venue: Venue) -> bool:
    """Imported grades do not count: their graders never read this wording."""
    graded_here = Grade.objects.filter(grader__in=venue.graders.exclude(source="import"))
    return Draft.objects.filter(venue=venue).exists() or graded_here.exists()


def reword_rubric(viewer: Viewer, wording: Mapping[str, str]) -> None:
    store_wording(viewer.venue, wording)
    audit.record(viewer, audit.Action.CHANGED_DATA, "Reworded the rubric")


def store_wording(venue: Venue, wording: Mapping[str, str]) -> None:
    if grading_has_started(venue):
        raise UserError("Grading has started, and all graders must answer the same questions.")
    default = DEFAULT_RUBRIC.wording()
    changed = {key: text for key, text in wording.items() if key in default and text and text != default[key]}
    RubricWording.objects.update_or_create(venue=venue, defaults={"wording": changed})
