"""`concern` and `grading_order` as one viewer may see them. Pages, exports and the API all read them here."""

from collections.abc import Callable, Collection, Hashable
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
from django.db.models import Case, Exists, F, FloatField, OuterRef, Q, QuerySet, When
from django.db.models.functions import Coalesce, Greatest, Least

from grading.grades import USABLE
from grading.models import Grade
from inference import staleness
from inference.concern.choosing import grading_priority
from inference.concern.faults import SUREST_CONCERN, USUAL_CONCERN
from inference.models.runs import Run
from inference.pgpr.data import Ints
from inference.ranking.selectors import ranking_for
from inference.reading.selectors import ReaderFigures, reader_figures
from inference.runs import latest_run
from venues.access import Viewer
from venues.models import Paper, Review

T = TypeVar("T")

GRADABLE = Q(text__words__gt=0, paper__status=Paper.Status.ACTIVE)
# Grades count through the next assessment. Were they here, an open batch would leave nothing cached.
_INPUTS = (staleness.SCORES, staleness.TEXTS, staleness.ASSESSMENT, staleness.RANKING, staleness.READING)


def with_concern(viewer: Viewer, reviews: QuerySet[Review]) -> QuerySet[Any]:
    """Adds `concern`, the chance that a review is poor. It is null if nobody and nothing has read the review.

    An assessment stores a factor on the reader's odds, so the figure follows a later reading at once. The
    factor is left out on the viewer's own reviews, after an edit, and when its grades have ceased to count.
    """
    read = Case(When(reading__text_read=F("text__digest"), then="reading__concern"))
    still_graded = Exists(Grade.objects.filter(USABLE, review=OuterRef("pk")))
    applies = (
        Q(assessment__concern_factor__isnull=False, assessment__text_read=F("text__digest"))
        & ~Q(pk__in=viewer.own_review_ids)
        & (Q(assessment__n_grades=0) | still_graded)
    )
    chance = Least(Greatest(Coalesce(read, USUAL_CONCERN), 1 - SUREST_CONCERN), SUREST_CONCERN)
    updated = 1 - 1 / (1 + F("assessment__concern_factor") * (1 / (1 - chance) - 1))
    return reviews.annotate(
        concern=Case(When(applies, then=updated), default=read, output_field=FloatField())
    )


def reading_figures(viewer: Viewer, review_ids: Collection[int]) -> dict[int, ReaderFigures]:
    """The reader's figures with `concern` as it stands after the grades. For some thousands at most."""
    figures = reader_figures(review_ids)
    updated = with_concern(viewer, Review.objects.filter(pk__in=review_ids)).values_list("pk", "concern")
    return figures | {
        pk: figures[pk]._replace(concern=concern and round(concern, 6)) for pk, concern in updated
    }


def most_doubtful_first(viewer: Viewer) -> Ints:
    """The keys of the viewer's reviews, in the order in which grades are most useful."""
    reviews = with_concern(viewer, viewer.reviews()).annotate(gradable=GRADABLE)
    rows = sorted(reviews.values_list("external_id", "pk", "concern", "gradable"))
    ids = np.array([row[1] for row in rows], np.int64)
    concern, gradable = np.array([row[2:] for row in rows], np.float64).reshape(-1, 2).T
    effect = np.zeros(len(ids))
    if ranking := ranking_for(viewer):
        chances = ranking.review_chances
        _, ours, theirs = np.intersect1d(ids, chances.review, return_indices=True)
        effect[ours] = (chances.p_accept - chances.p_accept_without)[theirs]
    priority = grading_priority(np.nan_to_num(concern, nan=USUAL_CONCERN), effect)
    return ids[np.lexsort([-priority, -gradable])]


def grading_order(viewer: Viewer) -> dict[int, int]:
    """Each review's place, from 1; empty before an assessment.

    The viewer's own reviews get none, and leave no gap in the numbers that would give theirs away.
    """
    return until_changed(_grading_order, viewer) if latest_run(viewer.venue, Run.Kind.ASSESSMENT) else {}


def _grading_order(viewer: Viewer) -> dict[int, int]:
    shown = (pk for pk in most_doubtful_first(viewer).tolist() if viewer.sees_grades_of(pk))
    return {pk: place for place, pk in enumerate(shown, start=1)}


def until_changed(compute: Callable[[Viewer], T], viewer: Viewer, also: Hashable = None) -> T:
    """Keeps a figure of a whole venue in this process, until its inputs or `also` change."""
    if not viewer.is_chair:
        return compute(viewer)
    changes = tuple(each.changed_at(viewer.venue) for each in _INPUTS)
    return _kept(compute, viewer, (changes, viewer.venue.slots, viewer.hidden_grade_review_ids, also))


def until_graded(compute: Callable[[Viewer], T], viewer: Viewer) -> T:
    """`until_changed` for a figure that must also follow each grade, and who wrote or gave it."""
    changes = tuple(each.changed_at(viewer.venue) for each in (staleness.GRADES, staleness.PEOPLE))
    return until_changed(compute, viewer, changes)


@lru_cache(maxsize=12)
def _kept(compute: Callable[[Viewer], Any], viewer: Viewer, version: Hashable) -> Any:
    return compute(viewer)
