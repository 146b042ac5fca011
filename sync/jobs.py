"""Syncs and pushes in the background, and the schedule that starts them."""

from datetime import timedelta

from django.urls import reverse
from django.utils import timezone

from jobs.errors import UserError
from jobs.models import Job
from jobs.progress import Progress
from jobs.queue import Lane
from jobs.registry import Outcome, every_minute, handles
from jobs.runner import start_job, unfinished_jobs
from sync import pushing, syncing
from sync.models import Connection, Push
from sync.sessions import connection_of
from sync.systems import SYSTEMS
from venues.access import Viewer
from venues.imports.followups import follows_upload
from venues.imports.jobs import check_upload
from venues.models import Account, Venue

SYNC, FETCH, PREVIEW_PUSH, PUSH = "sync", "sync-fetch", "push-preview", "push"
RECORDS_KEPT = timedelta(days=1)

follows_upload(syncing.approve_upload)


def start_sync(viewer: Viewer) -> Job:
    """A connection that is new is previewed instead."""
    connection = connection_of(viewer.venue)
    if not connection.is_approved:
        return start_fetch(viewer)
    return _start(viewer, SYNC, f"Syncing with {SYSTEMS[connection.system].name}")


def start_fetch(viewer: Viewer) -> Job:
    """Fetch the venue for the import's usual preview."""
    return _start(viewer, FETCH, f"Fetching from {SYSTEMS[connection_of(viewer.venue).system].name}")


def start_push_preview(viewer: Viewer, kind: str) -> Job:
    connection = connection_of(viewer.venue)
    pushing.check_push(viewer, connection, kind)
    return _start(viewer, PREVIEW_PUSH, f"Comparing with {SYSTEMS[connection.system].name}", kind=kind)


def start_push(viewer: Viewer, push: Push, overwrite: list[str]) -> Job:
    pushing.ask(viewer, push, overwrite)
    return _start(viewer, PUSH, f"Writing to {SYSTEMS[push.connection.system].name}", push=push.pk)


def _start(viewer: Viewer, job_kind: str, title: str, **params: object) -> Job:
    return start_job(job_kind, title, params, venue_id=viewer.venue.pk, account_id=viewer.account_id)


@every_minute
def start_what_is_due() -> None:
    now = timezone.now()
    live = Connection.objects.filter(venue__being_deleted=False).exclude(encrypted_token="")
    for venue_id in live.filter(next_sync_at__lte=now).values_list("venue_id", flat=True):
        if not unfinished_jobs(venue_id).filter(kind=SYNC).exists():
            start_job(SYNC, "Scheduled sync", {"scheduled": True}, venue_id=venue_id)
    unfinished = Push.objects.filter(connection__in=live, state=Push.State.SENDING, resume_at__lte=now)
    for pk, venue_id in unfinished.values_list("pk", "connection__venue_id"):
        if not unfinished_jobs(venue_id).filter(kind=PUSH).exists():
            start_job(PUSH, "Resuming a push", {"push": pk}, venue_id=venue_id)
    old_jobs = Job.objects.filter(kind=SYNC, account_id=None, finished_at__lt=now - RECORDS_KEPT)
    old_previews = Push.objects.filter(state=Push.State.PREVIEWED, previewed_at__lt=now - RECORDS_KEPT)
    for old in (old_jobs, old_previews):
        if old.exists():
            old.delete()


@handles(SYNC, Lane.FIT)
def _sync(job: Job, progress: Progress) -> Outcome:
    connection = connection_of(Venue.objects.get(pk=job.venue_id or 0))
    slug = connection.venue.slug
    if job.params.get("scheduled"):
        is_due = connection.next_sync_at and connection.next_sync_at <= timezone.now()
        if not is_due and job.attempts == 1:  # or it was this job that put the schedule off
            return Outcome("Another sync came first.")
        # So that a sync which crashes its worker is not started again every minute.
        syncing.postpone(connection)
    # The message must hold for a chair with conflicts too, so it has no count and no error's detail.
    try:
        synced = syncing.sync(connection, progress)
    except UserError as error:
        raise UserError(
            connection.last_error if connection.last_error_detail == str(error) else error
        ) from None
    if synced.held_because:
        return Outcome(
            f"Nothing was imported. {synced.held_because}", reverse("sync:connection", args=[slug])
        )
    return Outcome("The venue is up to date.", reverse("changes:recent", args=[slug]))


@handles(FETCH, Lane.FIT)
def _fetch(job: Job, progress: Progress) -> Outcome:
    viewer = _chair_of(job)
    upload = syncing.fetch_for_preview(viewer, connection_of(viewer.venue), progress)
    return check_upload(viewer, upload, progress)


@handles(PREVIEW_PUSH, Lane.FIT)
def _preview_push(job: Job, progress: Progress) -> Outcome:
    viewer = _chair_of(job)
    push = pushing.preview_push(viewer, connection_of(viewer.venue), job.params["kind"], progress)
    push.save()
    return Outcome("The preview is ready. Nothing has been written.", _page(push))


@handles(PUSH, Lane.FIT)
def _push(job: Job, progress: Progress) -> Outcome:
    push = Push.objects.filter(pk=job.params["push"], connection__venue_id=job.venue_id or 0).first()
    if push is None:
        raise UserError("The venue has been disconnected.")
    pushing.send(push, progress)
    if push.state == Push.State.FAILED:
        return Outcome("Not everything was written.", _page(push))
    waits = push.state == Push.State.SENDING
    return Outcome(f"{push.problem} Peerlens will go on by itself." if waits else "Finished.", _page(push))


def _chair_of(job: Job) -> Viewer:
    """Whoever started the job, as they are now: they may have lost their role meanwhile."""
    account = Account.objects.filter(pk=job.account_id or 0).first()
    viewer = account and Viewer.of(account, Venue.objects.get(pk=job.venue_id or 0).slug)
    if not viewer or not viewer.is_chair:
        raise UserError("Only a chair of the venue can do this.")
    return viewer


def _page(push: Push) -> str:
    return reverse("sync:push", args=[push.connection.venue.slug, push.pk])
