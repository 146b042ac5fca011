"""Whether a form's ethics fields raise a concern, and whether a rating of a review is a poor one."""

import re
from collections.abc import Mapping

from venues.parsers.cells import words

# Forms also ask reviewers to confirm that they will behave, and ask what expertise an ethics review needs.
NOT_A_CONCERN = re.compile(
    r"\b(code|conduct|acknowledg\w*|agree\w*|confirm\w*|expertise|statement|guidelines?)\b"
)
ASKS_FOR_A_FLAG = re.compile(r"\b(flag\w*|needs?|needed|requires?|required)\b")
# "No" alone denies a concern, where "No consent was obtained" raises one.
DENIAL = re.compile(
    r"(no|none|nope|nil|na|n a|not (applicable|needed|required|any)|nothing|false|0|)"
    r"( (noted|identified|found|apparent|needed|comments?|to report|that i (can )?see))?$"
    r"|.*\b(no|not|none|don t|doesn t|didn t|cannot)\b( \w+){0,6} "
    r"(concerns?|issues?|problems?|ethic\w* review (is )?(needed|required|necessary)"
    r"|(need|require)\b.* review)\b"
)
SHORT_WORDS = 25  # a longer answer has something to say

HOTCRP_RATINGS = {
    "needswork": "needs work",
    "short": "too short",
    "vague": "too vague",
    "narrow": "too narrow",
    "disrespectful": "disrespectful",
    "wrong": "not correct",
}
POOR = re.compile(
    r"failed to meet|(below|(not|n't) meets?) expectations|\b(poor|unsatisfactory|unacceptable|inadequate)\b"
    r"|\breview quality: 0\b",
    re.IGNORECASE,
)


def is_ethics_field(name: str) -> bool:
    spelled = " ".join(words(name))
    return "ethic" in spelled and not NOT_A_CONCERN.search(spelled)


def ethics_answers(answers: Mapping[str, str]) -> dict[str, str]:
    return {name: text for name, text in answers.items() if text and is_ethics_field(name)}


def raises_concern(answers: Mapping[str, str]) -> bool:
    """Of a form's ethics fields. Where one asks outright for an ethics review, its answer decides."""
    outright = [text for name, text in answers.items() if ASKS_FOR_A_FLAG.search(" ".join(words(name)))]
    return not all(map(_says_none, outright or answers.values()))


def is_poor(rating: str) -> bool:
    return rating in HOTCRP_RATINGS or bool(POOR.search(rating))


def _says_none(answer: str) -> bool:
    said = words(answer)
    hedged = {"but", "however", "except"} & set(said)
    return len(said) <= SHORT_WORDS and not hedged and bool(DENIAL.match(" ".join(said)))
