"""Refreshes the reading, the flags and the models that a venue has run, once for a burst of imports.

Findings should show within seconds, so `attention.reading` starts on them at once. The models wait until the
venue has been quiet for a moment.
"""

from dataclasses import replace

from django.urls import reverse
from django.utils import timezone

from desk.attention.reading import READ
from inference.assessment.options import Options as AssessmentOptions
from inference.flags.refreshing import refresh_flags
from inference.models.runs import Run
from inference.pgpr.vectors import NO_ENCODER
from inference.ranking.options import Options as RankingOptions
from inference.ranking.services import rank
from inference.ranking.store import convergence_failure
from inference.reading.services import needs_reading, read_venue
from inference.runs import latest_run
from inference.staleness import stale_reason
from jobs.errors import UserError
from jobs.locks import exclusive
from jobs.models import Job
from jobs.progress import Progress, silent
from jobs.queue import Lane
from jobs.registry import Outcome, handles
from jobs.runner import start_job, start_job_when_quiet
from venues.access import Viewer
from venues.imports.followups import finishes_import, follows_import
from venues.models import Venue

REFRESH, REFIT = "refresh", "refit"


@follows_import
def _refresh_after_import(viewer: Viewer) -> None:
    start_job_when_quiet(REFRESH, "Refreshing the results", venue_id=viewer.venue.pk)


@finishes_import
def refresh_now(venue: Venue, progress: Progress = silent) -> list[str]:
    """For commands, which need no worker. Returns what was done, and what could not be, in sentences."""
    started_at = timezone.now()
    _read_and_encode(venue, progress)
    report = _refit(venue, progress)
    waiting = Job.objects.filter(venue_id=venue.pk, kind__in=[READ, REFRESH], state=Job.State.QUEUED)
    waiting.filter(heartbeat_at__lt=started_at).update(state=Job.State.DONE, finished_at=timezone.now())
    return report


@handles(REFRESH, Lane.BULK)
def _refresh(job: Job, progress: Progress) -> Outcome:
    venue = Venue.objects.get(pk=job.venue_id or 0)
    _read_and_encode(venue, progress)
    if _outdated(venue, Run.Kind.ASSESSMENT) or _outdated(venue, Run.Kind.RANKING):
        start_job(REFIT, "Assessing and ranking again", venue_id=venue.pk)
    return Outcome("The findings are up to date.", reverse("changes:recent", args=[venue.slug]))


@handles(REFIT, Lane.FIT)
def _refit_in_the_background(job: Job, progress: Progress) -> Outcome:
    venue = Venue.objects.get(pk=job.venue_id or 0)
    if Job.objects.filter(venue_id=venue.pk, kind=REFRESH, state=Job.State.QUEUED).exists():
        return Outcome("More changes have come, and a later job will take in all of them.")
    return Outcome("\n".join(_refit(venue, progress)), reverse("changes:recent", args=[venue.slug]))


def _outdated(venue: Venue, kind: Run.Kind) -> Run | None:
    run = latest_run(venue, kind)
    return run if run and stale_reason(run) else None


def _read_and_encode(venue: Venue, progress: Progress) -> None:
    """All that is slow for each new text, so that the assessment need be made only once."""
    venue.refresh_from_db()
    if needs_reading(venue):
        last = latest_run(venue, Run.Kind.READING)
        read_venue(
            venue, encoder=None if last is None or last.settings["encoder"] else False, progress=progress
        )
    refresh_flags(venue, progress)
    if (run := _outdated(venue, Run.Kind.ASSESSMENT)) and _uses_text(run):
        from inference.assessment.services import encode_for  # torch stays out of the web process

        encode_for(run, progress)


def _uses_text(run: Run) -> bool:
    return run.diagnostics["encoder"] != NO_ENCODER or run.diagnostics["awaits_text"]


def _refit(venue: Venue, progress: Progress) -> list[str]:
    """The assessment goes first, since the ranking may be weighted by it."""
    report = []
    with exclusive(f"refit-{venue.pk}"):
        for kind, again in [(Run.Kind.ASSESSMENT, _assess_again), (Run.Kind.RANKING, _rank_again)]:
            venue.refresh_from_db()
            if run := _outdated(venue, kind):
                try:
                    report.append(again(venue, run, progress))
                except UserError as error:
                    report.append(f"The {kind} is still out of date. {error}")
    venue.refresh_from_db()
    refresh_flags(venue, progress)
    return report


def _assess_again(venue: Venue, run: Run, progress: Progress) -> str:
    from inference.assessment.services import assess_now, encode_for

    options = AssessmentOptions.from_json(run.settings)
    options = replace(options, slots=options.slots and (venue.slots or options.slots))
    run = assess_now(venue, options, progress)
    if run.diagnostics["awaits_text"] and encode_for(run, progress):  # the encoder was missing last time
        assess_now(venue, options, progress)
    return "The reviews were assessed again."


def _rank_again(venue: Venue, run: Run, progress: Progress) -> str:
    options = RankingOptions(**run.settings)
    run = rank(venue, replace(options, slots=venue.slots or options.slots), progress, sets_slots=False)
    return f"The papers were ranked again. {convergence_failure(run)}".strip()
