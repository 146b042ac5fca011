"""Which of a batch's rows a viewer may see. Nobody learns who graded their own review or a conflict's."""

from django.db.models import Q, QuerySet

from crowd.models import Assignment, Batch, Item, Mismatch, Task
from venues.access import Viewer


def visible(viewer: Viewer, review: str) -> Q:
    """`Viewer.grade_filter`, with the arguments that release 1.0.0 took."""
    return viewer.grade_filter(review)


def visible_items(viewer: Viewer) -> QuerySet[Item]:
    return Item.objects.filter(viewer.grade_filter("review"), batch__venue=viewer.venue)


def visible_tasks(viewer: Viewer) -> QuerySet[Task]:
    return Task.objects.filter(viewer.grade_filter("item__review"), batch__venue=viewer.venue)


def visible_assignments(viewer: Viewer, batch: Batch) -> QuerySet[Assignment]:
    """A HIT is about one review, so its assignments are hidden with that review."""
    return batch.assignments.filter(Q(listing__item=None) | Q(listing__item__in=visible_items(viewer)))


def leads_to_conflicts(viewer: Viewer, batch: Batch) -> bool:
    """Whoever holds one of the batch's links can read its reviews."""
    return batch.items.filter(review__paper__in=viewer.conflicted_paper_ids).exists()


def visible_mismatches(viewer: Viewer, batch: Batch) -> QuerySet[Mismatch]:
    return batch.mismatches.filter(Q(assignment=None) | Q(assignment__in=visible_assignments(viewer, batch)))
