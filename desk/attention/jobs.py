from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from inference.flags.refreshing import outdated_checks, refresh_flags
from inference.models.attention import RevisionRequest
from jobs.models import Job
from jobs.progress import Progress
from jobs.queue import Lane
from jobs.registry import Outcome, handles
from jobs.runner import start_job, unfinished_jobs
from venues.mail import absolute_url
from venues.models import Venue
from venues.outbox import queue_mail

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
    request = RevisionRequest.objects.select_for_update().get(pk=job.params["request"])
    review = request.review
    if not request.mailed_at and review.reviewer:
        home = absolute_url(reverse("desk:home", args=[review.venue.slug]))
        context = {"review": review, "message": request.message, "home": home}
        subject = f"{review.venue.name}: a request about your review of paper {review.paper.external_id}"
        template, purpose = "attention/revision_mail.txt", "Request to revise a review"
        queue_mail(review.reviewer, subject, template, context, purpose=purpose, paper=review.paper)
        request.mailed_at = timezone.now()
        request.save(update_fields=["mailed_at"])
    return Outcome("The message is in the outbox.")
