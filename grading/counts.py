"""Counting grades and listing graders, as far as a viewer may."""

from collections.abc import Iterable

from django.db.models import Count, OuterRef, QuerySet

from grading.grades import STANDING, usable_grades, visible_to
from grading.models import Grade, Grader
from venues.access import Viewer
from venues.queries import has_a_row


def count_by(grades: QuerySet[Grade], field: str) -> dict[int, int]:
    return dict(grades.values_list(field).annotate(count=Count("pk")).order_by())


def countable_grades(viewer: Viewer) -> QuerySet[Grade]:
    """Counting a grade that the viewer cannot see would give away who graded the viewer's own review."""
    return usable_grades(viewer.venue).filter(visible_to(viewer))


def visible_graders(viewer: Viewer) -> QuerySet[Grader]:
    """Those with a grade that the viewer may see."""
    theirs = Grade.objects.filter(visible_to(viewer), grader=OuterRef("pk"))
    return viewer.venue.graders.filter(has_a_row(theirs))


def count_grades_of(viewer: Viewer, graders: Iterable[Grader]) -> dict[int, int]:
    """For a page of the venue's graders, machines included, without a scan of the venue."""
    return count_by(Grade.objects.filter(STANDING, visible_to(viewer), grader__in=list(graders)), "grader_id")
