"""The running site, the ways to stop its parts, and the verdicts so far."""

import os
import signal
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.db.models import Model

from benchmarks.ops_venue import ACCEPT_FROM, CHAIR, Postgres
from jobs.models import Job
from jobs.queue import Lane
from jobs.runner import unfinished_jobs
from tests.support.site import Site, wait_for
from venues.access import Viewer
from venues.imports.jobs import start_import
from venues.imports.uploads import store_upload
from venues.models import Role, Venue
from venues.services import add_member, create_venue
from venues.signin import account_for

PATIENCE = 300
GLANCE_SECONDS = 0.02
WAL_WRITE_LOCK = "120"  # the byte of SQLite's -shm file that a writer locks


@dataclass
class Trial:
    web: Site
    workers: list[Site]
    server: Postgres | None
    verdicts: list[bool] = field(default_factory=list)

    def report(self, finding: str, holds: bool) -> None:
        self.verdicts.append(holds)
        print("ok    " if holds else "FAILED", finding, flush=True)

    def kill_web_server(self) -> None:
        _kill(_processes([self.web], "peerlens.webserver"))

    def kill_workers(self, lane: Lane) -> None:
        _kill(_processes(self.workers, f"--lane={lane}"))

    def crash_database(self, seconds: float = 0) -> None:
        assert self.server
        self.server.crash()
        time.sleep(seconds)
        self.server.start()
        connection.close()

    def is_storing(self, model: type[Model]) -> bool:
        """Whether a job is in the transaction that writes these. Its progress comes too seldom to tell."""
        if self.server:
            with connection.cursor() as cursor:
                cursor.execute(
                    "SELECT 1 FROM pg_locks JOIN pg_stat_activity USING (pid) WHERE mode = 'RowExclusiveLock'"
                    " AND relation = %s::regclass AND backend_type = 'client backend'",
                    [model._meta.db_table],
                )
                return bool(cursor.fetchone())
        writers = {(str(pid), WAL_WRITE_LOCK) for pid in _processes(self.workers, f"--lane={Lane.FIT}")}
        for _ in range(6):  # longer than a heartbeat holds the lock
            locks = map(str.split, Path("/proc/locks").read_text().splitlines())
            if not any((lock[-4], lock[-2]) in writers for lock in locks):
                return False
            time.sleep(GLANCE_SECONDS)
        return True

    def interrupt(self, job: Job, how: str, blow: Callable[[], None], ready: Callable[[], object]) -> None:
        """Strikes once the job is `ready`, and expects it to finish at its second attempt."""
        strike_when(lambda: fresh(job).is_finished or ready(), blow)
        self.await_resumption(job, how)

    def await_resumption(self, job: Job, how: str) -> None:
        start = time.monotonic()
        wait_for(lambda: fresh(job).is_finished or job.attempts > 1, PATIENCE)
        waited = time.monotonic() - start
        wait_for(lambda: fresh(job).is_finished, PATIENCE)
        self.report(
            f"{how}: resumed after {waited:.0f} s, {job.state} at attempt {job.attempts}",
            (job.state, job.attempts) == (Job.State.DONE, 2),
        )

    def audit_jobs(self) -> None:
        wait_for(lambda: not Job.objects.filter(finished_at=None).exists(), PATIENCE)
        failed = list(Job.objects.filter(state=Job.State.FAILED).values_list("kind", "message"))
        self.report(f"{len(failed)} of {Job.objects.count()} jobs failed {failed or ''}".strip(), not failed)


def strike_when(ready: Callable[[], object], blow: Callable[[], None]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not ready():
        assert time.monotonic() < deadline, "The moment never came."
        time.sleep(GLANCE_SECONDS)
    blow()


def fresh(job: Job) -> Job:
    job.refresh_from_db()
    return job


def await_quiet(venue: Venue) -> None:
    wait_for(lambda: not unfinished_jobs(venue.pk).exists(), PATIENCE)


def chair_of(venue: Venue) -> Viewer:
    viewer = Viewer.of(account_for(CHAIR), venue.slug)
    assert viewer
    return viewer


def new_venue(slug: str) -> Venue:
    venue = create_venue(slug, slug.title(), simulated=True)
    add_member(venue, CHAIR, Role.CHAIR)
    return venue


def upload(venue: Venue, files: list[Path]) -> Job:
    chair, uploaded = chair_of(venue), [SimpleUploadedFile(path.name, path.read_bytes()) for path in files]
    return start_import(chair, store_upload(chair, uploaded, {"accept_from": str(ACCEPT_FROM)}))


def _processes(machines: list[Site], word: str) -> list[int]:
    """Those that the machines have started, and that have this word on their command line."""
    return [pid for machine in machines for pid in _descendants(machine.process.pid, word)]


def _descendants(pid: int, word: str) -> Iterator[int]:
    for child in map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()):
        if word in Path(f"/proc/{child}/cmdline").read_text():
            yield child
        yield from _descendants(child, word)


def _kill(pids: list[int]) -> None:
    assert pids
    for pid in pids:
        os.kill(pid, signal.SIGKILL)
