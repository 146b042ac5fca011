import atexit
import os
from argparse import ArgumentParser
from typing import Any, NoReturn

from jobs.commands import PeerlensCommand
from jobs.queue import Lane
from jobs.supervisor import Supervisor, worker_commands
from jobs.worker import consume


class Command(PeerlensCommand):
    help = "Run background jobs, without serving pages."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--lane", type=Lane, choices=list(Lane), help="run this lane alone")

    def handle(self, **options: Any) -> None:
        if options["lane"]:
            consume(options["lane"])
            _exit_without_finalizing()
        with Supervisor(worker_commands()) as supervisor:
            self.say("Working (Ctrl-C stops it)")
            supervisor.keep_running()


def _exit_without_finalizing() -> NoReturn:
    """Python's own exit unwinds a job's thread wherever it is, and inside torch that aborts the process."""
    atexit._run_exitfuncs()  # these flush the log, and remove the job's temporary files
    os._exit(0)
