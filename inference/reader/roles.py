"""A sentence's role, given its own words, its neighbours, its heading and its place in the review."""

import re
from collections.abc import Sequence

import numpy as np

from inference.reader.results import ROLES

_HEADINGS = {
    "summary": r"summary|overview|description|contributions?",
    "praise": r"strengths?|strong (?:points|aspects)|pros?|positives?|advantages|merits|reasons to accept",
    "criticism": r"weakness(?:es)?|weak (?:points|aspects)|cons?|negatives?|concerns|issues|limitations"
    r"|criticisms?|reasons to reject",
    "request": r"questions?|suggestions?|typos?|minor|nits?|requested changes",
    "other": r"references?|bibliography",
    "mixed": r"comments|review|remarks|evaluation|quality|clarity|originality|significance"
    r"|overall|conclusion",
}
_HEADING = re.compile(
    r"[\W\d]{0,8}(?:\w+ ){0,2}?(?:"
    + "|".join(f"(?P<{name}>{words})" for name, words in _HEADINGS.items())
    + r")(?: \w+){0,4}[ *]{0,3}(?::|\W*$)",
    re.I,
)
_SECTIONS = list(_HEADINGS)
HEADING_CHARS = 60


def context_features(sentences: Sequence[str], chances: np.ndarray) -> np.ndarray:
    """`chances` holds each sentence's roles as the screen sees them, from its words alone."""
    count = len(sentences)
    edged = np.pad(chances, ((2, 2), (0, 0)))
    before = np.cumsum(chances, axis=0) - chances
    after = chances.sum(axis=0) - before - chances
    position = np.arange(count)[:, None]
    sections = np.zeros((count, len(_SECTIONS)), np.float32)
    section, since = None, 0
    for index, sentence in enumerate(sentences):
        if heading := _HEADING.match(sentence[:HEADING_CHARS]):
            both = heading.lastgroup == "praise" and "weak" in heading[0].lower()
            section, since = _SECTIONS.index("mixed" if both else str(heading.lastgroup)), index
        is_bare_heading = heading and heading.end() == len(sentence)
        if section is not None and not is_bare_heading:
            sections[index, section] = 0.93 ** (index - since)
    return np.hstack(
        [
            np.log(chances + 1e-3),
            edged[1:-3],
            edged[3:-1],
            edged[:-4] + edged[4:],
            before / (position + 1),
            after / (count - position),
            sections,
            position / count,
            position == 0,
            position == count - 1,
            np.log1p(position),
            np.log1p(
                before[:, [ROLES.index("criticism"), ROLES.index("request")]].sum(axis=1, keepdims=True)
            ),
        ]
    ).astype(np.float32)
