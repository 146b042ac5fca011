"""The training data: two public sets, ICLR 2017 and 2018, and the project's own examples."""

import csv
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from inference.reader.outputs import SENTENCE_KINDS, SIGN, SIGNS
from inference.reader.results import ROLES
from inference.reader.segments import segment

DATA = Path(os.environ.get("PEERLENS_SHARED", Path(__file__).resolve().parents[3] / "shared")) / "data"
EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
YEARS = (2017, 2018)
NO_ROLE = -1

# The letters of `sentences.tsv`, as a role and the signs that are present.
LETTERS: dict[str, tuple[str, dict[str, float]]] = {
    "s": ("summary", {}),
    "p": ("praise", {}),
    "P": ("praise", {"point": 1}),
    "a": ("praise", {"accept": 1}),
    "c": ("criticism", {}),
    "C": ("criticism", {"point": 1}),
    "n": ("criticism", {"unsupported": 1}),
    "j": ("criticism", {"reject": 1}),
    "r": ("request", {}),
    "R": ("request", {"point": 1}),
    "o": ("other", {}),
    "f": ("other", {"point": 0.6}),
}
WRITTEN_AS_LETTER = {
    "heading": "o",
    "summary": "s",
    "vague_praise": "p",
    "praise": "P",
    "accept": "a",
    "vague_criticism": "c",
    "criticism": "C",
    "unsupported": "n",
    "reject": "j",
    "vague_request": "r",
    "request": "R",
}
F1000_ROLES = {
    "Recap": "summary",
    "Strength": "praise",
    "Weakness": "criticism",
    "Todo": "request",
    "Structure": "other",
    "Other": "other",
}


@dataclass(frozen=True)
class Review:
    id: str
    paper: str
    year: int
    score: float
    text: str


@dataclass(frozen=True)
class Example:
    """`signs` has one entry for each of `SIGNS`, NaN where nobody has said."""

    text: str
    role: int
    signs: np.ndarray


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        if path.suffix == ".tsv":
            return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
        return list(csv.DictReader(file))


@cache
def reviews() -> dict[str, Review]:
    return {
        row["review_id"]: Review(row["review_id"], row["paper_id"], year, float(row["score"]), row["text"])
        for year in YEARS
        for row in rows(DATA / f"iclr{year}/reviews.csv")
        if row["text"]
    }


def example(text: str, role: str | None, present: dict[str, float], unknown: tuple[str, ...] = ()) -> Example:
    signs = np.zeros(len(SIGNS), np.float32)
    for name, value in {**dict.fromkeys(unknown, np.nan), **present}.items():
        signs[SIGN[name]] = value
    return Example(text, ROLES.index(role) if role else NO_ROLE, signs)


def unlabelled(text: str, role: str | None = None) -> Example:
    """The kinds are so rare that a sentence taken at random counts as showing none."""
    return example(
        text, role, {}, tuple(name for name in SIGNS if name not in (*SENTENCE_KINDS, "unfinished"))
    )


def _with_label(text: str, label: str) -> Example:
    if label in WRITTEN_AS_LETTER:
        return example(text, *LETTERS[WRITTEN_AS_LETTER[label]])
    if label == "none":
        return example(text, None, {}, ("point", "unsupported"))
    if label in ("broken", "declines"):
        return example(text, "other", {label: 1}, ("accept", "reject", "unfinished"))
    return example(text, "criticism" if label == "tone" else None, {label: 1}, ("unsupported", "reject"))


def written() -> list[Example]:
    return [_with_label(row["sentence"], row["label"]) for row in rows(EXAMPLES / "written.tsv")]


def passages(last_round: int = 2) -> list[Example]:
    """Real sentences that were labelled because a model ranked them high. Doubtful ones teach nothing."""
    found = []
    for row in rows(EXAMPLES / "passages.tsv"):
        if int(row["round"]) > last_round:
            continue
        text = reviews()[row["review_id"]].text[int(row["start"]) : int(row["end"])]
        if row["label"] == "doubtful":
            found.append(example(text, None, {}, SIGNS))
        else:
            signs = _with_label(text, row["label"]).signs
            signs[SIGN["point"]] = np.nan
            found.append(Example(text, NO_ROLE, signs))
    return found


def labelled_reviews() -> dict[str, list[Example]]:
    """Reviews with every sentence labelled, in reading order."""
    return {
        row["review_id"]: [
            example(reviews()[row["review_id"]].text[int(start) : int(end)], *LETTERS[letter])
            for start, end, letter in re.findall(r"(\d+)-(\d+)(\w)", row["sentences"])
        ]
        for row in rows(EXAMPLES / "sentences.tsv")
    }


def f1000() -> list[Example]:
    units = rows(DATA / "labelled/f1000rd/units.csv")
    return [unlabelled(row["text"], F1000_ROLES[row["label"]]) for row in units]


def plain_praise() -> Iterator[Example]:
    """Of Peer Review Analyze's labels, only "positive in every aspect" maps cleanly to a role."""
    for row in rows(DATA / "labelled/peer_review_analyze/units.csv"):
        tags = f"{row['section']} {row['aspect']}".split()
        if row["aspect"] and all(tag.endswith("POS") for tag in tags) and len(segment(row["text"])) == 1:
            yield unlabelled(row["text"].strip(), "praise")


@cache
def sentences() -> list[str]:
    """Each distinct sentence of the two years."""
    texts = (review.text for review in reviews().values())
    return list(dict.fromkeys(text[start:end] for text in texts for start, end in segment(text)))
