"""Starting, running and recovering jobs."""

import logging
import threading
from contextlib import suppress
from datetime import timedelta
from functools import cache
from typing import Any

from django.db import DatabaseError, connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from jobs.errors import UserError
from jobs.models import Job
from jobs.queue import Lane, queue
from jobs.registry import every_minute, handlers

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 1.0
PRESUMED_DEAD_AFTER = timedelta(seconds=30)
MAX_ATTEMPTS = 3


def start_job(
    kind: str,
    title: str,
    params: dict[str, Any] | None = None,
    *,
    venue_id: int | None = None,
    account_id: int | None = None,
) -> Job:
    """Queue a job, unless the very same one is still waiting: a double click starts it once."""
    same = {"kind": kind, "venue_id": venue_id, "account_id": account_id, "params": params or {}}
    with transaction.atomic():
        job = Job.objects.filter(state=Job.State.QUEUED, **same).first()
        if job is None:
            job = Job.objects.create(title=title, **same)
            # If this fails, the row remains and `recover` queues it.
            transaction.on_commit(lambda: _enqueue(job), robust=True)
    return job


def unfinished_jobs(venue_id: int) -> QuerySet[Job]:
    return Job.objects.filter(venue_id=venue_id, state__in=[Job.State.QUEUED, Job.State.RUNNING])


def run_job(job_id: int) -> None:
    """Run a job, unless another worker has claimed it."""
    job = Job.objects.filter(pk=job_id, state=Job.State.QUEUED).first()
    if job is None:
        return
    claimed = Job.objects.filter(pk=job_id, state=Job.State.QUEUED, attempts=job.attempts).update(
        state=Job.State.RUNNING, attempts=job.attempts + 1, heartbeat_at=timezone.now()
    )
    if not claimed:
        return
    job.refresh_from_db()
    row = Job.objects.filter(pk=job_id, attempts=job.attempts)
    with _Heartbeat(row) as heartbeat:
        ending = _attempt(job, heartbeat)
    row.update(finished_at=timezone.now(), **ending)


@every_minute
def recover() -> None:
    """Queue again the jobs whose worker died, and those that the queue lost."""
    silent = Job.objects.filter(heartbeat_at__lt=timezone.now() - PRESUMED_DEAD_AFTER)
    abandoned = silent.filter(state=Job.State.RUNNING)
    abandoned.filter(attempts__gte=MAX_ATTEMPTS).update(
        state=Job.State.FAILED,
        finished_at=timezone.now(),
        message=f"The worker stopped {MAX_ATTEMPTS} times during this job. It may have run out of memory.",
    )
    abandoned.update(state=Job.State.QUEUED, stage="Waiting to resume")
    for job in silent.filter(state=Job.State.QUEUED):
        _enqueue(job)


@cache
def job_task(lane: Lane) -> Any:
    """The Huey task of a lane. Calling it with a job's id queues that job."""
    return queue(lane).task()(run_job)


def _enqueue(job: Job) -> None:
    _, lane = handlers[job.kind]
    job_task(lane)(job.pk)


def _attempt(job: Job, heartbeat: "_Heartbeat") -> dict[str, str]:
    handler, _ = handlers[job.kind]
    try:
        outcome = handler(job, heartbeat.report)
    except UserError as error:
        return {"state": Job.State.FAILED, "message": str(error)}
    except Exception as error:
        logger.exception("Job %s (%s) failed", job.pk, job.kind)
        # The error's own text may quote a review, so the page names only its type.
        reason = f"An unexpected {type(error).__name__} stopped this job. The worker's log has the details."
        return {"state": Job.State.FAILED, "message": reason}
    return {"state": Job.State.DONE, "message": outcome.message, "next_url": outcome.next_url}


class _Heartbeat:
    """Writes progress from a thread of its own, so that it shows even from inside a transaction."""

    def __init__(self, row: QuerySet[Job]) -> None:
        self._row = row
        self._latest: dict[str, Any] = {}
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._beat, daemon=True)

    def report(self, stage: str, done: int = 0, total: int = 0) -> None:
        self._latest = {"stage": stage[:200], "done": int(done), "total": int(total)}

    def __enter__(self) -> "_Heartbeat":
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop.set()
        self._thread.join()

    def _beat(self) -> None:
        while not self._stop.wait(HEARTBEAT_SECONDS):
            # A database that is busy or restarting costs one beat, not the job.
            with suppress(DatabaseError):
                connection.close_if_unusable_or_obsolete()
                self._row.update(heartbeat_at=timezone.now(), **self._latest)
        connection.close()
