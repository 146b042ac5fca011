from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from jobs.commands import PeerlensCommand
from peerlens.archive.writing import write_archive
from venues import audit
from venues.access import Viewer
from venues.files import private_file
from venues.services import get_venue


class Command(PeerlensCommand):
    help = "Write a whole venue to one file, which `import-archive` reads."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("venue", metavar="VENUE")
        parser.add_argument("file", metavar="FILE", nargs="?", help="default: VENUE.peerlens.zip")

    def handle(self, **options: Any) -> None:
        venue = get_venue(options["venue"])
        path = Path(options["file"] or f"{venue.slug}.peerlens.zip")
        with private_file(path) as file, self.progress() as progress:
            rows = write_archive(venue, file, progress)
        audit.record(Viewer.operator(venue), audit.Action.EXPORTED, "Archived the whole venue")
        self.say(f"Wrote {rows:,} rows to {path}. It names every reviewer, so keep it private.")
