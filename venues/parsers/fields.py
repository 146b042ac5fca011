"""What a review form's field is for, judged by its name."""

import re

from venues.parsers.cells import squash, words

SCORE_NAMES = {
    "score", "overallscore", "reviewscore", "overallmerit", "ovemer", "merit", "overallevaluation",
    "overallassessment", "overallrecommendation", "overallrating", "overall", "rating", "reviewrating",
    "recommendation", "finalrating", "finalscore", "finalrecommendation", "preliminaryrating",
}  # fmt: skip
SCORE_WORDS = {"overall", "recommendation", "rating", "score"}
# These leave no doubt that a field such as "Your score (1-5)" is the overall one. "Topic score" may not be.
AROUND_A_SCORE = {
    "a", "final", "for", "give", "given", "int", "is", "label", "num", "number", "numeric", "of", "paper",
    "please", "provide", "raw", "review", "reviewer", "str", "submission", "the", "this", "to", "value",
    "what", "your",
}  # fmt: skip
LETTERS_OR_DIGITS = re.compile(r"\d+|[^\W\d_]+")
# Best first: a form with both means confidence by the first.
CONFIDENCE_WORDS = ["confidence", "confident", "expertise", "revexp", "revcon"]
PRIVATE = re.compile(
    r"confidential|private|secret|hidden|internal|chair|committee|editor|admin|organi[sz]er|meta|identit|ethic"
    r"|\b(s?pcs?|s?acs?|tpc|not|never|won t|only|know|knowledge)\b"
)
# A field is known to be for the authors if it has one of these words, and otherwise only filler. Reviews
# are put together in this order, so their text does not depend on the order of a file's columns.
PUBLIC_WORDS = [
    "title", "summary", "summarize", "contributions", "strengths", "strength", "strong", "pros", "accept",
    "weaknesses", "weakness", "weak", "cons", "reject", "claims", "methods", "experimental", "evaluation",
    "review", "text", "body", "content", "report", "comments", "comment", "feedback", "justification",
    "limitations", "questions", "suggestions", "typos", "rebuttal",
]  # fmt: skip
# What a reviewer may write about. With these, a field is for the authors unless its name says otherwise.
CRITERIA = {
    "clarity", "quality", "novelty", "originality", "reproducibility", "soundness", "significance",
    "correctness", "presentation", "relevance", "writing", "readability", "related", "references",
    "literature", "experiments", "methodology", "improvements", "improvement", "requested", "changes",
    "broader", "theoretical",
}  # fmt: skip
LABEL = re.compile(r"\s{0,20}(?:\[([^\]]+)\]|([^:.?(]+)[:.?(])")
SEEN_BY_AUTHORS = re.compile(r"\b(visible|shown|sent|shared) (to|with) (the )?authors?\b", re.IGNORECASE)
ON_READERS = re.compile(
    r"visib|withh[eo]ld|kept|\bseen?\b|shown|shared|disclos|reveal|anonym|admin", re.IGNORECASE
)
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


def is_surely_the_score(name: str) -> bool:
    label = LABEL.match(name)
    start = {word for word in words(label[1] or label[2] if label else name) if not word.isdecimal()}
    return (
        squash(name) in SCORE_NAMES
        or bool({"overall", "recommendation"} & set(words(name)))
        or (bool(start & SCORE_WORDS) and start <= SCORE_WORDS | AROUND_A_SCORE)
    )


def is_confidence(name: str) -> bool:
    return any(word in CONFIDENCE_WORDS for word in (*words(name), squash(name)))


def confidence_fields(names: list[str]) -> list[str]:
    """The fields that could be the reviewer's confidence, likeliest first."""
    return [name for word in CONFIDENCE_WORDS for name in names if word in (*words(name), squash(name))]


def is_private(name: str) -> bool:
    return bool(PRIVATE.search(" ".join(words(name))))


def is_public(name: str) -> bool:
    """Judged by the whole name or, in a question such as "[Summary] Say what…", by its label."""
    if is_private(name):
        return False
    if _has_only_public_words(name) or SEEN_BY_AUTHORS.search(name):
        return True
    label = (found[1] or found[2]) if (found := LABEL.match(name)) else ""
    # What follows a bare "Comments" may well say who reads them.
    is_bare = set(words(label)) <= {"additional", "other", "comment", "comments", "feedback", "text"}
    return _has_only_public_words(label) and not is_bare and not ON_READERS.search(name)


def _has_only_public_words(name: str) -> bool:
    telling = set(words(name)) - FILLER - {"work", "technical"}
    known = squash(name) in {"reviewtext", "reviewbody"}
    return known or (bool(telling) and telling <= {*PUBLIC_WORDS, *CRITERIA})


def is_surely_public(name: str) -> bool:
    """For where any field may be confidential, as a bare "Additional comments" often is."""
    sure = {"author", "authors", "summary", "strengths", "weaknesses"}
    return is_public(name) and (squash(name) == "review" or bool(sure.intersection(words(name))))


def reading_order(name: str) -> tuple[int, str]:
    places = [PUBLIC_WORDS.index(word) for word in words(name) if word in PUBLIC_WORDS]
    return min(places, default=len(PUBLIC_WORDS)), squash(name)


def heading(name: str) -> str:
    """A field's name as it stands above its text."""
    text = " ".join(name.replace("_", " ").split()).rstrip(":.")
    return text.capitalize() if text.isupper() or text.islower() else text
