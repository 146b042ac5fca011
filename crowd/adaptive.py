"""Adaptive batches: a review gets another grader only while its verdict is open.

Each item keeps `most` of the batch's `grade_limit` places for itself. When its verdict settles, those that it
has not used go back, and the next reviews in the grading order join the batch on them.
"""

import hashlib
from collections.abc import Iterable
from itertools import islice
from typing import Any

from django.db import transaction
from django.db.models import Case, Count, F, Max, Q, QuerySet, Sum, When
from django.db.models.functions import Coalesce
from django.utils import timezone

from crowd import ledger, overlaps
from crowd.channels.base import Channel
from crowd.models import Batch, Item, Task
from grading.grades import grades_changed_at, usable_grades
from inference.assessment.verdicts import current_verdicts
from inference.models.runs import Run
from inference.runs import latest_run
from inference.selection import Strategy, select_reviews
from jobs.errors import UserError
from venues.access import Viewer
from venues.models import Paper, Role, Venue

# With fewer grades than this, there is nothing to learn about the graders.
FEWEST_TO_REFIT = 30


def fixed_reviews(venue: Venue) -> set[int]:
    """The chairs' own reviews and those of their conflicts.

    These get all their graders at once, and never join later. Otherwise the spend, or the places that they
    freed, would tell a chair their verdict, and a link in a chair's hands could come to lead to a conflict.
    """
    chairs = (Viewer(venue, Role.CHAIR, member) for member in venue.members.filter(role=Role.CHAIR))
    return {pk for chair in chairs for pk in chair.hidden_grade_review_ids}


def free_places(batch: Batch) -> int:
    kept = Sum(Case(When(settled=True, then="wanted"), default="most"), default=0)
    return batch.grade_limit - batch.items.aggregate(kept=kept)["kept"]


def follow_verdicts(channel: Channel) -> bool:
    """Settle the items whose verdict is in, and give open ones their next place. True if any changed."""
    batch = channel.batch
    if not (batch.adaptive and channel.is_open):
        return False
    fixed, items = fixed_reviews(batch.venue), list(_with_work(channel))
    closed, digest = _closed_verdicts(batch, [item for item in items if item.counted])
    elsewhere = set(overlaps.items_out(batch.venue).exclude(batch=batch).values_list("review", flat=True))
    changed = False
    with transaction.atomic():
        free = free_places(ledger.lock_batch(batch))
        Batch.objects.filter(pk=batch.pk).update(judged_for=digest)
        for item in items:
            row, is_fixed = Item.objects.filter(pk=item.pk), item.review_id in fixed
            is_open = is_fixed or item.review_id not in closed
            if item.gone or not is_open:
                if not item.settled or item.taken < item.wanted:
                    changed |= bool(row.update(settled=True, wanted=F("taken")))
                continue
            if item.settled:  # An edit, an exclusion or a new assessment has opened it again.
                item.most = min(item.most, item.wanted + max(free, 0))
                free -= item.most - item.wanted
                changed |= bool(row.update(settled=False, most=item.most))
            needs_more = is_fixed or item.counted + item.late >= item.wanted
            if needs_more and item.wanted < item.most and item.review_id not in elsewhere:
                changed |= bool(row.update(wanted=item.most if is_fixed else item.wanted + 1))
    return changed


def _closed_verdicts(batch: Batch, graded: list[Any]) -> tuple[set[int], str]:
    """The reviews of these items whose verdict is in, and a digest of what that rests on."""
    venue = batch.venue
    count, run = usable_grades(venue).count(), latest_run(venue, Run.Kind.ASSESSMENT)
    inputs = (count, grades_changed_at(venue), run and run.pk, [(item.pk, item.counted) for item in graded])
    digest = hashlib.blake2b(repr(inputs).encode(), digest_size=16).hexdigest()
    if not graded or Batch.objects.filter(pk=batch.pk, judged_for=digest).exists():
        return {item.review_id for item in graded if item.settled}, digest
    verdicts = current_verdicts(venue, [item.review_id for item in graded], refit=count >= FEWEST_TO_REFIT)
    return {pk for pk, verdict in verdicts.items() if not verdict.open}, digest


def _with_work(channel: Channel) -> QuerySet[Any]:
    """The items, with the grades `counted` so far, the graders who are `late`, and whether each is `gone`."""
    held = Q(tasks__holds_place=True)
    late = Q(pk=None)
    if channel.patience:
        since = timezone.now() - channel.patience
        assert channel.batch.published_at
        if channel.batch.published_at < since:
            untold = Q(tasks__told_at=None, tasks__leased_at__lt=since)
            late = Q(tasks__state=Task.State.OPEN) & (Q(tasks__told_at__lt=since) | untold)
    return (
        channel.batch.items.filter(gold=None)
        .annotate(
            counted=Count("tasks", filter=held & Q(tasks__state=Task.State.RECORDED)),
            late=Count("tasks", filter=held & late),
            gone=Q(closed=True) | Q(review__removed=True) | ~Q(review__paper__status=Paper.Status.ACTIVE),
        )
        .order_by("position")
    )


def add_next_reviews(channel: Channel) -> list[Item]:
    """Spend the freed places on the next reviews, as far as each could be paid for to the end."""
    batch = channel.batch
    if not (batch.adaptive and channel.is_open):
        return []
    room = min(free_places(batch), _affordable_places(channel))
    if room < batch.graders_per_review:
        return []
    chosen = _filling(room, channel.most_graders(_next_reviews(batch)), batch.graders_per_review)
    if not chosen:
        return []
    with transaction.atomic():
        overlaps.lock_venue(batch.venue)
        out = set(overlaps.items_out(batch.venue).values_list("review", flat=True))
        last = batch.items.aggregate(last=Coalesce(Max("position"), 0))["last"]
        return Item.objects.bulk_create(
            Item(batch=batch, review_id=pk, position=position, wanted=1, most=most, joined=True)
            for position, (pk, most) in enumerate(chosen, start=last + 1)
            if pk not in out
        )


def _affordable_places(channel: Channel) -> int:
    """How many grades the budget has room for, beyond those that open verdicts may still need."""
    batch = channel.batch
    if not batch.reward:
        return batch.grade_limit
    each = batch.reviews_per_person - batch.has_gold if channel.pays_whole_places else 1
    needed = batch.items.filter(settled=False).aggregate(sum=Sum(F("most") - F("taken"), default=0))["sum"]
    return int(channel.room() // channel.place_cost()) * each - needed


def _next_reviews(batch: Batch) -> list[int]:
    venue = batch.venue
    barred = fixed_reviews(venue).union(
        batch.items.values_list("review", flat=True),
        overlaps.items_out(venue).values_list("review", flat=True),
    )
    try:
        found = select_reviews(
            Viewer.operator(venue),
            Strategy.CONCERN,
            enough=batch.graders_per_review,
            out=barred,
            random_share=0,
        )
    except UserError:  # The reviews are being read again.
        return []
    return found.review_ids


def _filling(room: int, candidates: Iterable[tuple[int, int]], largest: int) -> list[tuple[int, int]]:
    """The first candidates that can get a grader, while there is room for the `largest` number of them."""
    chosen, possible = [], (each for each in candidates if each[1])
    while room >= largest and (taken := list(islice(possible, room // largest))):
        chosen += taken
        room -= sum(most for _, most in taken)
    return chosen
