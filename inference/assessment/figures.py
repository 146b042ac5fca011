"""A review's figures from the latest assessment. Pages, flags, exports and the API all read them here."""

from collections.abc import Collection
from typing import Any, NamedTuple

from django.db.models import OuterRef, Q, QuerySet

from grading.counts import count_by
from grading.grades import USABLE
from grading.models import Grade
from grading.rubric import CRITERIA, GROUPS
from inference.models.assessment import ReviewAssessment
from inference.models.runs import Run
from inference.pgpr.quality import WEAK_GRADES
from inference.runs import latest_run
from venues.access import Viewer
from venues.bulk import chunks
from venues.models import Paper
from venues.queries import has_a_row


class ReviewFigures(NamedTuple):
    """A figure is None if the viewer may not see it, or if what it rested on has gone."""

    p_agrees: float | None = None
    entropy: float | None = None
    # Grades move all of the rest.
    conformity: float | None = None
    conformity_sd: float | None = None
    text_quality: float | None = None
    n_grades: int | None = None
    quality: float | None = None
    quality_sd: float | None = None
    quality_low: float | None = None
    quality_high: float | None = None
    criteria: dict[str, dict[str, Any]] | None = None
    weak: bool | None = None  # overall, or on one of `weak_criteria`
    stale: str = ""  # what has happened to this review since

    @property
    def weak_criteria(self) -> tuple[str, ...]:
        """Without those of objectivity, which have flags of their own."""
        weak = {key for key, found in (self.criteria or {}).items() if found["weak"]}
        return tuple(key for key in CRITERIA if key in weak and key not in GROUPS["Objectivity"])


def figures_by_review(viewer: Viewer, review_ids: Collection[int]) -> dict[int, ReviewFigures]:
    """For some thousands of the viewer's reviews at most. One that was never assessed is left out."""
    counts = count_by(Grade.objects.filter(USABLE, review_id__in=review_ids), "review_id")
    rows = ReviewAssessment.objects.filter(review_id__in=review_ids).values_list(
        "pk", "text_read", "review__text__digest", *ReviewFigures._fields[:-1]
    )
    figures = {}
    for pk, text_read, text, *values in rows:
        stored = ReviewFigures(*values)
        if viewer.sees_grades_of(pk):
            figures[pk] = _as_of_now(stored, counts.get(pk, 0), edited=text_read != text)
        else:
            figures[pk] = ReviewFigures(stored.p_agrees, stored.entropy)
    return figures


def with_quality(viewer: Viewer) -> QuerySet[ReviewAssessment]:
    """The rows whose `quality` is among the viewer's figures, to sort or count by it."""
    # A usable grade is of the present text, so one of the assessed text shows that there has been no edit.
    grades = Grade.objects.filter(USABLE, review=OuterRef("review"), text__digest=OuterRef("text_read"))
    still_graded = has_a_row(grades)
    return ReviewAssessment.objects.filter(viewer.grade_filter("review"), still_graded, quality__isnull=False)


def weak_reviews(viewer: Viewer) -> dict[int, ReviewFigures]:
    """Of papers under review."""
    suspects = ReviewAssessment.objects.filter(
        Q(weak=True) | ~Q(weak_criteria=""),
        viewer.grade_filter("review"),
        run=latest_run(viewer.venue, Run.Kind.ASSESSMENT),
        review__paper__status=Paper.Status.ACTIVE,
    )
    return {
        pk: figures
        for chunk in chunks(suspects.values_list("pk", flat=True))
        for pk, figures in figures_by_review(viewer, chunk).items()
        if figures.weak
    }


def _as_of_now(stored: ReviewFigures, n_grades: int, *, edited: bool) -> ReviewFigures:
    if edited or (stored.n_grades and not n_grades):
        cause = "Its text has been edited" if edited else "Its grades have ceased to count"
        return ReviewFigures(
            *stored[:4], n_grades=0, criteria={}, weak=False, stale=f"{cause} since it was assessed."
        )
    figures = stored._replace(weak=bool(stored.weak or stored.weak_criteria))
    if n_grades != stored.n_grades:
        figures = figures._replace(stale="Its grades have changed since it was assessed.")
    if n_grades < WEAK_GRADES:
        criteria = {key: found | {"weak": False} for key, found in (stored.criteria or {}).items()}
        figures = figures._replace(weak=False, criteria=criteria)
    return figures
