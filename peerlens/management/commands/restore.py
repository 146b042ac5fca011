from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from jobs.commands import PeerlensCommand
from peerlens.operations.backup import summary
from peerlens.operations.restore import restore


class Command(PeerlensCommand):
    help = "Fill an empty site from a backup, on SQLite or PostgreSQL."

    def prepare_database(self) -> None:
        """The backup says which tables to create."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def handle(self, **options: Any) -> None:
        with self.progress() as progress:
            manifest = restore(options["file"], progress)
        self.say(f"Restored the site as it was at {manifest['made_at']} ({summary(manifest)}).")
