"""Who holds a review's places. Every change to `Item.taken` is a conditional update made here."""

from datetime import datetime

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from crowd.models import Assignment, Batch, Item, Task
from jobs.compiled import CompiledQuery

CANDIDATES = 8


def claim(assignment: Assignment, expires_at: datetime) -> Task | None:
    """Lease the review with the fewest graders, of those that this grader has never been given."""
    if task := _claim_a_free_place(assignment, expires_at):
        return task
    expire(assignment.batch)
    return _claim_a_free_place(assignment, expires_at)


def _claim_a_free_place(assignment: Assignment, expires_at: datetime) -> Task | None:
    """Looking takes no lock. Whoever loses the race for a place tries the next."""
    while candidates := _candidates.all(assignment.batch_id, assignment.grader_id):
        for item_id in candidates:
            with transaction.atomic():
                if _occupy(item_id):
                    return assignment.new_task(item_id, holds_place=True, expires_at=expires_at)
    return None


@CompiledQuery
def _candidates(batch_id: int, grader_id: int) -> QuerySet[Item, int]:
    free = _unseen(batch_id, grader_id).filter(closed=False, taken__lt=F("wanted"))
    return free.order_by("taken", "position").values_list("pk", flat=True)[:CANDIDATES]


def unseen_by(assignment: Assignment) -> QuerySet[Item]:
    return _unseen(assignment.batch_id, assignment.grader_id)


def _unseen(batch_id: int, grader_id: int) -> QuerySet[Item]:
    seen = Task.objects.filter(grader=grader_id).values("item__review")
    return Item.objects.filter(~Q(review__in=seen), batch=batch_id, review__removed=False)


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
    release(Task.objects.filter(batch=batch, expires_at__lt=timezone.now()))


def _occupy(item_id: int) -> bool:
    return bool(Item.objects.filter(pk=item_id, taken__lt=F("wanted")).update(taken=F("taken") + 1))
