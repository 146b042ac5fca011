"""How each kind of flag is put: to a chair in a headline, and to a reviewer in a request."""

from collections.abc import Iterable, Sequence

from inference.models.attention import Flag

Kind = Flag.Kind

# What follows "Review 2".
PREDICATES: dict[str, str] = {
    Kind.OFFENSIVE: "offended its graders",
    Kind.UNFAIR: "struck its graders as unfair",
    Kind.WEAK: "was graded weak",
    Kind.RAISED: "was flagged by a person",
    Kind.ESCALATE: "may allege misconduct",
    Kind.TONE: "may be harshly worded",
    Kind.DECLINES: "seems not to judge the paper",
    Kind.OFF_TOPIC: "seems to be about another paper",
    Kind.BROKEN: "looks unfinished or pasted",
    Kind.CITATION_DEMAND: "seems to demand citations",
    Kind.MISMATCH: "does not match its score",
    Kind.UNSUPPORTED: "makes an unsupported claim",
    Kind.THIN: "says little",
    Kind.DUPLICATE: "repeats another review",
    Kind.SHORT: "is very short",
    Kind.AUTHOR_REPORT: "was reported by the authors",
    Kind.POOR_RATING: "was rated poorly by the committee",
    Kind.UNENTERED_SCORE: "may lack a score change that its writer announced",
    Kind.UNANSWERED: "has not answered the authors",
    Kind.LOW_CONFIDENCE: "has low confidence",
    Kind.DISSENT: "stands alone",
}
ABOUT_THE_PAPER: dict[str, str] = {
    Kind.ETHICS: "An ethics concern was raised",
    Kind.MISSING: "Reviews are missing",
    Kind.SPLIT: "The reviewers are far apart",
    Kind.GREY_ZONE: "The scores do not settle it",
}

# None of these quotes a grader or a model. They ask, and give no verdict.
ADD_SPECIFICS = (
    "Could you say more about what led to your score? Two or three specific points, each tied to a section, "
    "a result or a claim, would help the authors and the committee."
)
SOFTEN = (
    "Could you read it once more as its authors will, and reword anything that they might take as personal "
    "or dismissive? Your criticism of the work can stay as firm as it is."
)
REQUESTS: dict[str, str] = {
    Kind.OFFENSIVE: SOFTEN,
    Kind.TONE: SOFTEN,
    Kind.UNFAIR: "Could you check that each reason for your score is about the work itself?",
    Kind.WEAK: ADD_SPECIFICS,
    Kind.THIN: ADD_SPECIFICS,
    Kind.SHORT: ADD_SPECIFICS,
    Kind.DECLINES: (
        "It sounds as if you could not fully judge this paper. Could you say which parts you did assess? "
        "If it is outside your field, please reply soon, so that we can find another reviewer."
    ),
    Kind.OFF_TOPIC: "Could you check that this is the text that you meant for this paper?",
    Kind.BROKEN: "The text looks incomplete, or holds leftovers from a draft. Could you check and finish it?",
    Kind.CITATION_DEMAND: (
        "Where you ask for citations, could you say why each one matters to this paper, and drop any that "
        "are not essential? The score should not depend on them."
    ),
    Kind.MISMATCH: (
        "The text and the score seem to point in different directions. Could you check that the score is "
        "the one that you meant, or explain what decided it?"
    ),
    Kind.UNSUPPORTED: (
        "Where you say that the work is not new or not enough, could you name the earlier work or give "
        "your reasons, so that the authors can respond?"
    ),
    Kind.UNENTERED_SCORE: "You mentioned a new score. If you meant it, could you enter it in the form?",
    Kind.UNANSWERED: "The authors have responded. Could you add to your review what you now think?",
    Kind.DUPLICATE: "Could you check that the text is the right one, and that it speaks to this paper?",
}


def headline(number: int | None, kinds: Sequence[str]) -> str:
    """For the review with this number among its paper's or, without one, for the paper."""
    if number is None:
        return ". ".join(ABOUT_THE_PAPER.get(kind) or Kind(kind).label for kind in dict.fromkeys(kinds))
    said = [PREDICATES.get(kind) or f"is marked “{Kind(kind).label}”" for kind in dict.fromkeys(kinds)]
    listed = " and ".join(filter(None, [", ".join(said[:-1]), *said[-1:]]))
    return f"Review {number} {listed}".strip()


def suggested_message(kinds: Iterable[str]) -> str:
    asks = dict.fromkeys(REQUESTS[kind] for kind in kinds if kind in REQUESTS)
    return "\n\n".join(["Thank you for your review.", *(asks or ["Could you look at it once more?"])])
