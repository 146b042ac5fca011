import shutil
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from desk.exports.catalog import EXPORTS, FORMATS, write_export
from jobs.commands import PeerlensCommand
from jobs.errors import UserError
from venues.access import Viewer
from venues.files import private_file
from venues.services import get_venue


class Command(PeerlensCommand):
    help = "Write a table of the latest results to standard output."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("venue", metavar="VENUE")
        parser.add_argument("table", choices=EXPORTS)
        parser.add_argument(
            "--format", choices=FORMATS, default="csv", help="hotcrp is for ranking, openreview for decisions"
        )
        parser.add_argument("--output", "-o", metavar="FILE", type=Path, help="write to this file instead")

    def handle(self, **options: Any) -> None:
        viewer, output = Viewer.operator(get_venue(options["venue"])), options["output"]
        if options["format"] == "xlsx" and not output and self.stdout.isatty():
            raise UserError("A workbook cannot be shown in a terminal. Add --output FILE.")
        with tempfile.TemporaryFile() as whole:
            for warning in write_export(viewer, options["table"], options["format"], whole):
                self.warn(warning)
            whole.seek(0)
            if output:
                with private_file(Path(output)) as file:
                    shutil.copyfileobj(whole, file)
            elif "stdout" in options:  # a caller's own text stream
                self.stdout.write(whole.read().decode(), ending="")
            else:
                shutil.copyfileobj(whole, sys.stdout.buffer)
