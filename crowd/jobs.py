import logging

from django.urls import reverse

from crowd import syncing
from crowd.channels import channel_of
from crowd.models import Batch
from jobs.errors import UserError
from jobs.models import Job
from jobs.progress import Progress
from jobs.queue import Lane
from jobs.registry import Outcome, every_minute, handles
from jobs.runner import start_job
from venues.access import Viewer

logger = logging.getLogger(__name__)


def start_sync(viewer: Viewer, batch: Batch, verb: str = "Syncing") -> Job:
    return _start("sync_batch", verb, viewer, batch)


def start_rehearsal(viewer: Viewer, batch: Batch) -> Job:
    return _start("rehearse_batch", "Rehearsing", viewer, batch)


def _start(kind: str, verb: str, viewer: Viewer, batch: Batch) -> Job:
    title = f"{verb} {batch.name}"
    return start_job(kind, title, {"batch": batch.pk}, venue_id=batch.venue_id, account_id=viewer.account_id)


@handles("sync_batch", Lane.QUICK)
def sync_batch(job: Job, progress: Progress) -> Outcome:
    batch = Batch.objects.get(pk=job.params["batch"])
    # A draft's terms can be changed, and its channel has nothing to hear yet.
    report = syncing.SyncReport() if batch.state == Batch.State.DRAFT else syncing.sync(batch, progress)
    if report.errors:
        raise UserError(f"{report.errors[0]} Nothing is lost: the batch is synced again every minute.")
    return Outcome(f"{batch.name} is up to date.", _page(batch))


@handles("rehearse_batch", Lane.FIT)
def rehearse_batch(job: Job, progress: Progress) -> Outcome:
    from crowd.rehearsal import rehearse

    batch = Batch.objects.get(pk=job.params["batch"])
    return Outcome(
        f"Simulated workers handed in {rehearse(batch, progress, seed=batch.pk)} times.", _page(batch)
    )


def _page(batch: Batch) -> str:
    return reverse(channel_of(batch).page_route, args=[batch.venue.slug, batch.pk])


@every_minute
def sync_due_batches() -> None:
    for batch in dict.fromkeys([*syncing.due(), *syncing.overtaken()]):
        try:
            syncing.sync(batch, wait=False)
        except Exception:
            # One batch's trouble must not hold up the others' payments.
            logger.exception("Syncing batch %s failed", batch.pk)
