from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from jobs.commands import PeerlensCommand
from jobs.errors import UserError
from venues.access import Viewer
from venues.imports.arguments import REPEATED, add_choices, choices_of, venue_or_new
from venues.imports.followups import finishers
from venues.imports.report import report
from venues.imports.service import preview_import, run_import
from venues.models import Venue
from venues.parsers.containers.sources import Source
from venues.parsers.headers import PURPOSES


class Command(PeerlensCommand):
    help = "Import a conference's exports or plain tables, creating the venue if it is new."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("venue", metavar="VENUE")
        parser.add_argument("files", metavar="FILE", nargs="+", type=Path)
        add_choices(parser)
        parser.add_argument(
            "--column",
            dest="columns",
            metavar="PURPOSE=COLUMN",
            help=f"a column that has another name; the purposes are {', '.join(PURPOSES)}",
            **REPEATED,
        )
        parser.add_argument("--encoding", default="", help="the text files' encoding, such as cp1254")
        parser.add_argument(
            "--refresh",
            action="store_true",
            help="read, assess and rank again now, instead of leaving that to the site's worker",
        )
        parser.add_argument("--simulated", action="store_true", help="label the venue as simulated")

    def handle(self, **options: Any) -> None:
        venue, choices = venue_or_new(options["venue"], simulated=options["simulated"]), choices_of(options)
        sources = [Source.from_path(Path(path)) for path in options["files"]]
        work = preview_import if options["dry_run"] else run_import
        with self.progress() as progress:
            preview = work(Viewer.operator(venue), sources, choices, progress)
        self.say(report(preview, with_sample=options["dry_run"]))
        if preview["problem"]:
            raise UserError(preview["problem"])
        if preview["large_removal"]:
            undo = "" if options["dry_run"] else " Importing the whole export again brings them back."
            self.warn(preview["large_removal"] + undo)
        if options["dry_run"]:
            self.say("This was a dry run: nothing was stored.")
        elif options["simulated"]:
            Venue.objects.filter(pk=venue.pk).update(simulated=True)
        if options["refresh"] and not options["dry_run"]:
            with self.progress() as progress:
                lines = [line for finish in finishers for line in finish(venue, progress)]
            for line in lines:
                self.say(line)
