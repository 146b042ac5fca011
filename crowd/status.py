"""A batch's figures, as one viewer may see them."""

from dataclasses import dataclass
from decimal import Decimal

import numpy as np
from django.db.models import Count, F, Q, QuerySet, Sum

from crowd import ledger, mismatches
from crowd.channels import channel_of
from crowd.channels.base import Channel
from crowd.models import Batch, Item, Task
from crowd.plans import Verdicts, verdicts_of
from crowd.results import SIMULATED
from crowd.tallies import tally
from crowd.visibility import visible_items, visible_mismatches, visible_tasks
from inference.metrics import krippendorff_alpha
from venues.access import Viewer

COUNTED = Q(holds_place=True, state=Task.State.RECORDED)
# Places follow edits, removals and exclusions only at the next sync.
STANDING = Q(
    grade__text=F("item__review__text"),
    grade__excluded_reason__in=("", SIMULATED),
    item__review__removed=False,
)


@dataclass(frozen=True)
class Status:
    reviews: int
    wanted: int
    counted: int
    under_way: int
    left_out: int
    closed_early: int
    graders: int
    spent: Decimal
    promised: Decimal
    room: Decimal
    median_seconds: float | None
    hourly_pay: Decimal | None
    agreement: float | None
    cases: int  # waiting mismatches, under the name that the API gives them
    warnings: list[str]
    verdicts: Verdicts | None = None

    @property
    def to_come(self) -> int:
        return max(self.wanted - self.counted - self.under_way, 0)

    @property
    def median_minutes(self) -> float | None:
        return None if self.median_seconds is None else self.median_seconds / 60


def sizes_of(chair: Viewer, batches: list[Batch]) -> dict[int, dict[str, int]]:
    """Each batch's `reviews`, their `places`, and the grades `counted` so far."""
    hidden = chair.hidden_grade_review_ids
    items = Item.objects.filter(batch__in=batches, gold=None)
    tasks = Task.objects.filter(COUNTED, batch__in=batches)
    counted = tally(tasks, "batch", less=Q(item__review__in=hidden))
    sizes = {batch.pk: {"reviews": 0, "places": 0, "counted": counted[batch.pk,]} for batch in batches}
    for (pk, wanted), count in tally(items, "batch", "wanted", less=Q(review__in=hidden)).items():
        sizes[pk]["reviews"] += count
        sizes[pk]["places"] += count * wanted
    return sizes


def status_of(viewer: Viewer, batch: Batch) -> Status:
    channel = channel_of(batch)
    items = visible_items(viewer).filter(batch=batch, gold=None)
    tasks = visible_tasks(viewer).filter(batch=batch, item__gold=None)
    totals = items.aggregate(
        reviews=Count("pk"),
        open=Sum("wanted", filter=Q(closed=False, review__removed=False), default=0),
        closed=Count("pk", filter=Q(closed=True, review__removed=False)),
    )
    counts = tasks.aggregate(
        counted=Count("pk", filter=COUNTED & STANDING),
        counted_on_closed=Count("pk", filter=COUNTED & STANDING & Q(item__closed=True)),
        under_way=Count(
            "pk",
            filter=Q(state__in=(Task.State.OPEN, Task.State.ANSWERED))
            & (
                Q(holds_place=True)
                | Q(assignment__listing__item__isnull=False, assignment__state__in=("working", "finished"))
            ),
        ),
        recorded=Count("pk", filter=Q(state=Task.State.RECORDED)),
        graders=Count("grader", filter=Q(state=Task.State.RECORDED), distinct=True),
    )
    seconds = _median_seconds(tasks)
    spent, room = ledger.spent(batch), channel.room()
    wanted = totals["open"] + counts.pop("counted_on_closed")
    return Status(
        reviews=totals["reviews"],
        wanted=wanted,
        left_out=counts.pop("recorded") - counts["counted"],
        closed_early=totals["closed"],
        spent=spent,
        promised=batch.budget - room - spent,
        room=room,
        median_seconds=seconds,
        hourly_pay=ledger.to_cent(batch.reward * 3600 / Decimal(seconds))
        if seconds and batch.reward
        else None,
        agreement=agreement(tasks.filter(COUNTED & STANDING)),
        cases=mismatches.waiting(batch).filter(pk__in=visible_mismatches(viewer, batch)).count(),
        warnings=channel.warnings() + _obstacles(channel, room, wanted - counts["counted"]),
        verdicts=verdicts_of(viewer, batch),
        **counts,
    )


def _obstacles(channel: Channel, room: Decimal, missing: int) -> list[str]:
    batch = channel.batch
    if batch.state != Batch.State.RUNNING or missing <= 0:
        return []
    if not channel.is_open:
        return ["Its time is up and grades are missing. Extend it or stop it."]
    if room < channel.place_cost() and channel.lacks_places():
        return ["The budget has no room for another place, so work that is left out will not be replaced."]
    return []


def _median_seconds(tasks: QuerySet[Task]) -> float | None:
    times = tasks.filter(state=Task.State.RECORDED, seconds__isnull=False).order_by("seconds")
    if not (count := times.count()):
        return None
    middle = times.values_list("seconds", flat=True)[(count - 1) // 2 : count // 2 + 1]
    return sum(seconds or 0 for seconds in middle) / len(middle)


def agreement(tasks: QuerySet[Task]) -> float | None:
    """Krippendorff's alpha of the overall grades, on an interval scale: 0 is chance and 1 is perfect."""
    rows = np.array(tasks.filter(grade__isnull=False).values_list("item", "grade__overall")).reshape(-1, 2)
    _, item, counts = np.unique(rows[:, 0], return_inverse=True, return_counts=True)
    return krippendorff_alpha(item, rows[:, 1]) if (counts > 1).sum() >= 2 else None
