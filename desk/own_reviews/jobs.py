from desk.models import AdviceSettings
from desk.own_reviews.advice import mail_advice
from inference.models.runs import Run
from inference.runs import latest_run
from jobs.models import Job
from jobs.progress import Progress
from jobs.queue import Lane
from jobs.registry import Outcome, every_minute, handles
from jobs.runner import start_job
from venues.models import Part, Venue

KIND = "advice-mail"


@every_minute
def start_advice_mail() -> None:
    """A new reading may bring findings, and a change to the venue may bring an address."""
    for settings in AdviceSettings.objects.filter(shown=True).select_related("venue"):
        venue = settings.venue
        if (reading := latest_run(venue, Run.Kind.READING)) is None:
            continue
        state = f"{reading.pk} {venue.last_change(*Part).isoformat()}"
        if AdviceSettings.objects.filter(pk=settings.pk).exclude(mailed_for=state).update(mailed_for=state):
            start_job(KIND, "Tell reviewers of advice on their reviews", venue_id=venue.pk)


@handles(KIND, Lane.BULK)
def _mail_advice(job: Job, progress: Progress) -> Outcome:
    mail_advice(Venue.objects.get(pk=job.venue_id or 0), progress)
    return Outcome("Any messages are in the outbox.")
