"""Assessment in the background. Encoding has a lane of its own, so a first result never waits for it."""

from django.urls import reverse

from inference.assessment.options import Options
from inference.assessment.selectors import summary
from inference.models.runs import Run
from inference.runs import latest_run
from jobs.models import Job
from jobs.progress import Progress
from jobs.queue import Lane
from jobs.registry import Outcome, handles
from jobs.runner import start_job
from venues.access import Viewer
from venues.models import Venue

ASSESS, ENCODE, SAVE_MODEL = "assess", "encode", "save_model"


def start_assessment(viewer: Viewer, options: Options) -> Job:
    return _start_assessment(viewer.venue.pk, viewer.account_id, options)


def start_saving_model(viewer: Viewer) -> Job:
    title = "Training a model for the next edition"
    return start_job(SAVE_MODEL, title, venue_id=viewer.venue.pk, account_id=viewer.account_id)


@handles(ASSESS, Lane.FIT)
def _assess(job: Job, progress: Progress) -> Outcome:
    from inference.assessment.services import assess_now, read_first

    venue = _venue_of(job)
    options = Options.from_json(job.params)
    read_first(venue, options, progress)
    run = assess_now(venue, options, progress, job.pk)
    if run.diagnostics["awaits_text"]:
        start_job(ENCODE, "Reading the reviews' text", venue_id=venue.pk, account_id=job.account_id)
    return Outcome(summary(run), _overview(venue))


@handles(ENCODE, Lane.BULK)
def _encode(job: Job, progress: Progress) -> Outcome:
    from inference.assessment.services import encode_for

    venue = _venue_of(job)
    run = latest_run(venue, Run.Kind.ASSESSMENT)
    if run and run.diagnostics["awaits_text"]:
        if not encode_for(run, progress):
            return Outcome(run.diagnostics["notes"][-1], _overview(venue))
        # A later assessment stands: it may have been asked for with other settings.
        if run == latest_run(venue, Run.Kind.ASSESSMENT):
            _start_assessment(venue.pk, job.account_id, Options.from_json(run.settings))
            return Outcome("The text is read. An assessment that uses it has started.", _overview(venue))
    return Outcome("A later assessment has taken over.", _overview(venue))


@handles(SAVE_MODEL, Lane.FIT)
def _save_model(job: Job, progress: Progress) -> Outcome:
    from inference.assessment.services import save_model

    venue = _venue_of(job)
    return Outcome(f"{save_model(venue, progress).name} is ready to download.", _overview(venue) + "#model")


def _start_assessment(venue_id: int, account_id: int | None, options: Options) -> Job:
    return start_job(
        ASSESS, "Assessing the reviews", options.to_json(), venue_id=venue_id, account_id=account_id
    )


def _venue_of(job: Job) -> Venue:
    return Venue.objects.get(pk=job.venue_id or 0)


def _overview(venue: Venue) -> str:
    return reverse("assessment:overview", args=[venue.slug])
