"""Scores as they are really written: `10: Top 5%`, `-2 (reject)`, `3,5`, `B`, `Weak accept`."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache

from venues.parsers.cells import is_blank, normalised, words

NO_ANSWER = {"no entry", "(your choice here)"}
NUMBER = r"(?P<number>[+-]?(?:\d+(?:[.,]\d+)?|[.,]\d+)(?:[eE][+-]?\d+)?)"
NUMBERED = re.compile(
    NUMBER
    + r"(?:\.|\s*/\s*\d+|\s*\((?P<bracketed>.*)\)|(?:\s*[:=)]|\.\s|\s*-(?=\s*[^\W\d])|\s(?=\s*[^\W\d]))"
    r"(?P<label>.*))?",
    re.DOTALL,
)
LABEL_FIRST = re.compile(r"(?P<label>[^\W\d][^()]*)\(" + NUMBER + r"\)")
LETTERED = re.compile(r"([A-Za-z])(?:[.:)](?:\s+(.*))?|\s+-\s+(.*)|\s*\((.*)\))?", re.DOTALL)
# What follows the number in "3 or 4", or in the date that a spreadsheet makes of "3-5".
NOT_A_LABEL = re.compile(
    r"(or|to|and)\s+[+-]?\d.*|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\b.*|[\d:]+", re.I
)
DASHES = dict.fromkeys(map(ord, "−–—‐‑"), "-")

VERDICTS = [
    "very strong reject", "strong reject", "clear reject", "reject", "weak reject", "borderline reject",
    "borderline",
    "borderline accept", "weak accept", "accept", "clear accept", "strong accept", "very strong accept",
]  # fmt: skip
SAME_WORD = {
    "strongly": "strong", "weakly": "weak", "rejection": "reject", "acceptance": "accept",
    "neutral": "borderline", "paper": "",
}  # fmt: skip

SURENESS = {"very low": 1, "low": 2, "medium": 3, "moderate": 3, "high": 4, "very high": 5, "expert": 5}


@dataclass(frozen=True, slots=True)
class Score:
    """`symbol` names the level: a number, a capital letter, or the label where there is nothing else."""

    symbol: str
    number: float | None = None
    label: str = ""


@lru_cache(maxsize=4096)
def parse_score(cell: str) -> Score | None:
    """Return None for no answer, which is not zero. Raise ValueError rather than guess."""
    # NFKC would turn "3½" into "31⁄2".
    text = normalised("NFKC", cell.replace("½", ".5")).translate(DASHES).strip().lstrip("'")
    if is_blank(text) or text.casefold() in NO_ANSWER:
        return None
    if found := NUMBERED.fullmatch(text) or LABEL_FIRST.fullmatch(text):
        number = float(found["number"].replace(",", ".")) + 0.0  # -0 is 0
        label = " ".join((found["label"] or found.groupdict().get("bracketed") or "").split())
        if not math.isfinite(number) or (found["label"] and NOT_A_LABEL.fullmatch(label)):
            raise ValueError(cell)
        return Score(format_number(number), number, label)
    if found := LETTERED.fullmatch(text):
        return Score(found[1].upper(), None, " ".join((found[2] or found[3] or found[4] or "").split()))
    if not text[0].isalpha():
        raise ValueError(cell)
    label = " ".join(text.split())
    return Score(label, None, label)


def format_number(number: float) -> str:
    return f"{number:.12g}"


def verdict_rank(label: str) -> int | None:
    """Where a usual verdict stands, lowest first, or None for any other wording."""
    head = re.split(r"[:(,.]| - ", label)[0]
    verdict = " ".join(filter(None, (SAME_WORD.get(word, word) for word in words(head))))
    return VERDICTS.index(verdict) if verdict in VERDICTS else None


def sureness_rank(label: str) -> int | None:
    return SURENESS.get(" ".join(words(label)).removesuffix(" confidence"))


def is_level(cell: str) -> bool:
    """Whether the cell looks like a level of some scale rather than like text."""
    try:
        score = parse_score(cell)
    except ValueError:
        return False
    if score is None or "\n" in cell:
        return score is None
    if score.symbol != score.label:
        return not cell.startswith("1.") or len(cell) < 60  # a numbered list starts like a level
    return verdict_rank(cell) is not None or sureness_rank(cell) is not None
