"""Tells reviewers how their reviews were graded, without telling them by whom."""

from collections import defaultdict
from collections.abc import Hashable
from functools import lru_cache
from statistics import fmean, median

from django.db import IntegrityError, transaction
from django.db.models import Avg, Count, QuerySet

from crowd.models import Batch
from crowd.models.peers import FeedbackRelease, PooledFeedback
from crowd.peers import mail, rules
from grading.grades import grades_changed_at, usable_grades
from grading.models import Grade
from grading.rubric import CRITERIA
from jobs.errors import UserError
from jobs.progress import Progress, silent
from jobs.runner import start_job
from venues import audit
from venues.access import Viewer
from venues.models import Relation, Role, Venue

FEWEST_GRADERS = 3
# A mean of 1 would show that every grader was harsh. At "2 or lower", any one of them may have given a 4.
FLOOR = 2.0
MEASURES = ("overall", *CRITERIA)

Ratings = dict[str, float]


def count_ready(viewer: Viewer) -> int:
    """How many reviewers would get feedback, going by the grades that this viewer may count."""
    venue = viewer.venue
    shut_out = frozenset(venue.members.filter(role=Role.NONE).values_list("pk", flat=True))
    return _count_ready(
        viewer, (venue.changed_at, grades_changed_at(venue), viewer.hidden_grade_review_ids, shut_out)
    )


@lru_cache(maxsize=8)
def _count_ready(viewer: Viewer, inputs: Hashable) -> int:
    """It reads every grade, so the answer is kept until its `inputs` change."""
    reviewers = _poolable(viewer).values("review__reviewer").annotate(graders=Count("grader", distinct=True))
    return reviewers.filter(graders__gte=FEWEST_GRADERS).count()


def _poolable(viewer: Viewer) -> QuerySet[Grade]:
    grades = usable_grades(viewer.venue).filter(viewer.grade_filter("review"), review__reviewer__isnull=False)
    return grades.exclude(review__reviewer__role=Role.NONE)


def _pools(venue: Venue) -> dict[int, Ratings]:
    grades = _poolable(Viewer.operator(venue))
    rows = grades.values_list("review__reviewer", "grader", "grader__member").annotate(
        *(Avg(measure) for measure in MEASURES)
    )
    # One voice for each person, even if they graded several of the reviews, or under two pseudonyms.
    voices: dict[int, dict[tuple[str, int], list[float | None]]] = defaultdict(dict)
    for reviewer, grader, member, *means in rows:
        if member != reviewer:
            voices[reviewer][("member", member) if member else ("grader", grader)] = means
    return {
        reviewer: ratings for reviewer, said in voices.items() if (ratings := _pooled(list(said.values())))
    }


def _pooled(voices: list[list[float | None]]) -> Ratings:
    ratings = {}
    for measure, column in zip(MEASURES, zip(*voices, strict=True), strict=True):
        given = [rating for rating in column if rating is not None]
        if len(given) >= FEWEST_GRADERS:
            ratings[measure] = _blurred(fmean(given))
    return ratings


def _blurred(rating: float) -> float:
    return max(int(2 * rating + 0.5) / 2, FLOOR)


def release_of(venue: Venue) -> FeedbackRelease | None:
    return FeedbackRelease.objects.filter(venue=venue).first()


def open_batch_exists(venue: Venue) -> bool:
    return rules.peer_batches(venue).filter(state__in=[Batch.State.RUNNING, Batch.State.PAUSED]).exists()


def release_feedback(viewer: Viewer, note: str = "") -> FeedbackRelease:
    """Freeze everyone's feedback and mail them. It can be done once for a venue."""
    venue = viewer.venue
    if open_batch_exists(venue):
        raise UserError("A committee batch is still open, so its grades may yet change. Close it first.")
    pooled = _pools(venue)
    if not pooled:
        raise UserError(f"No reviewer has grades from {FEWEST_GRADERS} people yet, so there is no feedback.")
    typical = {
        measure: _blurred(median(given))
        for measure in MEASURES
        if (given := [ratings[measure] for ratings in pooled.values() if measure in ratings])
    }
    try:
        with transaction.atomic():
            release = FeedbackRelease.objects.create(venue=venue, note=note, typical=typical)
            PooledFeedback.objects.bulk_create(
                PooledFeedback(release=release, member_id=member, ratings=ratings)
                for member, ratings in pooled.items()
            )
            audit.record(viewer, audit.Action.LAUNCHED, "Released pooled feedback to reviewers")
            start_job("peer-feedback-mail", "Tell reviewers of their feedback", venue_id=venue.pk)
    except IntegrityError:
        raise UserError("Feedback has been released. A second version would give graders away.") from None
    return release


def mail_feedback(venue: Venue, progress: Progress = silent) -> None:
    unmailed = PooledFeedback.objects.filter(
        release__venue=venue, mailed=False, member__in=rules.willing_members(venue).exclude(email="")
    )
    due = list(unmailed.select_related("member__venue"))
    subject, purpose = f"{venue.name}: feedback on your reviews", "Feedback on their reviews"
    for done, pool in enumerate(due):
        progress("Writing mail", done, len(due))
        with transaction.atomic():
            if PooledFeedback.objects.filter(pk=pool.pk, mailed=False).update(mailed=True):
                mail.write_to(pool.member, subject, "feedback", "peers:feedback", {}, purpose, "feedback")


def is_withheld_from(viewer: Viewer) -> bool:
    """A guest may be a conflicted chair, and any pool may hold grades from that chair's conflicts."""
    return Relation.objects.filter(
        member__in=rules.link_holders(viewer), kind__in=Relation.CONFLICTING
    ).exists()


def feedback_of(viewer: Viewer) -> PooledFeedback | None:
    if viewer.member is None or is_withheld_from(viewer):
        return None
    return PooledFeedback.objects.filter(member=viewer.member).select_related("release").first()
