from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from jobs.commands import PeerlensCommand
from peerlens.archive.restoring import restore_archive
from venues import audit
from venues.access import Viewer


class Command(PeerlensCommand):
    help = "Make a new venue from a file that `archive` wrote."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE")
        parser.add_argument("--as", dest="slug", metavar="VENUE", default="", help="another short name")

    def handle(self, **options: Any) -> None:
        with self.progress() as progress:
            venue = restore_archive(Path(options["file"]), options["slug"], progress)
        audit.record(Viewer.operator(venue), audit.Action.CHANGED_DATA, "Restored the venue from an archive")
        self.say(
            f"Restored {venue.slug}: {venue.papers.count():,} papers, {venue.reviews.count():,} reviews."
        )
        if venue.batches.exists():
            self.say("Its batches are records only: they admit, pay and mail nobody.")
