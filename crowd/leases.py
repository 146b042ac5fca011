"""Who holds a review's places. Every change to `Item.taken` is a conditional update made here."""

from datetime import datetime

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from crowd.models import Assignment, Batch, Item, Task
from grading.models import Grader


def lease(
    item: Item, grader: Grader, expires_at: datetime | None = None, assignment: Assignment | None = None
) -> Task | None:
    """Give the grader one of the item's places, if one is free."""
    with transaction.atomic(savepoint=False):
        if not _occupy(item.pk):
            return None
        return Task.objects.create(
            item=item, grader=grader, assignment=assignment, holds_place=True, expires_at=expires_at
        )


def claim(assignment: Assignment, expires_at: datetime) -> Task | None:
    """Lease the review with the fewest graders, of those that this grader has never been given.

    Call it in a transaction that holds the assignment's row, so that two tabs cannot claim at once.
    """
    free = (
        unseen_by(assignment.grader, assignment.batch)
        .filter(closed=False, taken__lt=F("wanted"))
        .order_by("taken", "position")
    )
    # On PostgreSQL, claimants step past the rows that others are taking, and wait only for the last ones.
    item = free.select_for_update(skip_locked=True).first()
    if item is None:
        expire(assignment.batch)
        item = free.select_for_update().first()
    return lease(item, assignment.grader, expires_at, assignment) if item else None


def unseen_by(grader: Grader, batch: Batch) -> QuerySet[Item]:
    return Item.objects.filter(batch=batch).exclude(
        review__in=Task.objects.filter(grader=grader).values("item__review")
    )


def retake(task: Task) -> bool:
    """Make sure that a task holds a place, if one is free. The caller holds the task's row."""
    if not task.holds_place and _occupy(task.item_id):
        task.holds_place = True
        task.save(update_fields=["holds_place"])
    return task.holds_place


def release(tasks: QuerySet[Task]) -> None:
    holding = tasks.filter(holds_place=True)
    for pk in list(holding.order_by("item").values_list("pk", flat=True)):
        with transaction.atomic(savepoint=False):
            # Asked again under the row's lock: the task may have been answered in the meantime.
            if task := holding.filter(pk=pk).select_for_update(of=["self"]).first():
                Task.objects.filter(pk=pk).update(holds_place=False)
                Item.objects.filter(pk=task.item_id).update(taken=F("taken") - 1)


def expire(batch: Batch) -> None:
    """Free the places of overdue tasks. The tasks stay open, so work that comes late is still taken."""
    release(Task.objects.filter(item__batch=batch, expires_at__lt=timezone.now()))


def _occupy(item_id: int) -> bool:
    return bool(Item.objects.filter(pk=item_id, taken__lt=F("wanted")).update(taken=F("taken") + 1))
