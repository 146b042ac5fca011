"""What a review form's field is for, judged by its name."""

import re

from venues.parsers.cells import squash, words

SCORE_NAMES = {
    "score", "overallscore", "reviewscore", "overallmerit", "ovemer", "merit", "overallevaluation",
    "overallassessment", "overallrecommendation", "overallrating", "overall", "rating", "reviewrating",
    "recommendation", "finalrating", "finalscore", "finalrecommendation", "preliminaryrating",
}  # fmt: skip
SCORE_WORDS = {"overall", "recommendation", "rating", "score"}
# Best first: a form with both means confidence by the first.
CONFIDENCE_WORDS = ["confidence", "confident", "expertise", "revexp", "revcon"]
PRIVATE = re.compile(
    r"confidential|private|secret|hidden|internal|chair|committee|editor|organi[sz]er|meta|identit|ethic"
    r"|\b(s?pcs?|s?acs?|tpc|not|only|know|knowledge)\b"
)
# A field is known to be for the authors if it has one of these words, and otherwise only filler. Reviews
# are put together in this order, so their text does not depend on the order of a file's columns.
PUBLIC_WORDS = [
    "title", "summary", "summarize", "contributions", "strengths", "strength", "strong", "pros", "accept",
    "weaknesses", "weakness", "weak", "cons", "reject", "claims", "methods", "experimental", "evaluation",
    "review", "text", "body", "content", "report", "comments", "comment", "feedback", "justification",
    "limitations", "questions", "suggestions", "typos", "rebuttal",
]  # fmt: skip
FILLER = {
    "a", "added", "additional", "after", "analyses", "and", "author", "authors", "be", "brief", "briefly",
    "constructive", "criteria", "describe", "designs", "detailed", "evidence", "final", "for", "full",
    "general", "impact", "list", "main", "major", "minor", "of", "on", "or", "other", "overall", "paper",
    "please", "points", "provide", "reasons", "response", "reviewer", "societal", "specific", "submission",
    "the", "this", "to", "your",
}  # fmt: skip


def score_fields(names: list[str]) -> list[str]:
    """The fields that could be the overall score: the well-known names or, failing those, the likely."""
    known = [name for name in names if squash(name) in SCORE_NAMES]
    return known or [name for name in names if SCORE_WORDS & set(words(name)) and not is_confidence(name)]


def is_confidence(name: str) -> bool:
    return any(word in CONFIDENCE_WORDS for word in (*words(name), squash(name)))


def confidence_fields(names: list[str]) -> list[str]:
    """The fields that could be the reviewer's confidence, likeliest first."""
    return [name for word in CONFIDENCE_WORDS for name in names if word in (*words(name), squash(name))]


def is_private(name: str) -> bool:
    return bool(PRIVATE.search(" ".join(words(name))))


def is_public(name: str) -> bool:
    telling = set(words(name)) - FILLER
    known = squash(name) in {"reviewtext", "reviewbody"} or (telling and telling <= set(PUBLIC_WORDS))
    return bool(known) and not is_private(name)


def reading_order(name: str) -> tuple[int, str]:
    places = [PUBLIC_WORDS.index(word) for word in words(name) if word in PUBLIC_WORDS]
    return min(places, default=len(PUBLIC_WORDS)), squash(name)


def heading(name: str) -> str:
    """A field's name as it stands above its text."""
    text = " ".join(name.replace("_", " ").split()).rstrip(":.")
    return text.capitalize() if text.isupper() or text.islower() else text
