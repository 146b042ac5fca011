"""The one sentence splitter."""

import re

import sentencex

# The splitter takes the full stop of these for the end of a sentence.
_ABBREVIATION = re.compile(r"\b(?:eqn?s?|figs?|secs?|tab|thm|alg|app|refs?|al|cf|vs|e\.g|i\.e)\.$", re.I)
_LETTER = re.compile(r"[^\W\d_]")


def split_sentences(text: str) -> list[tuple[int, int]]:
    """Where each sentence starts and ends."""
    spans: list[tuple[int, int]] = []
    position = 0
    for piece in sentencex.segment("en", text):
        sentence = piece.strip()
        start = text.find(sentence, position)
        if start < 0 or not _LETTER.search(sentence):
            continue
        position = start + len(sentence)
        if spans and _ABBREVIATION.search(text[max(spans[-1][1] - 8, 0) : spans[-1][1]]):
            start = spans.pop()[0]
        spans.append((start, position))
    return spans
