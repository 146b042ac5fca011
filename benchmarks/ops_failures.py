"""Kills each part of a site while graders submit and jobs run, then looks for lost or doubled work.

python -m benchmarks.ops_failures [--postgresql]

On PostgreSQL a web server and two workers run in three homes, and the database crashes too. The default
encoder is downloaded if it is not on this machine. Linux only.
"""

import argparse
import os
import re
import signal
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import django

from benchmarks.ops_graders import LinkGrader, Tally, working
from benchmarks.ops_venue import (
    ACCEPT_FROM,
    CHAIR,
    REVIEWS_A_PAPER,
    Postgres,
    import_command,
    open_link_batch,
    postgres,
    write_venue,
)
from tests.support.site import Site, wait_for

GRADED_PAPERS = 1250
# Enough that each job lasts a few seconds, and can be caught under way.
IMPORTED_PAPERS = 4000
GRADERS = 8
MAILS = 40
PATIENCE = 600

verdicts: list[bool] = []


def report(finding: str, holds: bool) -> None:
    verdicts.append(holds)
    print("ok    " if holds else "FAILED", finding, flush=True)


def descendants(pid: int, word: str) -> Iterator[int]:
    for child in map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()):
        if word in Path(f"/proc/{child}/cmdline").read_text():
            yield child
        yield from descendants(child, word)


def kill(machines: list[Site], word: str) -> None:
    """`kill -9` the machines' processes that have this word on their command line."""
    doomed = [pid for machine in machines for pid in descendants(machine.process.pid, word)]
    assert doomed, word
    for pid in doomed:
        os.kill(pid, signal.SIGKILL)


def await_more_grades(tally: Tally, count: int = 30) -> None:
    wanted = len(tally.acknowledged) + count
    wait_for(lambda: len(tally.acknowledged) >= wanted, PATIENCE)


def interrupt(job: Any, how: str, blow: Callable[[], None], ready: Callable[[Any], object]) -> None:
    def fresh() -> Any:
        job.refresh_from_db()
        return job

    wait_for(lambda: fresh().is_finished or ready(job), PATIENCE)
    stage, start = job.stage, time.monotonic()
    blow()
    wait_for(lambda: fresh().is_finished or job.attempts > 1, PATIENCE)
    waited = time.monotonic() - start
    wait_for(lambda: fresh().is_finished, PATIENCE)
    report(
        f"{how} at “{stage}”: resumed after {waited:.0f} s, {job.state} at attempt {job.attempts}",
        (job.state, job.attempts) == ("done", 2),
    )


def interrupt_jobs(workers: list[Site], files: list[Path], server: Postgres | None) -> None:
    from django.core.files.uploadedfile import SimpleUploadedFile
    from django.db import connection

    from inference.assessment import jobs as assessment
    from inference.assessment.options import Options as AssessmentOptions
    from inference.ranking.jobs import start_ranking
    from inference.ranking.options import Options as RankingOptions
    from jobs.models import Job
    from jobs.runner import unfinished_jobs
    from venues.access import Viewer
    from venues.imports.jobs import start_import
    from venues.imports.uploads import store_upload
    from venues.models import Role
    from venues.services import add_member, create_venue
    from venues.signin import account_for

    def kill_fit_workers() -> None:
        kill(workers, "--lane=fit")

    def crash_database() -> None:
        server.crash()
        time.sleep(3)
        server.start()
        connection.close()

    venue = create_venue("second", "Second", simulated=True)
    add_member(venue, CHAIR, Role.CHAIR)
    chair = Viewer.of(account_for(CHAIR), venue.slug)
    upload = store_upload(chair, [SimpleUploadedFile(path.name, path.read_bytes()) for path in files[:2]])
    upload.choices = {"accept_from": str(ACCEPT_FROM)}
    upload.save()
    # SQLite shows no progress from inside the import's transaction, so that is known by its lock.
    interrupt(
        start_import(chair, upload),
        "Worker killed during an import",
        kill_fit_workers,
        lambda job: job.stage.startswith("Storing") if server else job.stage and _sqlite_stays_locked(),
    )
    reviews = venue.reviews.count()
    report(f"The import stored {reviews} reviews", reviews == IMPORTED_PAPERS * REVIEWS_A_PAPER)

    chair = Viewer.of(account_for(CHAIR), venue.slug)
    fit = assessment.start_assessment(chair, AssessmentOptions())
    interrupt(fit, "Worker killed during an assessment", kill_fit_workers, lambda job: job.stage)
    encoding = Job.objects.get(kind=assessment.ENCODE)
    interrupt(
        encoding, "Worker killed while encoding", lambda: kill(workers, "--lane=bulk"), lambda job: job.done
    )
    ranking = start_ranking(chair, RankingOptions(IMPORTED_PAPERS // 3))
    how, blow = ("Database crashed", crash_database) if server else ("Worker killed", kill_fit_workers)
    interrupt(ranking, f"{how} during a ranking", blow, lambda job: job.done)

    wait_for(lambda: not unfinished_jobs(venue.pk).exists(), PATIENCE)
    runs = Counter(venue.runs.values_list("kind", flat=True))
    # One assessment without text, and the one that the encoding starts.
    report(f"Runs stored: {dict(runs)}", runs == {"assessment": 2, "ranking": 1})
    report("No job failed", not Job.objects.filter(state=Job.State.FAILED).exists())


def _sqlite_stays_locked() -> bool:
    from django.db import connection

    with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=1)) as database:
        try:
            database.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError:
            return True
    return False


def share_one_queue(workers: list[Site]) -> None:
    """With no mail server, each worker leaves what it sends in its own home."""
    from venues.models import Mail
    from venues.sign_in_mail import request_link

    addresses = [f"r{number}@example.org" for number in range(MAILS)]
    for address in addresses:
        request_link(address)
        time.sleep(0.05)
    wait_for(lambda: Mail.objects.filter(venue=None, state=Mail.State.SENT).count() == MAILS, PATIENCE)
    mails = ["".join(map(Path.read_text, worker.home.glob("mail/*"))) for worker in workers]
    sent = [re.findall(r"^To: (\S+)", text, re.MULTILINE) for text in mails]
    report(
        f"Two workers in separate homes sent {len(sent[0])} and {len(sent[1])} of {MAILS} mails, each once",
        sorted(sent[0] + sent[1]) == sorted(addresses),
    )


def audit_grades(tally: Tally) -> None:
    from crowd.models import Task
    from grading.models import Grade

    acknowledged = {int(path.split("/")[-2]) for _, path in tally.acknowledged}
    graded = set(Task.objects.filter(grade__isnull=False).values_list("pk", flat=True))
    print(f"       Requests that failed and were sent again: {dict(Counter(tally.failures))}")
    report(
        f"{len(acknowledged - graded)} of {len(acknowledged)} acknowledged grades lost",
        acknowledged <= graded,
    )
    report(f"{Grade.objects.count()} grades for {len(graded)} tasks", Grade.objects.count() == len(graded))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgresql", action="store_true")
    with ExitStack() as stack:
        server = stack.enter_context(postgres()) if parser.parse_args().postgresql else None
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        web = Site(folder / "web", server.url if server else "")
        os.environ.update(web.env)
        django.setup()
        web.run(*import_command(write_venue(folder / "graded", GRADED_PAPERS)))
        link = open_link_batch(web, "--all")
        stack.enter_context(web.running("serve", "--no-practice", *(["--no-worker"] if server else [])))
        workers = [web.another_machine(), web.another_machine()] if server else [web]
        if server:
            for worker in workers:
                stack.enter_context(worker.running("worker"))

        graders = [LinkGrader(web.port, link, f"grader{number}") for number in range(GRADERS)]
        with working(graders) as flat_out:
            for _ in range(3):
                await_more_grades(flat_out)
                kill([web], "peerlens.webserver")
            await_more_grades(flat_out)
            if server:
                server.crash()
                server.start()
                await_more_grades(flat_out)
        audit_grades(flat_out)

        files = write_venue(folder / "imported", IMPORTED_PAPERS, seed=1)
        with working(graders, pause=1) as beside_jobs:
            interrupt_jobs(workers, files, server)
            await_more_grades(beside_jobs)
        audit_grades(beside_jobs)
        if server:
            share_one_queue(workers)
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    main()
