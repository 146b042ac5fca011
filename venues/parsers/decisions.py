"""A first guess at what a decision's label means. The chair confirms it."""

import re

from venues.parsers.cells import is_blank, words

MEANINGS = {
    "accept": "Accepted",
    "reject": "Rejected",
    "withdrawn": "Withdrawn",
    "desk_rejected": "Desk-rejected",
    "none": "Neither accepted nor rejected",
}
UNDECIDED = re.compile(
    r"no decision|awaiting decision|undecided|pending|unspecified|under review|submitted|active|tbd"
)
# The first that matches wins. An outcome that is hedged or lies elsewhere is left to the chair.
GUESSES = [
    ("withdrawn", re.compile(r"\bwithdraw|^deleted$")),
    ("desk_rejected", re.compile(r"\bdesk ?reject")),
    (
        "none",
        re.compile(
            r"workshop|findings|\b(conditional|maybe|probabl|possibl|tentativ)|accept.*reject|reject.*accept"
        ),
    ),
    ("reject", re.compile(r"\breject|^declined?$|^not accepted$")),
    ("accept", re.compile(r"^accept|^(oral|poster|spotlight|talk)$")),
]


def is_undecided(label: str) -> bool:
    return is_blank(label) or bool(UNDECIDED.fullmatch(" ".join(words(label))))


def guess_meaning(label: str) -> str:
    text = " ".join(words(label))
    return next((meaning for meaning, pattern in GUESSES if pattern.search(text)), "none")
