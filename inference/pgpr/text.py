"""What is read from a review's text without an encoder: its sentences and a few counts."""

import re

from inference.sentences import split_sentences

MAX_SENTENCES = 128
MAX_SENTENCE_CHARS = 1000

_CITATION = re.compile(r"\[\d{1,3}(?:[,–-] ?\d{1,3}){0,9}\]|\bet al\b|[( ](?:19|20)\d\d[a-c]?\)|\barxiv\b")
_POINTER = re.compile(
    r"\b(?:eq|eqn|equation|sec|section|fig|figure|tab|table|theorem|thm|lemma|algorithm|appendix|page|line)"
    r"s?\b"
)


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Where each sentence starts and ends. A very long review keeps its opening and its conclusion."""
    spans = split_sentences(text)
    if len(spans) > MAX_SENTENCES:
        spans = spans[: MAX_SENTENCES // 2] + spans[-MAX_SENTENCES // 2 :]
    return [(start, min(end, start + MAX_SENTENCE_CHARS)) for start, end in spans]


def counts(text: str) -> tuple[int, int, int, int]:
    """Characters, citations, pointers to parts of the paper, and questions.

    Length is in characters because not every script puts spaces between words.
    """
    lower = text.lower()
    return len(text.strip()), len(_CITATION.findall(lower)), len(_POINTER.findall(lower)), text.count("?")
