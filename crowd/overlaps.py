"""Keeps a review from being out in two batches at once, where it would be graded and paid for twice."""

from django.db.models import Count, F, Max, QuerySet

from crowd.models import Batch, Item
from grading.grades import usable_grades
from venues.access import Viewer
from venues.models import Venue

NAMED = 5


def items_out(venue: Venue) -> QuerySet[Item]:
    """The items that are out for grading.

    A rehearsal holds none back from real graders, and nor does a committee that has nobody to grade one.
    A machine's batch is beside the people's, and shares any review with them.
    """
    states = (Batch.State.RUNNING, Batch.State.PAUSED)
    items = Item.objects.filter(batch__venue=venue, batch__state__in=states, batch__rehearsed=False)
    return items.filter(wanted__gt=0).exclude(batch__channel="peers", taken=0).exclude(batch__channel="model")


def lock_venue(venue: Venue) -> None:
    """Two batches that open at the same moment take turns, so that the second sees the first."""
    Venue.objects.select_for_update(no_key=True).get(pk=venue.pk)


def overlap(viewer: Viewer, batch: Batch) -> str:
    """Which open batches have reviews that this one wants graded, in a sentence. Empty if none has."""
    wanted = batch.items.filter(wanted__gt=0, closed=False)
    if batch.state != Batch.State.DRAFT:
        wanted = wanted.filter(taken__lt=F("wanted"))
    shared = items_out(batch.venue).exclude(batch=batch).filter(review__in=wanted.values("review"))
    others = Batch.objects.filter(pk__in=shared.values("batch")).order_by("pk")
    if not (names := ", ".join(f"“{other.name}” (batch {other.pk})" for other in others)):
        return ""
    return f"Some of its reviews{_named(viewer, shared)} are already out for grading in {names}."


def graded_meanwhile(viewer: Viewer, draft: Batch) -> str:
    """The same for reviews that have got all their grades since the draft was made."""
    done = _graded_meanwhile(draft)
    if not done.exists():
        return ""
    return f"Some of its reviews{_named(viewer, done)} have got their grades since it was drafted."


def still_to_grade(draft: Batch) -> list[int]:
    """A draft's reviews in order, without those that would keep it from being published."""
    items = draft.items.filter(gold=None, review__removed=False).exclude(pk__in=_graded_meanwhile(draft))
    items = items.exclude(review__in=items_out(draft.venue).values("review"))
    return list(items.order_by("position").values_list("review", flat=True))


def _graded_meanwhile(draft: Batch) -> QuerySet[Item]:
    wanted = draft.items.filter(wanted__gt=0)
    grades = usable_grades(draft.venue).filter(review__in=wanted.values("review")).values("review")
    full = grades.annotate(count=Count("pk"), last=Max("created_at")).filter(
        count__gte=draft.graders_per_review, last__gt=draft.created_at
    )
    return wanted.filter(review__in=full.values("review"))


def _named(viewer: Viewer, items: QuerySet[Item]) -> str:
    reviews = viewer.reviews().filter(viewer.grade_filter(""), pk__in=items.values("review"))
    ids = list(reviews.order_by("pk").values_list("external_id", flat=True)[: NAMED + 1])
    return f" ({', '.join(ids[:NAMED])}{' and more' if len(ids) > NAMED else ''})" if ids else ""
