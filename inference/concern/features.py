"""What a venue's standards can be about: a review's form, the roles of its sentences, and its words.

The score is not among them, so no venue can teach that dissent is poor.
"""

import re
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from inference.reader.results import ROLES, Column, Reading
from inference.reader.terms import BUCKETS, count_terms, term_matrix

_MARKS: dict[str, Sequence[str]] = {
    "questions": "?",
    "exclamation marks": "!",
    "colons": ":",
    "semicolons": ";",
    "parentheses": "(",
    "square brackets": "[",
    "quotation marks": '"“',
    "formulas": "$\\=",
    "digits": "0123456789",
    "percentages": "%",
    "asterisks": "*",
    "dashes": (" - ", " – ", "—"),
}
_LINES = {
    "bullet points": re.compile(r"[-*•+–]"),
    "numbered points": re.compile(r"\(?(?:\d{1,2}|[a-z]|[ivx]{1,4})[.)](?!\d)"),
    "headings": re.compile(r"#|\*\*|[A-Z][\w /&]{1,30}:|[A-Z][\w /&]{1,30}$"),
}
_LIST_ITEM = re.compile(r"[\s(]\d\d?(?:\)|\. [A-Z])")
# As a chair would name them, to follow "more" or "fewer". Saved models rely on their number and order.
COUNTS = (
    *_MARKS,
    *_LINES,
    "list items",
    "numbers in a list",
    "links",
    "words in capitals",
    "lines",
    "paragraphs",
    "words",
    "words in the longest paragraph",
    "words in a sentence",
    "sentences",
    *(f"{role} sentences" for role in ROLES),
    "summary sentences at the start",
    "references to parts of the paper",
    "citations",
)
# A standard is often "at least one" or "at least a few", so each count is also cut into steps.
STEPS = (1, 2, 3, 5)
N_FORM = len(COUNTS) * (len(STEPS) + 1)
# These change with the way that a system exports line breaks, so another edition may not have them.
_LAYOUT = {"lines", "paragraphs", "words in the longest paragraph"}
IS_LAYOUT = np.tile([name in _LAYOUT for name in COUNTS], len(STEPS) + 1)
N_FEATURES = N_FORM + 2 * BUCKETS


def feature_matrix(texts: Sequence[str], readings: Sequence[Reading]) -> sparse.csr_matrix:
    """A row a review: N_FORM columns from COUNTS, then a one for each word and pair of words in it."""
    counts = np.array([_counts(*each) for each in zip(texts, readings, strict=True)], np.float32)
    form = np.hstack([np.log1p(counts), *(counts >= step for step in STEPS)])
    return sparse.hstack([form, term_matrix(readings) > 0], format="csr", dtype=np.float32)


def passage_matrix(passages: Sequence[str]) -> sparse.csr_matrix:
    """The same columns for quoted passages, which have words but no form."""
    if not passages:
        return sparse.csr_matrix((0, N_FEATURES), dtype=np.float32)
    terms = term_matrix(list(count_terms(passages))) > 0  # type: ignore[arg-type]
    return sparse.hstack([sparse.csr_matrix((len(passages), N_FORM)), terms], format="csr", dtype=np.float32)


def _counts(text: str, reading: Reading) -> list[float]:
    lines, words = [line.strip() for line in text.strip().splitlines()], text.split()
    filled = list(filter(None, lines))
    paragraphs = re.split(r"\n\s*\n", text.strip())
    starts = {name: sum(bool(start.match(line)) for line in filled) for name, start in _LINES.items()}
    sentences = len(reading.roles)
    return [
        *(sum(map(text.count, marks)) for marks in _MARKS.values()),
        *starts.values(),
        starts["bullet points"] + starts["numbered points"],
        len(_LIST_ITEM.findall(text)),
        text.count("http"),
        sum(map(str.isupper, words)),
        len(filled),
        len(paragraphs),
        len(words) / 100,  # In units that suit STEPS.
        max(paragraph.count(" ") for paragraph in paragraphs) / 100,
        len(words) / max(sentences, 1) / 10,
        sentences,
        *np.bincount(reading.roles, minlength=len(ROLES)),
        reading.roles[:3].tolist().count(ROLES.index("summary")),
        *reading.evidence[:, [Column.POINTERS, Column.CITATIONS]].sum(axis=0),
    ]
