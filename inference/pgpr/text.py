"""What is read from a review's text without an encoder: its sentences and a few counts."""

import re

from inference.sentences import split_sentences

MAX_SENTENCES = 128
MAX_SENTENCE_CHARS = 1000

# Each starts with a fixed string and looks back from there, which is far faster than one pattern for all.
_CITATIONS = [
    re.compile(r"\[\d{1,3}(?:[,–-] ?\d{1,3}){0,9}\]"),
    re.compile(r"et al\b(?<!\wet al)"),
    re.compile(r"\)(?:(?<=[( ](?:19|20)\d\d\))|(?<=[( ](?:19|20)\d\d[a-c]\)))"),
    re.compile(r"arxiv\b(?<!\warxiv)"),
]
_PARTS = "eq eqn equation sec section fig figure tab table theorem thm lemma algorithm appendix page line"
_POINTERS = frozenset(f"{part}{plural}".encode() for part in _PARTS.split() for plural in ("", "s"))
_ONLY_WORDS = re.sub(rb"\W", b" ", bytes(range(256)))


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
    citations = sum(len(pattern.findall(lower)) for pattern in _CITATIONS)
    words = lower.encode("ascii", "replace").translate(_ONLY_WORDS).split()
    return len(text.strip()), citations, len([*filter(_POINTERS.__contains__, words)]), text.count("?")
