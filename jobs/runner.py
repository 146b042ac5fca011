"""Starting, running and recovering jobs."""

import logging
import sqlite3
import threading
from contextlib import AbstractContextManager, closing, suppress
from datetime import timedelta
from functools import cache
from typing import Any

from django.db import Error, OperationalError, connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from jobs.errors import UserError
from jobs.locks import exclusive
from jobs.models import Job
from jobs.queue import Lane, queue
from jobs.registry import handlers
from jobs.storage import DISK_FULL, caused_by_full_disk

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 1.0
PRESUMED_DEAD_AFTER = timedelta(seconds=10)
MAX_ATTEMPTS = 3

_enqueuing = threading.Lock()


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


def start_job_when_quiet(kind: str, title: str, *, venue_id: int) -> None:
    """Start a job once nobody has asked for it for `PRESUMED_DEAD_AFTER`, so that a burst starts it once.

    It is left out of the queue, and `recover` puts it there when its heartbeat is that old.
    """
    waiting = Job.objects.filter(state=Job.State.QUEUED, kind=kind, venue_id=venue_id)
    if not waiting.update(heartbeat_at=timezone.now()):
        Job.objects.create(kind=kind, title=title, venue_id=venue_id)


def unfinished_jobs(venue_id: int) -> QuerySet[Job]:
    return Job.objects.filter(venue_id=venue_id, state__in=[Job.State.QUEUED, Job.State.RUNNING])


def run_job(job_id: int) -> None:
    """Run a job, unless another worker has claimed it."""
    waiting = Job.objects.filter(pk=job_id, state=Job.State.QUEUED)
    with _lock_of(job_id) as ours:
        job = waiting.first() if ours else None
        if job is None:
            return
        claim = {"state": Job.State.RUNNING, "attempts": job.attempts + 1, "heartbeat_at": timezone.now()}
        if not waiting.filter(attempts=job.attempts).update(**claim):
            return
        job.refresh_from_db()
        row = Job.objects.filter(pk=job_id, attempts=job.attempts)
        with _Heartbeat(row) as heartbeat:
            ending = _attempt(job, heartbeat)
        row.update(finished_at=timezone.now(), **ending)


def recover(lane: Lane) -> None:
    """Queue again a lane's jobs whose worker died, and those that the queue lost."""
    kinds = [kind for kind, (_, its_lane) in handlers.items() if its_lane is lane]
    silent = Job.objects.filter(kind__in=kinds, heartbeat_at__lt=timezone.now() - PRESUMED_DEAD_AFTER)
    running = silent.filter(state=Job.State.RUNNING)
    for job in list(running):
        # A live worker can fall silent too, behind SQLite's write lock or inside compiled code.
        with _lock_of(job.pk) as abandoned:
            if abandoned:
                running.filter(pk=job.pk).update(**_after_interruption(job))
    # While the queue holds anything, these may be in it already.
    if not queue(lane).pending_count():
        for job in list(silent.filter(state=Job.State.QUEUED).order_by("pk")):
            _enqueue(job)


@cache
def job_task(lane: Lane) -> Any:
    """The Huey task of a lane. Calling it with a job's id queues that job."""
    return queue(lane).task()(run_job)


def _lock_of(job_id: int) -> AbstractContextManager[bool]:
    return exclusive(f"job-{job_id}", wait=False)


def _after_interruption(job: Job) -> dict[str, Any]:
    if job.attempts < MAX_ATTEMPTS:
        return {"state": Job.State.QUEUED, "stage": "Waiting to resume"}
    reason = (
        f"This job was stopped {MAX_ATTEMPTS} times: its worker ran out of memory, was restarted or lost "
        "the database. The worker's log has the details."
    )
    return {"state": Job.State.FAILED, "finished_at": timezone.now(), "message": reason}


def _enqueue(job: Job) -> None:
    _, lane = handlers[job.kind]
    # Closed each time, or every web process would hold a connection for each lane.
    with _enqueuing, closing(queue(lane).storage):
        job_task(lane)(job.pk)


def _attempt(job: Job, heartbeat: "_Heartbeat") -> dict[str, str]:
    handler, _ = handlers[job.kind]
    try:
        outcome = handler(job, heartbeat.report)
    except UserError as error:
        return {"state": Job.State.FAILED, "message": str(error)}
    except OperationalError:
        raise  # the database is busy or restarting, so `recover` will try again
    except Exception as error:
        logger.exception("Job %s (%s) failed", job.pk, job.kind)
        if isinstance(error, OSError | sqlite3.OperationalError) and caused_by_full_disk(error):
            return {"state": Job.State.FAILED, "message": f"{DISK_FULL} Tell the site's operator."}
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
            with suppress(Error):
                connection.close_if_unusable_or_obsolete()
                self._row.update(heartbeat_at=timezone.now(), **self._latest)
        connection.close()
