"""A review in the pieces that the reader labels: sentences, list items and headings."""

import re
from collections.abc import Iterator

from inference.sentences import split_sentences

MAX_CHARS = 600
WRAPPED_LINE_CHARS = 55  # A shorter line was ended by its writer, not by a mail program.

_ITEM = r"(?:[-+*•–#|>]|\(?(?:\d{1,2}|[a-z]|[ivx]{2,4})[.)]\s|\[\w{1,3}\])"
_STARTS_ITEM = re.compile(_ITEM)
_ITEM_NUMBER = re.compile(r"(?:(?<=[.:?!] )|(?<=\n))(?<![A-Z][a-z]\. )(?<![A-Z][a-z]{2}\. )\d{1,2}\.\s+$")
_LETTER = re.compile(r"[^\W\d_]")
_ABBREVIATIONS = (
    "etc fig figs sec sect secs eqn eqns eqs tab thm alg app ref refs resp def prop lem vol proc conf approx "
    "incl esp wrt prof chap"
)
_NOT_AN_END = "".join(rf"(?<!\b{word}\.)" for word in _ABBREVIATIONS.split())
# The splitter keeps whole what lies between quotes or brackets, and what a small letter follows.
_BREAK = re.compile(
    rf"(?P<line>\n)\s*|(?<=[a-z]{{3}}[.?!]){_NOT_AN_END} +(?![,;)]|\(\d{{4}})"
    r"|(?<=[.?!][\"”)]) +(?=(?-i:[A-Z]))|(?<=:) +(?=[-+*•] )",
    re.I,
)


def segment(text: str) -> list[tuple[int, int]]:
    """Where each piece starts and ends. None is longer than `MAX_CHARS`, and each holds a letter."""
    spans = []
    for sentence in _with_their_numbers(text, split_sentences(text)):
        for part in _parts(text, *sentence):
            for start, end in _capped(text, *part):
                piece = text[start:end]
                if _LETTER.search(piece):
                    start += len(piece) - len(piece.lstrip())
                    spans.append((start, start + len(piece.strip())))
    return spans


def _with_their_numbers(text: str, sentences: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The splitter leaves the "2." of a list at the end of the item before, or drops it."""
    moved: list[tuple[int, int]] = []
    for start, end in sentences:
        if moved and (number := _ITEM_NUMBER.search(text, max(start - 12, moved[-1][0]), start)):
            moved[-1] = moved[-1][0], min(moved[-1][1], number.start())
            start = number.start()
        moved.append((start, end))
    return moved


def _parts(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for found in _BREAK.finditer(text, start, end):
        if not (found["line"] and _is_wrap(text, found)):
            yield start, found.start()
            start = found.end()
    yield start, end


def _is_wrap(text: str, gap: re.Match[str]) -> bool:
    """Whether a line break falls in the middle of a sentence."""
    line = text[max(gap.start() - WRAPPED_LINE_CHARS, 0) : gap.start()].rpartition("\n")[2]
    following = text[gap.end() : gap.end() + 8]
    if gap[0].count("\n") > 1 or line.rstrip().endswith(tuple(".?!:")) or _STARTS_ITEM.match(following):
        return False
    return len(line) >= WRAPPED_LINE_CHARS or following[:1].islower()


def _capped(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    while end - start > MAX_CHARS:
        space = text.rfind(" ", start + MAX_CHARS // 2, start + MAX_CHARS)
        cut = space if space > 0 else start + MAX_CHARS
        yield start, cut
        start = cut
    yield start, end
