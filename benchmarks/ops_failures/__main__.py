import argparse
import os
import secrets
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import django

from benchmarks import ops_failures
from benchmarks.ops_graders import LinkGrader, working
from benchmarks.ops_venue import import_command, open_link_batch, postgres, write_venue
from tests.support.site import Site, free_port

PARTS = ["web", "fits", "reading", "syncing", "outbox"]
# Enough that the reading and the encoding are each stored in three pieces or more.
PAPERS = 300
GRADERS, GRADERS_BESIDE_JOBS = 8, 3


def main() -> None:
    parser = argparse.ArgumentParser(description=ops_failures.__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"default: {' '.join(PARTS)}")
    parser.add_argument("--postgresql", action="store_true")
    options = parser.parse_args()
    parts = options.parts or PARTS
    if unknown := set(parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")

    with ExitStack() as stack:
        server = stack.enter_context(postgres()) if options.postgresql else None
        folder, mail_port = Path(stack.enter_context(tempfile.TemporaryDirectory())), free_port()
        os.environ["EMAIL_URL"] = f"smtp://127.0.0.1:{mail_port}"
        os.environ["PEERLENS_TOKEN_KEY"] = secrets.token_urlsafe()  # the homes must share it
        web = Site(folder / "web", server.url if server else "")
        os.environ.update(web.env)
        django.setup()
        from benchmarks.ops_failures import fits, grades, outbox, reading, syncing
        from benchmarks.ops_failures.trial import Trial

        files = write_venue(folder / "graded", PAPERS)
        web.run(*import_command(files), "--refresh")
        link = open_link_batch(web, "--all")
        stack.enter_context(web.running("serve", "--no-practice", *(["--no-worker"] if server else [])))
        workers = [web.another_machine(), web.another_machine()] if server else [web]
        for worker in workers if server else ():
            stack.enter_context(worker.running("worker"))
        trial = Trial(web, workers, server)

        graders = [LinkGrader(web.port, link, f"grader{number}") for number in range(GRADERS)]
        if "web" in parts:
            with working(graders) as flat_out:
                grades.interrupt_grading(trial, flat_out)
            grades.audit(trial, flat_out)
        with working(graders[:GRADERS_BESIDE_JOBS], pause=1) as beside_jobs:
            if "fits" in parts:
                fits.interrupt_fits(trial, folder / "large")
            if "reading" in parts:
                reading.interrupt_reading(trial, files)
            if "syncing" in parts:
                syncing.interrupt_syncs(trial)
            if "outbox" in parts:
                outbox.interrupt_sending(trial, mail_port)
            grades.await_more(beside_jobs, GRADERS)
        grades.audit(trial, beside_jobs)
        trial.audit_jobs()
    sys.exit(not all(trial.verdicts))


if __name__ == "__main__":
    main()
