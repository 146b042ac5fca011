from typing import Any

from django.urls import reverse

from crowd.models import Batch
from crowd.peers import rules
from crowd.peers.allocation import allocate_tasks
from crowd.peers.feedback import mail_feedback
from crowd.peers.launching import draft_batch
from jobs.errors import UserError
from jobs.models import Job
from jobs.progress import Progress
from jobs.queue import Lane
from jobs.registry import Outcome, every_minute, handles
from jobs.runner import start_job
from venues.access import Viewer
from venues.models import Account, Venue


def start_draft(viewer: Viewer, terms: dict[str, Any]) -> Job:
    return start_job(
        "peer-draft", "Choosing graders", terms, venue_id=viewer.venue.pk, account_id=viewer.account_id
    )


@handles("peer-draft", Lane.FIT)
def _draft(job: Job, progress: Progress) -> Outcome:
    venue = Venue.objects.get(pk=job.venue_id or 0)
    viewer = Viewer.of(Account.objects.get(pk=job.account_id or 0), venue.slug)
    if viewer is None or not viewer.is_chair:
        raise UserError("Only a chair can draft a batch.")
    batch = draft_batch(viewer, progress=progress, **job.params)
    return Outcome(
        "The draft is ready. Nothing has been sent.", reverse("peers:batch", args=[venue.slug, batch.pk])
    )


@handles("peer-feedback-mail", Lane.QUICK)
def _mail_feedback(job: Job, progress: Progress) -> Outcome:
    mail_feedback(Venue.objects.get(pk=job.venue_id or 0), progress)
    return Outcome("The messages are in the outbox.")


@every_minute
def recheck_ended_batches() -> None:
    """A conflict that comes to light after the end still takes its grades out. Syncs see to open batches."""
    for batch in Batch.objects.filter(
        channel=rules.CHANNEL, state__in=[Batch.State.STOPPED, Batch.State.DONE]
    ):
        allocate_tasks(batch)


@every_minute
def retry_feedback_mail() -> None:
    """Tell those who have been given an address, or have opted in again, since the release."""
    for venue in Venue.objects.filter(feedback_release__pools__mailed=False).distinct():
        mail_feedback(venue)
