"""The options that `import` shares with the commands that fetch a venue."""

import re
from argparse import ArgumentParser, ArgumentTypeError
from dataclasses import fields
from typing import Any

from venues.models import Venue
from venues.parsers.choices import Choices
from venues.parsers.decisions import MEANINGS
from venues.parsers.scales import PRESETS, split_levels
from venues.services import check_slug

REPEATED: dict[str, Any] = {"action": "append", "default": []}


def add_choices(parser: ArgumentParser) -> None:
    # Or `--levels -2,-1,1,2` would be taken for an option.
    parser._negative_number_matcher = re.compile(r"-\d")
    cut = parser.add_mutually_exclusive_group()
    cut.add_argument(
        "--accept-from", metavar="SCORE", default="", help="the lowest score that recommends acceptance"
    )
    cut.add_argument(
        "--borderline", metavar="SCORE", default="", help="a level that is neither for nor against acceptance"
    )
    parser.add_argument(
        "--levels", metavar="WORST,...,BEST", type=split_levels, default=[], help="the whole scale"
    )
    parser.add_argument(
        "--preset",
        choices=PRESETS,
        default="",
        metavar="NAME",
        help=f"a well-known scale with its accepting score: {', '.join(PRESETS)}",
    )
    parser.add_argument("--score", metavar="FIELD", help="the field with the overall score", **REPEATED)
    parser.add_argument(
        "--confidence", metavar="FIELD", help="the field with the confidence, or none", **REPEATED
    )
    parser.add_argument(
        "--text", metavar="FIELD", help="a field that graders may see; repeat it for each", **REPEATED
    )
    parser.add_argument(
        "--decision",
        metavar="LABEL=MEANING",
        type=_meaning,
        help=f"what a decision means: {', '.join(MEANINGS)}",
        **REPEATED,
    )
    parser.add_argument("--keep-missing", action="store_true", help="keep the reviews that the source lacks")
    parser.add_argument(
        "--dry-run", action="store_true", help="show what would be imported, and store nothing"
    )


def choices_of(options: dict[str, Any]) -> Choices:
    given = {field.name: options[field.name] for field in fields(Choices) if field.name in options}
    return Choices(decisions=dict(options["decision"]), **given)


def venue_or_new(slug: str, *, simulated: bool) -> Venue:
    """A new one is not saved until something is imported into it."""
    check_slug(slug)
    return Venue.objects.filter(slug=slug).first() or Venue(slug=slug, name=slug, simulated=simulated)


def _meaning(text: str) -> tuple[str, str]:
    label, _, meaning = text.rpartition("=")
    if not label or meaning not in MEANINGS:
        raise ArgumentTypeError(f"write LABEL=MEANING, with one of {', '.join(MEANINGS)}")
    return label, meaning
