"""Stops asking for grades on a review once its quality is known well enough."""

from django.db.models import Count, Q

from crowd.models import Batch, Task
from grading.grades import grades_changed_at

# One grade says nothing about how far graders disagree on this review.
FEWEST_GRADES = 2


def close_well_known_reviews(batch: Batch) -> None:
    if batch.stop_at_sd is None or batch.is_over:
        return
    changed_at = grades_changed_at(batch.venue)
    counted = Count("tasks", filter=Q(tasks__holds_place=True, tasks__state=Task.State.RECORDED))
    items = batch.items.filter(closed=False).annotate(counted=counted)
    candidates = dict(
        items.filter(counted__gte=FEWEST_GRADES, counted__lt=batch.graders_per_review).values_list(
            "review", "pk"
        )
    )
    if not candidates or not changed_at or (batch.weighed_at and changed_at <= batch.weighed_at):
        return
    from inference.assessment.quality import current_quality_sd

    sd = current_quality_sd(batch.venue)
    for review, item in candidates.items():
        if review in sd and sd[review] <= batch.stop_at_sd:
            batch.items.filter(pk=item).update(closed=True)
    Batch.objects.filter(pk=batch.pk).update(weighed_at=changed_at)
