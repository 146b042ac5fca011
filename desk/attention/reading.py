"""Reading in the background: it starts by itself, and its findings join the attention report."""

from dataclasses import dataclass

from django.urls import reverse

from inference.flags.refreshing import refresh_flags
from inference.reading.selectors import missing_encoder_notice
from inference.reading.services import needs_reading, read_venue, uses_encoder_by_default
from inference.reading.texts import PIECE, read_texts, unread_texts
from jobs.models import Job
from jobs.presence import running_workers
from jobs.progress import Progress
from jobs.queue import Lane
from jobs.registry import Outcome, handles
from jobs.runner import start_job, unfinished_jobs
from venues.access import Viewer
from venues.imports.followups import follows_import
from venues.models import Part, Venue

READ, SHARE = "read", "share-reading"


@dataclass(frozen=True)
class ReadingState:
    job: Job | None  # until it is done, findings may be missing
    failure: str
    missing: str

    @property
    def worth_retrying(self) -> bool:
        return bool(self.failure) or uses_encoder_by_default()


def start_reading(venue: Venue) -> Job:
    return start_job(READ, "Reading the reviews", venue_id=venue.pk)


def reading_state(viewer: Viewer) -> ReadingState:
    """Starts a reading that is due, as after an upgrade. One that failed waits for a change or a chair."""
    venue, failure = viewer.venue, ""
    job = unfinished_jobs(venue.pk).filter(kind=READ).order_by("pk").first()
    if job is None and needs_reading(venue):
        last = Job.objects.filter(venue_id=venue.pk, kind=READ).order_by("pk").last()
        if (
            last
            and last.state == Job.State.FAILED
            and last.created_at > venue.last_change(Part.SCORES, Part.TEXTS)
        ):
            failure = last.message
        else:
            job = start_reading(venue)
    return ReadingState(job, failure, missing_encoder_notice(venue))


@follows_import
def _read_after_import(viewer: Viewer) -> None:
    if needs_reading(viewer.venue):
        start_reading(viewer.venue)


@handles(READ, Lane.BULK)
def _read(job: Job, progress: Progress) -> Outcome:
    venue = Venue.objects.get(pk=job.venue_id or 0)
    pieces = unread_texts(venue, encoder=uses_encoder_by_default()).count() // PIECE
    for number in range(min(running_workers().filter(lane=Lane.BULK).count() - 1, pieces)):
        start_job(SHARE, "Sharing the reading", {"worker": number}, venue_id=venue.pk)
    read_venue(venue, progress=progress)
    refresh_flags(venue, progress)
    message = missing_encoder_notice(venue) or "The reviews are read."
    return Outcome(message, reverse("attention:report", args=[venue.slug]))


@handles(SHARE, Lane.BULK)
def _share(job: Job, progress: Progress) -> Outcome:
    venue = Venue.objects.get(pk=job.venue_id or 0)
    read_texts(venue, encoder=uses_encoder_by_default(), wait=False, progress=progress)
    return Outcome("This worker's share is read.")
