import re
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any

from jobs.commands import PeerlensCommand
from jobs.errors import UserError
from venues.access import Viewer
from venues.imports.report import report
from venues.imports.service import preview_import, run_import
from venues.models import Venue
from venues.parsers.choices import Choices
from venues.parsers.containers.sources import Source
from venues.parsers.decisions import MEANINGS
from venues.parsers.headers import PURPOSES
from venues.parsers.scales import PRESETS, split_levels
from venues.services import check_slug


class Command(PeerlensCommand):
    help = "Import a conference's exports or plain tables, creating the venue if it is new."

    def add_arguments(self, parser: ArgumentParser) -> None:
        # Or `--levels -2,-1,1,2` would be taken for an option.
        parser._negative_number_matcher = re.compile(r"-\d")
        parser.add_argument("venue", metavar="VENUE")
        parser.add_argument("files", metavar="FILE", nargs="+", type=Path)
        cut = parser.add_mutually_exclusive_group()
        cut.add_argument(
            "--accept-from", metavar="SCORE", default="", help="the lowest score that recommends acceptance"
        )
        cut.add_argument("--borderline", metavar="SCORE", default="", help="the level that sits on the cut")
        parser.add_argument(
            "--levels", metavar="WORST,...,BEST", type=split_levels, default=[], help="the whole scale"
        )
        parser.add_argument(
            "--preset",
            choices=PRESETS,
            default="",
            metavar="NAME",
            help=f"a well-known scale and its cut: {', '.join(PRESETS)}",
        )
        repeated: dict[str, Any] = {"action": "append", "default": []}
        parser.add_argument("--score", metavar="FIELD", help="the field with the overall score", **repeated)
        parser.add_argument(
            "--confidence", metavar="FIELD", help="the field with the confidence, or none", **repeated
        )
        parser.add_argument(
            "--text", metavar="FIELD", help="a field that graders may see; repeat it for each", **repeated
        )
        parser.add_argument(
            "--decision",
            metavar="LABEL=MEANING",
            type=_meaning,
            help=f"what a decision means: {', '.join(MEANINGS)}",
            **repeated,
        )
        parser.add_argument(
            "--column",
            dest="columns",
            metavar="PURPOSE=COLUMN",
            help=f"a column that has another name; the purposes are {', '.join(PURPOSES)}",
            **repeated,
        )
        parser.add_argument("--encoding", default="", help="the text files' encoding, such as cp1254")
        parser.add_argument(
            "--keep-missing", action="store_true", help="keep the reviews that these files lack"
        )
        parser.add_argument("--simulated", action="store_true", help="label the venue as simulated")
        parser.add_argument(
            "--dry-run", action="store_true", help="show what would be imported, and store nothing"
        )

    def handle(self, **options: Any) -> None:
        slug = options["venue"]
        check_slug(slug)
        venue = Venue.objects.filter(slug=slug).first() or Venue(
            slug=slug, name=slug, simulated=options["simulated"]
        )
        as_given = (
            "score",
            "confidence",
            "text",
            "levels",
            "preset",
            "accept_from",
            "borderline",
            "keep_missing",
            "columns",
            "encoding",
        )
        choices = Choices(decisions=dict(options["decision"]), **{name: options[name] for name in as_given})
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


def _meaning(text: str) -> tuple[str, str]:
    label, _, meaning = text.rpartition("=")
    if not label or meaning not in MEANINGS:
        raise ArgumentTypeError(f"write LABEL=MEANING, with one of {', '.join(MEANINGS)}")
    return label, meaning
