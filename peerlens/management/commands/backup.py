from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from jobs.commands import PeerlensCommand
from jobs.errors import UserError
from peerlens.operations.backup import back_up, summary


class Command(PeerlensCommand):
    help = "Save the whole site as one file. People can keep working meanwhile."

    def prepare_database(self) -> None:
        """A backup made before an upgrade must find the database as the older release left it."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument("--overwrite", action="store_true", help="replace FILE once the backup is whole")

    def handle(self, **options: Any) -> None:
        path = options["file"]
        if path.exists() and not path.is_file():
            raise UserError(f"{path} is not a regular file. Give a file's name, such as site.zip.")
        if path.exists() and not options["overwrite"]:
            raise UserError(f"{path} exists. Choose another name, or add --overwrite.")
        with self.progress() as progress:
            manifest = back_up(path, progress)
        self.say(f"Saved {path} ({summary(manifest)}). It is as confidential as the site itself.")
