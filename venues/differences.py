"""The difference between two texts, word by word."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import takewhile
from operator import eq
from typing import Literal, NamedTuple

# With the space that follows. Chinese and Japanese are written without spaces.
WORD = re.compile(r"[\u3000-\u9fff]\s*|[^\s\u3000-\u9fff]+\s*|\s+")
# Comparing takes up to the product of the two lengths. Past this, the whole stretch counts as replaced.
MOST_PAIRS = 4_000_000
# So few equal words between two changes are chance, and would cut a rewritten sentence into shreds.
CHANCE_WORDS = 2


class Piece(NamedTuple):
    kind: Literal["same", "removed", "added", "gap"]
    text: str


def difference(old: str, new: str, context: int | None = None) -> list[Piece]:
    """Given `context`, only that many unchanged words are kept beside each change."""
    before, after = WORD.findall(old), WORD.findall(new)
    pieces: list[Piece] = []
    at = 0
    for old_start, old_end, new_start, new_end in _changes(before, after):
        pieces += _unchanged(after[at:new_start], context if at or pieces else context and 0, context)
        pieces.append(Piece("removed", "".join(before[old_start:old_end])))
        pieces.append(Piece("added", "".join(after[new_start:new_end])))
        at = new_end
    pieces += _unchanged(after[at:], context, context and 0)
    return [piece for piece in pieces if piece.text]


def _changes(before: list[str], after: list[str]) -> list[tuple[int, int, int, int]]:
    old, new = [word.strip() for word in before], [word.strip() for word in after]
    head = _common(old, new)
    tail = _common(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    if len(old) * len(new) > MOST_PAIRS:
        return [(head, head + len(old), head, head + len(new))]
    changes: list[tuple[int, int, int, int]] = []
    for kind, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            if changes and old_start - changes[-1][1] <= CHANCE_WORDS:
                old_start, _, new_start, _ = changes.pop()
            changes.append((old_start, old_end, new_start, new_end))
    return [(a + head, b + head, c + head, d + head) for a, b, c, d in changes]


def _common(first: list[str], second: list[str]) -> int:
    return sum(1 for _ in takewhile(bool, map(eq, first, second)))


def _unchanged(words: list[str], first: int | None, last: int | None) -> Iterator[Piece]:
    if first is None or last is None or len(words) <= first + last + CHANCE_WORDS:
        yield Piece("same", "".join(words))
    else:
        yield Piece("same", "".join(words[:first]))
        yield Piece("gap", "… ")
        yield Piece("same", "".join(words[len(words) - last :]))
