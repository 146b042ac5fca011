"""What a colleague would say about each kind of finding."""

from dataclasses import dataclass

from inference.models.attention import Flag

Kind = Flag.Kind

# A heading, and how to improve. An allegation is for the chairs alone, so it has no entry.
WORDING: dict[str, tuple[str, str]] = {
    Kind.THIN: (
        "The authors will want more to go on",
        "Name the two or three things that decided your score. For each, say where it is in the paper, why "
        "it matters, and what would change your mind.",
    ),
    Kind.UNSUPPORTED: (
        "This claim needs support",
        "Name the earlier work that you have in mind and say what overlaps, so that the authors can answer.",
    ),
    Kind.MISMATCH: (
        "The text and the score may not fit",
        "Check that you chose the score that you meant. If you did, say what outweighs the rest.",
    ),
    Kind.TONE: (
        "This may read as rude",
        "You can keep the criticism. Say what is wrong with the work and where, and leave out what you think "
        "of its authors or how it felt to read.",
    ),
    Kind.DECLINES: (
        "This says that you could not judge the paper",
        "If so, tell your area chair now, while there is time to find someone else. If you could judge a "
        "part, say which, and base your score on that.",
    ),
    Kind.OFF_TOPIC: (
        "This may be about another paper",
        "Check that the review was entered for the right paper.",
    ),
    Kind.CITATION_DEMAND: (
        "This may read as a demand for citations",
        "Say what each work would add, keep only those that change the picture, and make clear that your "
        "score does not depend on them.",
    ),
    Kind.BROKEN: (
        "This looks unfinished, or pasted by mistake",
        "Finish the thought or take it out, since the authors will see it as it stands.",
    ),
}


@dataclass(frozen=True)
class Remark:
    """For `advice/remark.html`. `kind` is one of `WORDING`."""

    kind: str
    reason: str
    quote: str

    @property
    def heading(self) -> str:
        return WORDING[self.kind][0]

    @property
    def advice(self) -> str:
        return WORDING[self.kind][1]
