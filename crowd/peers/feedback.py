"""Tells reviewers how their reviews were graded, without telling them by whom.

Each release adds a round: the ratings of at least three people who had not graded that reviewer before. A
round is blurred by itself, and what is shown is worked out from the blurred rounds alone. So comparing two
releases tells a reviewer no more than a first release of that round would have.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable
from datetime import datetime
from functools import lru_cache
from statistics import fmean, median

from django.db import transaction
from django.db.models import Avg, F, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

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
from venues.bulk import CHUNK_SIZE, update_objects
from venues.models import Part, Relation, Role, Venue
from venues.services import lock_venue

FEWEST_GRADERS = 3
# A mean of 1 would show that every grader was harsh. At "2 or lower", any one of them may have given a 4.
FLOOR = 2.0
MEASURES = ("overall", *CRITERIA)

Ratings = dict[str, float]
Round = dict[str, tuple[float, int]]  # by measure, the blurred mean and the number of graders
Voice = tuple[int, str, int]  # a reviewer, and one person who graded them
VOICE = ("review__reviewer", "grader", "grader__member")


def count_ready(viewer: Viewer) -> int:
    """How many reviewers a release would give something new, by the grades that this viewer may count."""
    venue, release = viewer.venue, release_of(viewer.venue)
    shut_out = frozenset(venue.members.filter(role=Role.NONE).values_list("pk", flat=True))
    changes = venue.last_change(*Part), grades_changed_at(venue), release and release.released_at
    return _count_ready(viewer, (changes, viewer.hidden_grade_review_ids, shut_out))


@lru_cache(maxsize=8)
def _count_ready(viewer: Viewer, inputs: Hashable) -> int:
    """It reads every grade, so the answer is kept until its `inputs` change."""
    voices = {_voice(*row) for row in _poolable(viewer).values_list(*VOICE).distinct()}
    graders = Counter(reviewer for reviewer, _, _ in voices - _heard(viewer.venue))
    return sum(count >= FEWEST_GRADERS for count in graders.values())


def _poolable(viewer: Viewer) -> QuerySet[Grade]:
    grades = usable_grades(viewer.venue).filter(viewer.grade_filter("review"), review__reviewer__isnull=False)
    # Someone without an address can only come in by a link that a chair has held.
    chairs = list(viewer.venue.members.filter(role=Role.CHAIR).values_list("pk", flat=True))
    kept_from_chairs = Q(review__reviewer__email="", review__in=rules.reviews_hidden_from(chairs))
    by_themselves = Q(grader__member__isnull=False, grader__member=F("review__reviewer"))
    return grades.exclude(Q(review__reviewer__role=Role.NONE) | kept_from_chairs | by_themselves)


def _voice(reviewer: int, grader: int, member: int | None) -> Voice:
    """One for each person, even if they graded several of the reviews, or under two pseudonyms."""
    return (reviewer, "member", member) if member else (reviewer, "grader", grader)


def _heard(venue: Venue) -> set[Voice]:
    """What these people grade or revise later would stand out in the difference, so it never counts."""
    pool = "review__reviewer__pooled_feedback"
    as_of = Coalesce(f"{pool}__as_of", f"{pool}__release__released_at")
    earlier = Grade.objects.filter(venue=venue, created_at__lte=as_of)
    return {_voice(*row) for row in earlier.values_list(*VOICE).distinct()}


def _new_rounds(venue: Venue, as_of: datetime) -> dict[int, Round]:
    grades, heard = _poolable(Viewer.operator(venue)).filter(created_at__lte=as_of), _heard(venue)
    said: dict[int, dict[Voice, list[float | None]]] = defaultdict(dict)
    for reviewer, grader, member, *means in grades.values_list(*VOICE).annotate(
        *(Avg(each) for each in MEASURES)
    ):
        if (voice := _voice(reviewer, grader, member)) not in heard:
            said[reviewer][voice] = means
    return {reviewer: found for reviewer, voices in said.items() if (found := _round(list(voices.values())))}


def _round(voices: list[list[float | None]]) -> Round:
    found = {}
    for measure, column in zip(MEASURES, zip(*voices, strict=True), strict=True):
        given = [rating for rating in column if rating is not None]
        if len(given) >= FEWEST_GRADERS:
            found[measure] = _blurred(fmean(given)), len(given)
    return found


def _add_round(pool: PooledFeedback, new: Round, as_of: datetime) -> None:
    totals = pool.totals or {
        measure: [FEWEST_GRADERS * rating, FEWEST_GRADERS] for measure, rating in pool.ratings.items()
    }
    for measure, (rating, graders) in new.items():
        total, count = totals.get(measure, (0, 0))
        totals[measure] = [total + graders * rating, count + graders]
    pool.ratings = {measure: _blurred(total / count) for measure, (total, count) in totals.items()}
    pool.totals, pool.as_of, pool.mailed = totals, as_of, False


def _blurred(rating: float) -> float:
    return max(int(2 * rating + 0.5) / 2, FLOOR)


def release_of(venue: Venue) -> FeedbackRelease | None:
    return FeedbackRelease.objects.filter(venue=venue).first()


def open_batch_exists(venue: Venue) -> bool:
    return rules.peer_batches(venue).filter(state__in=[Batch.State.RUNNING, Batch.State.PAUSED]).exists()


def release_feedback(viewer: Viewer, note: str = "") -> FeedbackRelease:
    """Give feedback to everyone who has enough new graders, and mail them. A new note replaces the last."""
    venue, now, before = viewer.venue, timezone.now(), release_of(viewer.venue)
    if open_batch_exists(venue):
        raise UserError("A committee batch is still open, so its grades may yet change. Close it first.")
    rounds = _new_rounds(venue, now)
    if not rounds:
        raise UserError(
            f"Feedback has been released, and no reviewer has had grades from {FEWEST_GRADERS} more people "
            "since. An update that rested on fewer would give them away."
            if before
            else f"No reviewer has grades from {FEWEST_GRADERS} people yet, so there is no feedback."
        )
    with transaction.atomic():
        lock_venue(venue)
        release, created = FeedbackRelease.objects.get_or_create(venue=venue)
        if not created and (before is None or before.released_at != release.released_at):
            raise UserError("Feedback has been released a moment ago.")
        release.pools.filter(as_of=None).update(as_of=release.released_at)
        old = {pool.member_id: pool for pool in release.pools.all()}
        new = {pk: PooledFeedback(release=release, member_id=pk, ratings={}) for pk in rounds.keys() - old}
        pools = old | new
        for member, found in rounds.items():
            _add_round(pools[member], found, now)
        PooledFeedback.objects.bulk_create(new.values(), CHUNK_SIZE)
        updated = [old[member] for member in rounds.keys() & old]
        update_objects(PooledFeedback, ["ratings", "totals", "as_of", "mailed"], updated)
        release.typical = {
            measure: _blurred(median(given))
            for measure in MEASURES
            if (given := [pool.ratings[measure] for pool in pools.values() if measure in pool.ratings])
        }
        release.note, release.released_at = note or release.note, now
        release.save()
        audit.record(viewer, audit.Action.LAUNCHED, "Released pooled feedback to reviewers")
        start_job("peer-feedback-mail", "Tell reviewers of their feedback", venue_id=venue.pk)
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
                mail.write_to(pool.member, subject, "feedback", "own_reviews:page", {}, purpose, "feedback")


def is_withheld_from(viewer: Viewer) -> bool:
    """A guest may be a conflicted chair, and the pool of anyone with an address may hold those conflicts."""
    if viewer.member and not viewer.member.email:
        return False
    return Relation.objects.filter(
        member__in=rules.link_holders(viewer), kind__in=Relation.CONFLICTING
    ).exists()


def feedback_of(viewer: Viewer) -> PooledFeedback | None:
    if viewer.member is None or is_withheld_from(viewer):
        return None
    return PooledFeedback.objects.filter(member=viewer.member).select_related("release").first()
