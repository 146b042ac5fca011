"""What is read from a review's text without an encoder: its sentences and a few counts."""

import re

import sentencex

MAX_SENTENCES = 128
MAX_SENTENCE_CHARS = 1000

# The splitter takes the full stop of these for the end of a sentence.
_ABBREVIATION = re.compile(r"\b(?:eqn?s?|figs?|secs?|tab|thm|alg|app|refs?|al|cf|vs|e\.g|i\.e)\.$", re.I)
_LETTER = re.compile(r"[^\W\d_]")
_CITATION = re.compile(r"\[\d{1,3}(?:[,–-] ?\d{1,3}){0,9}\]|\bet al\b|[( ](?:19|20)\d\d[a-c]?\)|\barxiv\b")
_POINTER = re.compile(
    r"\b(?:eq|eqn|equation|sec|section|fig|figure|tab|table|theorem|thm|lemma|algorithm|appendix|page|line)"
    r"s?\b"
)


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Where each sentence starts and ends. A very long review keeps its opening and its conclusion."""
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
    if len(spans) > MAX_SENTENCES:
        spans = spans[: MAX_SENTENCES // 2] + spans[-MAX_SENTENCES // 2 :]
    return [(start, min(end, start + MAX_SENTENCE_CHARS)) for start, end in spans]


def counts(text: str) -> tuple[int, int, int, int]:
    """Characters, citations, pointers to parts of the paper, and questions.

    Length is in characters because not every script puts spaces between words.
    """
    lower = text.lower()
    return len(text.strip()), len(_CITATION.findall(lower)), len(_POINTER.findall(lower)), text.count("?")
