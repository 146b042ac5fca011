"""Cuts a text into the pieces that a page colours: by role, and by the passages that flags quote."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from inference.reader.results import ROLES
from inference.reading.sentences import Sentence


@dataclass(frozen=True)
class Piece:
    text: str
    role: str  # empty between sentences
    mark: str  # what was found there, if anything


def mark_text(body: str, sentences: Sequence[Sentence], quotes: Iterable[tuple[str, str]]) -> list[Piece]:
    """`quotes` are passages, each with what to call it. The pieces add up to the text."""
    marks = [
        (at, at + len(quote), label) for quote, label in quotes if quote and (at := body.find(quote)) >= 0
    ]
    edges = {0, len(body), *(edge for start, end, _ in [*sentences, *marks] for edge in (start, end))}
    remaining, pieces = list(reversed(sentences)), []
    for start, end in pairwise(sorted(edges)):
        while remaining and remaining[-1].end <= start:
            remaining.pop()
        role = remaining[-1].role if remaining and remaining[-1].start <= start else ""
        labels = dict.fromkeys(label for first, last, label in marks if first <= start < last)
        pieces.append(Piece(body[start:end], role, ", ".join(labels)))
    return pieces


@dataclass(frozen=True)
class RoleShare:
    role: str
    sentences: int
    start: float  # in percent of the text
    width: float


def role_shares(sentences: Sequence[Sentence]) -> list[RoleShare]:
    lengths: Counter[str] = Counter()
    for start, end, role in sentences:
        lengths[role] += end - start
    counts, shares, position = Counter(sentence.role for sentence in sentences), [], 0.0
    for role in ROLES if lengths.total() else ():
        width = 100 * lengths[role] / lengths.total()
        shares.append(RoleShare(role, counts[role], round(position, 2), round(width, 2)))
        position += width
    return shares
