"""Recording grades, and deciding which of them count."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Case, F, Max, Q, QuerySet, Value, When
from django.utils import timezone

from grading.models import Grade, Grader
from grading.rubric import overall
from jobs.compiled import CompiledQuery
from venues import audit
from venues.access import Viewer
from venues.models import Review, Venue

FAILED_ATTENTION = "Failed the attention check"
BY_MACHINE = "A machine's grade, which informs only the concern"
STANDING = Q(current=True, withdrawn=False, excluded_reason="", review__removed=False, text=F("review__text"))
USABLE = STANDING & Q(by_machine=False)


@dataclass(frozen=True)
class Answers:
    """A valid, filled-in form."""

    ratings: Mapping[str, float]
    quotes: Mapping[str, str | None] = field(default_factory=dict)
    feedback: str = ""
    attention_passed: bool | None = None


def answers_of(grade: Grade) -> Answers:
    return Answers(grade.ratings, grade.quotes, grade.feedback, grade.attention_passed)


def grader_for(venue: Venue, external_id: str, source: str) -> Grader:
    return Grader.objects.get_or_create(venue=venue, external_id=external_id, defaults={"source": source})[0]


@transaction.atomic(savepoint=False)
def record_grade(
    review: Review,
    grader: Grader,
    answers: Answers,
    *,
    text_id: int | None = None,
    seconds: float | None = None,
) -> Grade:
    """Store a grade, as a new version if this grader has graded the review before.

    Pass `text_id` when the work was done earlier, since the review may have been edited meanwhile.
    """
    # Serialises one grader's submissions, so that a double click cannot make two current versions.
    _locked_grader.first(grader.pk)
    earlier = _current_grade.first(review.pk, grader.pk)
    # Revising does not lift an exclusion, or a failed check could be tried again until it passed.
    reason = earlier.excluded_reason if earlier else ""
    if earlier:
        _change(earlier, current=False)
    return Grade.objects.create(
        venue_id=review.venue_id,
        review=review,
        grader=grader,
        by_machine=grader.is_machine,
        text_id=text_id or review.text_id,
        version=earlier.version + 1 if earlier else 1,
        overall=overall(answers.ratings),
        quotes=dict(answers.quotes),
        feedback=answers.feedback,
        attention_passed=answers.attention_passed,
        seconds=seconds,
        excluded_reason=reason or (FAILED_ATTENTION if answers.attention_passed is False else ""),
        **answers.ratings,
    )


@CompiledQuery
def _locked_grader(grader_id: int) -> QuerySet[Grader, int]:
    return Grader.objects.select_for_update().filter(pk=grader_id).values_list("pk", flat=True)


@CompiledQuery
def _current_grade(review_id: int, grader_id: int) -> QuerySet[Grade]:
    return Grade.objects.filter(review=review_id, grader=grader_id, current=True)


def exclude_grade(grade: Grade, reason: str) -> None:
    _change(grade, excluded_reason=reason[:255])


def restore_grade(grade: Grade) -> None:
    _change(grade, excluded_reason="")


@transaction.atomic
def set_exclusion(viewer: Viewer, grade: Grade, reason: str) -> None:
    """Leave a grade out of the models for this reason or, with none, count it again."""
    if reason:
        exclude_grade(grade, reason)
    else:
        restore_grade(grade)
    detail = f"{'Excluded' if reason else 'Restored'} a grade of review {grade.review.external_id}"
    audit.record(viewer, audit.Action.CHANGED_DATA, detail, grade.review.paper)


def withdraw_grade(grade: Grade) -> None:
    _change(grade, withdrawn=True)


def usable_grades(venue: Venue) -> QuerySet[Grade]:
    """The grades that the models learn from, which are people's."""
    return Grade.objects.filter(USABLE, venue=venue)


def machine_grades(venue: Venue) -> QuerySet[Grade]:
    return Grade.objects.filter(STANDING, venue=venue, by_machine=True)


def visible_grades(viewer: Viewer) -> QuerySet[Grade]:
    return Grade.objects.filter(visible_to(viewer), venue=viewer.venue)


def visible_to(viewer: Viewer) -> Q:
    """The single grades that a viewer may see: never those of their own reviews, even as a chair."""
    return viewer.grade_filter("review")


def with_unused_because(grades: QuerySet[Grade]) -> QuerySet[Any]:
    """Adds `unused_because`: why `usable_grades` leaves a grade out, or empty if it counts."""
    return grades.annotate(
        unused_because=Case(
            When(current=False, then=Value("Revised since")),
            When(withdrawn=True, then=Value("Withdrawn by its grader")),
            When(~Q(excluded_reason=""), then="excluded_reason"),
            When(review__removed=True, then=Value("The review was removed")),
            When(text=F("review__text"), by_machine=True, then=Value(BY_MACHINE)),
            When(text=F("review__text"), then=Value("")),
            default=Value("Stale: the review was edited since"),
        )
    )


def grades_changed_at(venue: Venue) -> datetime | None:
    return Grade.objects.filter(venue=venue).aggregate(latest=Max("changed_at"))["latest"]


def _change(grade: Grade, **marks: object) -> None:
    for name, value in marks.items():
        setattr(grade, name, value)
    grade.changed_at = timezone.now()
    grade.save(update_fields=[*marks, "changed_at"])
