import json
import re
import sys
from argparse import ArgumentParser
from pathlib import Path
from textwrap import fill
from typing import Any

from desk.advice.drafts import DraftAdvice, check_draft
from jobs.commands import PeerlensCommand
from jobs.errors import UserError
from venues.parsers import limits
from venues.parsers.choices import Choices, Remembered
from venues.parsers.containers.sources import Source
from venues.parsers.containers.text import as_text
from venues.parsers.scales import PRESETS, read_score, scale_with_cut, score_ladder, split_levels, with_preset
from venues.scale import Scale

DEFAULT_PRESET = "openreview"
MAX_BYTES = 4 * limits.MAX_FIELD


class Command(PeerlensCommand):
    help = "Check a draft of a review on your own computer. It needs no venue, and keeps and sends nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        # Or `--levels -2,-1,1,2` would be taken for an option.
        parser._negative_number_matcher = re.compile(r"-\d")
        parser.add_argument("file", metavar="FILE", nargs="?", default="-", help="default: standard input")
        parser.add_argument("--score", metavar="S", default="", help="the score that you mean to give")
        parser.add_argument("--format", choices=["text", "json"], default="text")
        parser.add_argument("--encoding", metavar="NAME", default="", help="if the file's is not recognised")
        scale = parser.add_argument_group("the scale, by default 1 to 10 with 6 as the accepting score")
        scale.add_argument("--preset", choices=PRESETS, default="", metavar="NAME", help=", ".join(PRESETS))
        scale.add_argument("--levels", metavar="WORST,...,BEST", type=split_levels, default=[])
        scale.add_argument("--accept-from", metavar="SCORE", default="")
        scale.add_argument("--borderline", metavar="SCORE", default="")

    def prepare_database(self) -> None:
        """There is none."""

    def handle(self, **options: Any) -> None:
        score, scale = _score_and_scale(options)
        advice = check_draft(self._read(options["file"], options["encoding"]), score, scale)
        if options["format"] == "json":
            findings = [vars(remark) | {"advice": remark.advice} for remark in advice.findings]
            self.say(json.dumps({"findings": findings, "not_read": advice.not_read}, indent=2))
        elif advice.not_read:
            self.say(f"The draft was not checked. {advice.not_read}")
        else:
            self._report(advice, scale)

    def _read(self, file: str, encoding: str) -> str:
        if file == "-":
            source = Source.from_bytes("standard input", sys.stdin.buffer.read(MAX_BYTES + 1))
        else:
            source = Source.from_path(Path(file))
        if source.size > MAX_BYTES:
            raise UserError(f"{source.name}: is too large to be a review. The limit is {MAX_BYTES:,} bytes.")
        if not source.head(MAX_BYTES).strip():
            return ""
        notes: list[str] = []
        with as_text(source, notes, encoding).open() as text:
            draft = text.read()
        for note in notes:
            self.warn(note)
        return draft

    def _report(self, advice: DraftAdvice, scale: Scale) -> None:
        for remark in advice.findings:
            evidence = f"“{' '.join(remark.quote.split())}”" if remark.quote else remark.reason
            self.say(f"{remark.heading} ({remark.kind})")
            for paragraph in (evidence, remark.advice):
                printable = "".join(filter(str.isprintable, paragraph))
                self.say(fill(printable, 100, initial_indent="  ", subsequent_indent="  "))
            self.say()
        if not advice.findings:
            self.say("Nothing stands out.")
        self.say(f"Sentences: {', '.join(f'{share.role} {share.sentences}' for share in advice.roles)}.")
        self.say(f"The text reads like a {' to '.join(advice.reads_like)}. {scale.describe()}")
        self.say("A model made these remarks. It has not read the paper, and it can be wrong.")


def _score_and_scale(options: dict[str, Any]) -> tuple[float | None, Scale]:
    named = {name: options[name] for name in ("preset", "levels", "accept_from", "borderline")}
    named["preset"] = named["preset"] or ("" if named["levels"] else DEFAULT_PRESET)
    chosen = with_preset(Choices(**named), Remembered())
    given = read_score(options["score"], "--score")
    ladder = score_ladder({given: "--score"} if given else {}, chosen.levels, [], "")
    level = given and ladder.find(given)
    return level.value if level else None, scale_with_cut(ladder, chosen.accept_from, chosen.borderline)
