import sys
from argparse import ArgumentParser
from typing import Any

from jobs.commands import PeerlensCommand
from peerlens.operations.doctor import Level, examine


class Command(PeerlensCommand):
    help = "Say what is misconfigured. The status is 1 if there is a problem."

    def prepare_database(self) -> None:
        """A database that cannot be opened is one of the findings."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--connect", action="store_true", help="try the public address and the mail server"
        )

    def handle(self, **options: Any) -> None:
        style = self.style
        colours = {Level.OK: style.SUCCESS, Level.WARNING: style.WARNING, Level.PROBLEM: style.ERROR}
        levels = set()
        for topic, (level, text) in examine(connect=options["connect"]):
            self.say(f"{colours[level](f'{level:<8}')} {topic:<9} {text}")
            levels.add(level)
        if Level.PROBLEM in levels:
            sys.exit(1)
