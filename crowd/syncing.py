"""One sync of a batch: collect, pay, replace, close. It is safe to run at any time, and to kill."""

from dataclasses import dataclass, field

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from crowd import adaptive, leases, results
from crowd.channels import channel_of
from crowd.models import Assignment, Batch, Listing, Payment, Task
from crowd.stopping import close_well_known_reviews
from grading.models import Grade
from jobs.locks import exclusive
from jobs.progress import Progress, silent


@dataclass(frozen=True)
class SyncReport:
    collected: int = 0
    errors: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return f"Collected {self.collected} new grade{'' if self.collected == 1 else 's'}."


def sync(batch: Batch, progress: Progress = silent, *, wait: bool = True) -> SyncReport:
    """Failed calls are reported, not raised: what they left undone is done by the next sync."""
    batch.require_original()
    with exclusive(f"batch-{batch.pk}", wait=wait) as ours:
        batch.refresh_from_db()
        batch.require_published()
        if not ours:
            return SyncReport()
        recorded = Task.objects.filter(batch=batch, state=Task.State.RECORDED)
        before = recorded.count()
        channel = channel_of(batch)
        errors = channel.collect(progress)
        if channel.outside:
            _update_progress(batch)
        batch.refresh_from_db()
        errors = list(dict.fromkeys(errors + channel.offer(progress)))
        Batch.objects.filter(pk=batch.pk).update(synced_at=timezone.now(), sync_error=" ".join(errors[:3]))
        batch.refresh_from_db()
        return SyncReport(recorded.count() - before, errors)


def _update_progress(batch: Batch) -> None:
    batch.refresh_from_db()
    leases.expire(batch)
    results.update_places(batch)
    batch.items.filter(review__removed=True, closed=False).update(closed=True)
    close_well_known_reviews(batch)
    channel = channel_of(batch)
    adaptive.follow_verdicts(channel)
    adaptive.add_next_reviews(channel)
    if not results.missing_grades(batch):
        Batch.objects.filter(pk=batch.pk, state=Batch.State.RUNNING).update(state=Batch.State.DONE)


def due() -> QuerySet[Batch]:
    """Batches that are under way, or that have ended with something still to collect, close or pay."""
    listed = Listing.objects.filter(batch=OuterRef("pk"), retired=False)
    decided = Assignment.objects.filter(batch=OuterRef("pk")).exclude(decision="")
    unpaid = Payment.objects.filter(
        assignment__listing__batch=OuterRef("pk"), state__in=(Payment.State.INTENDED, Payment.State.SENDING)
    )
    under_way = Q(state__in=(Batch.State.RUNNING, Batch.State.PAUSED))
    return Batch.objects.filter(under_way | Exists(listed) | Exists(decided) | Exists(unpaid), restored=False)


def overtaken() -> QuerySet[Batch]:
    """Outsiders' batches that have ended, and whose places an import or a chair has outdated since."""
    regraded = Grade.objects.filter(
        venue=OuterRef("venue"), changed_at__gt=OuterRef("synced_at"), tasks__batch=OuterRef("pk")
    )
    imported = Q(venue__changed_at__gt=F("synced_at")) | Q(venue__texts_changed_at__gt=F("synced_at"))
    ended = Batch.objects.filter(state__in=(Batch.State.DONE, Batch.State.STOPPED), restored=False)
    return ended.exclude(channel__in=("peers", "model")).filter(imported | Exists(regraded))
