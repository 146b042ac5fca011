"""Recording grades, and deciding which of them count."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from django.db import transaction
from django.db.models import F, Max, QuerySet
from django.utils import timezone

from grading.models import Grade, Grader
from grading.rubric import overall
from venues.access import Viewer
from venues.models import Member, Review, Venue

FAILED_ATTENTION = "Failed the attention check"


@dataclass(frozen=True)
class Answers:
    """A valid, filled-in form."""

    ratings: Mapping[str, float]
    quotes: Mapping[str, str | None] = field(default_factory=dict)
    feedback: str = ""
    attention_passed: bool | None = None


def grader_for(venue: Venue, external_id: str, source: str) -> Grader:
    return Grader.objects.get_or_create(venue=venue, external_id=external_id, defaults={"source": source})[0]


@transaction.atomic
def grader_for_member(member: Member) -> Grader:
    """A member grades under a random pseudonym, so that tables of graders name nobody."""
    Member.objects.select_for_update().get(pk=member.pk)
    return member.graders.order_by("pk").first() or Grader.objects.create(
        venue_id=member.venue_id, external_id=f"peer-{secrets.token_hex(5)}", source="peers", member=member
    )


@transaction.atomic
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
    Grader.objects.select_for_update().get(pk=grader.pk)
    earlier = Grade.objects.filter(review=review, grader=grader, current=True).first()
    # Revising does not lift an exclusion, or a failed check could be tried again until it passed.
    reason = earlier.excluded_reason if earlier else ""
    if earlier:
        _change(earlier, current=False)
    return Grade.objects.create(
        venue_id=review.venue_id,
        review=review,
        grader=grader,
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


def exclude_grade(grade: Grade, reason: str) -> None:
    _change(grade, excluded_reason=reason[:255])


def restore_grade(grade: Grade) -> None:
    _change(grade, excluded_reason="")


def withdraw_grade(grade: Grade) -> None:
    _change(grade, withdrawn=True)


def usable_grades(venue: Venue) -> QuerySet[Grade]:
    """The grades that the models learn from."""
    return Grade.objects.filter(
        venue=venue,
        current=True,
        withdrawn=False,
        excluded_reason="",
        review__removed=False,
        text=F("review__text"),
    )


def visible_grades(viewer: Viewer) -> QuerySet[Grade]:
    """The single grades that a viewer may see: never those of their own reviews, even as a chair."""
    grades = Grade.objects.filter(viewer.paper_filter("review__paper_id"), venue=viewer.venue)
    return grades.exclude(review_id__in=viewer.own_review_ids)


def why_unused(grade: Grade) -> str:
    """Why `usable_grades` leaves this grade out; empty if it counts."""
    if not grade.current:
        return "Revised since"
    if grade.withdrawn:
        return "Withdrawn by its grader"
    if grade.excluded_reason:
        return grade.excluded_reason
    if grade.review.removed:
        return "The review was removed"
    return "Stale: the review was edited since" if grade.text_id != grade.review.text_id else ""


def grades_changed_at(venue: Venue) -> datetime | None:
    return Grade.objects.filter(venue=venue).aggregate(latest=Max("changed_at"))["latest"]


def _change(grade: Grade, **marks: object) -> None:
    for name, value in marks.items():
        setattr(grade, name, value)
    grade.changed_at = timezone.now()
    grade.save(update_fields=[*marks, "changed_at"])
