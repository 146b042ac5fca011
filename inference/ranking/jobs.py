from dataclasses import asdict

from django.urls import reverse

from inference.models.runs import Run
from inference.ranking.options import Options
from inference.ranking.reviews import rank_reviews
from inference.ranking.services import check_slots, rank
from inference.ranking.store import convergence_failure
from inference.ranking.what_if import Exclusion, rank_without
from jobs.models import Job
from jobs.progress import Progress
from jobs.queue import Lane
from jobs.registry import Outcome, handles
from jobs.runner import start_job
from venues.access import Viewer
from venues.models import Venue


def start_ranking(viewer: Viewer, options: Options) -> Job:
    check_slots(viewer.venue, options.slots)
    return _start(viewer, "rank", "Rank the papers", asdict(options))


def start_what_if(viewer: Viewer, exclusion: Exclusion) -> Job:
    return _start(viewer, "what-if", "Rank the papers without some reviews", asdict(exclusion))


def start_review_ranking(viewer: Viewer) -> Job:
    return _start(viewer, "rank-reviews", "Rank the graded reviews", {})


def _start(viewer: Viewer, kind: str, title: str, params: dict) -> Job:
    return start_job(kind, title, params, venue_id=viewer.venue.pk, account_id=viewer.account_id)


@handles("rank", Lane.FIT)
def _rank(job: Job, progress: Progress) -> Outcome:
    run = _stored(job) or rank(_venue(job), Options(**job.params), progress, job.pk)
    return _outcome(run, "ranking:table")


@handles("what-if", Lane.FIT)
def _what_if(job: Job, progress: Progress) -> Outcome:
    run = _stored(job) or rank_without(_venue(job), Exclusion(**job.params), progress, job.pk, job.account_id)
    return _outcome(run, "ranking:what_if_result", run.pk)


@handles("rank-reviews", Lane.FIT)
def _rank_reviews(job: Job, progress: Progress) -> Outcome:
    run = _stored(job) or rank_reviews(_venue(job), progress=progress, job_id=job.pk)
    return _outcome(run, "ranking:reviews")


def _stored(job: Job) -> Run | None:
    return Run.objects.filter(job_id=job.pk).first()


def _venue(job: Job) -> Venue:
    return Venue.objects.get(pk=job.venue_id or 0)


def _outcome(run: Run, route: str, *arguments: int) -> Outcome:
    message = convergence_failure(run) or "The ranking is ready."
    return Outcome(message, reverse(route, args=[run.venue.slug, *arguments]))
