"""Which of a batch's rows a viewer may see. Nobody learns who graded their own review or a conflict's."""

from django.db.models import Q, QuerySet

from crowd import ledger
from crowd.models import Assignment, Batch, Item, Mismatch, Payment, Task
from jobs.errors import UserError
from venues.access import Viewer

WORKERS_HIDDEN = (
    "This batch holds a review that you wrote or have a conflict with, and each person's work and pay would "
    "show who graded it. Another chair, or `peerlens batch` on the server, can see them and settle the pay."
)


def visible_items(viewer: Viewer) -> QuerySet[Item]:
    return Item.objects.filter(viewer.grade_filter("review"), batch__venue=viewer.venue)


def visible_tasks(viewer: Viewer) -> QuerySet[Task]:
    return Task.objects.filter(viewer.grade_filter("item__review"), batch__venue=viewer.venue)


def sees_workers(viewer: Viewer, batch: Batch) -> bool:
    """Whether the viewer may see what each outsider did and earned.

    Except on MTurk, a person is paid for several reviews at once, so pay for five beside four visible grades
    gives them away. Hiding only those people would too, so it is all or none, whatever has been graded.
    """
    hidden = batch.items.filter(review__in=viewer.hidden_grade_review_ids)
    return batch.channel == "mturk" or not hidden.exists()


def require_sees_workers(viewer: Viewer, batch: Batch) -> None:
    if not sees_workers(viewer, batch):
        raise UserError(WORKERS_HIDDEN)


def visible_assignments(viewer: Viewer, batch: Batch) -> QuerySet[Assignment]:
    """A HIT is about one review, so its assignments are hidden with that review."""
    if not sees_workers(viewer, batch):
        return batch.assignments.none()
    return batch.assignments.filter(Q(listing__item=None) | Q(listing__item__in=visible_items(viewer)))


def visible_payments(viewer: Viewer, batch: Batch) -> QuerySet[Payment]:
    """Refused where workers are hidden, since an empty ledger would say that nothing was paid."""
    require_sees_workers(viewer, batch)
    lines = ledger.payments(batch).filter(assignment__in=visible_assignments(viewer, batch))
    return lines.select_related("assignment")


def leads_to_conflicts(viewer: Viewer, batch: Batch) -> bool:
    """Whoever holds one of the batch's links can read its reviews."""
    return batch.items.filter(review__paper__in=viewer.conflicted_paper_ids).exists()


def visible_mismatches(viewer: Viewer, batch: Batch) -> QuerySet[Mismatch]:
    return batch.mismatches.filter(Q(assignment=None) | Q(assignment__in=visible_assignments(viewer, batch)))
