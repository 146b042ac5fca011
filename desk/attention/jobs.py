from django.db import transaction
from django.urls import reverse

from desk.attention.revisions import mail_request
from inference.flags.refreshing import outdated_checks, refresh_flags
from inference.models.attention import RevisionRequest
from jobs.models import Job
from jobs.progress import Progress
from jobs.queue import Lane
from jobs.registry import Outcome, handles
from jobs.runner import start_job, unfinished_jobs
from venues.models import Venue

# Up to this many reviews are checked while the page waits.
CHECKED_AT_ONCE = 1500


def bring_flags_up_to_date(venue: Venue) -> Job | None:
    """Refresh a small venue's flags now. For a large one, return the job that is doing so, if any."""
    if not outdated_checks(venue):
        return None
    if not venue.reviews.all()[CHECKED_AT_ONCE:].exists():
        refresh_flags(venue)
        return None
    running = unfinished_jobs(venue.pk).filter(kind="flags").first()
    return running or start_job("flags", "Check the reviews", venue_id=venue.pk)


@handles("flags", Lane.QUICK)
def _refresh(job: Job, progress: Progress) -> Outcome:
    venue = Venue.objects.get(pk=job.venue_id or 0)
    refresh_flags(venue, progress)
    return Outcome(next_url=reverse("attention:report", args=[venue.slug]))


@handles("revision-mail", Lane.QUICK)
@transaction.atomic
def _mail_request(job: Job, progress: Progress) -> Outcome:
    """Only release 1.0.0 queued these."""
    request = RevisionRequest.objects.select_for_update().get(pk=job.params["request"])
    if not request.mailed_at and not request.closed_at:
        mail_request(request)
    return Outcome("The message is in the outbox.")
