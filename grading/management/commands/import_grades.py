from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from grading.imports.reader import PURPOSES
from grading.imports.service import import_grades
from jobs.commands import PeerlensCommand
from venues.access import Viewer
from venues.parsers.containers.sources import Source
from venues.parsers.headers import Reading, parse_columns
from venues.services import get_venue


class Command(PeerlensCommand):
    help = "Import grades of a venue's reviews from a table."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("venue", metavar="VENUE")
        parser.add_argument(
            "files", metavar="FILE", nargs="+", help="grader_id, review_id, then grade or the eight criteria"
        )
        parser.add_argument(
            "--column",
            metavar="PURPOSE=COLUMN",
            action="append",
            default=[],
            help=f"a column that has another name; the purposes are {', '.join(PURPOSES)}",
        )
        parser.add_argument("--encoding", default="", help="the text files' encoding, such as cp1254")
        parser.add_argument(
            "--dry-run", action="store_true", help="show what would be imported, and store nothing"
        )

    def handle(self, **options: Any) -> None:
        viewer = Viewer.operator(get_venue(options["venue"]))
        sources = [Source.from_path(Path(path)) for path in options["files"]]
        reading = Reading(options["encoding"], parse_columns(options["column"], PURPOSES))
        with self.progress() as progress:
            done = import_grades(viewer, sources, progress, dry_run=options["dry_run"], reading=reading)
        self.say(str(done))
        if options["dry_run"]:
            self.say("This was a dry run: nothing was stored.")
