"""The eight criteria, in three groups, and the words that graders read."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from statistics import fmean

GROUPS = {
    "Clarity": ("structure", "length", "justification"),
    "Consistency": ("score", "claims", "confidence"),
    "Objectivity": ("fairness", "offensiveness"),
}
CRITERIA = tuple(key for keys in GROUPS.values() for key in keys)
QUOTED = ("justification", "fairness", "offensiveness")
WORST, BEST = 1, 4
# A rating up to this is a complaint.
POOR = 2


def criterion_name(key: str) -> str:
    """For use beside a rating. 4 is best, so "Offensiveness 4" would read as its own opposite."""
    return "Not offensive" if key == "offensiveness" else key.capitalize()


@dataclass(frozen=True)
class Criterion:
    key: str
    question: str
    help: str
    worst: str
    best: str
    quote_prompt: str = ""

    @property
    def name(self) -> str:
        return self.key.capitalize()


@dataclass(frozen=True)
class Rubric:
    instructions: str
    good_example: str
    good_example_why: str
    bad_example: str
    bad_example_why: str
    criteria: tuple[Criterion, ...]

    def reworded(self, wording: Mapping[str, str]) -> "Rubric":
        """This rubric with some texts replaced. Keys are like `instructions` and `fairness_help`."""
        criteria = tuple(
            replace(item, **{part: wording.get(f"{item.key}_{part}", getattr(item, part)) for part in PARTS})
            for item in self.criteria
        )
        return Rubric(*(wording.get(name, getattr(self, name)) for name in TEXTS), criteria)  # type: ignore[call-arg,arg-type]

    def wording(self) -> dict[str, str]:
        texts = {name: getattr(self, name) for name in TEXTS}
        return texts | {f"{item.key}_{part}": getattr(item, part) for item in self.criteria for part in PARTS}


# What a venue may reword: the rubric's own texts, and these parts of each criterion.
TEXTS = ("instructions", "good_example", "good_example_why", "bad_example", "bad_example_why")
PARTS = ("question", "help", "worst", "best")


def overall(ratings: Mapping[str, float]) -> float:
    """The mean of the three groups' means, so that each group counts the same."""
    return fmean(fmean(ratings[key] for key in keys) for keys in GROUPS.values())


DEFAULT_RUBRIC = Rubric(
    instructions=(
        "A review is a researcher's report on a paper that was submitted to a conference. It usually sums "
        "the paper up, weighs its strengths and weaknesses, and gives a score.\n\n"
        "You are grading the review, not the paper, and you need not know the subject. Read it, then rate "
        "it from 1 (worst) to 4 (best) on eight questions. A critical review can be an excellent one, and "
        "a longer review is not better unless it says more."
    ),
    good_example=(
        "The paper speeds up route planning by caching partial searches. The method is simple, and Table 2 "
        "shows a clear gain on city maps. However, the proof in Section 4 assumes that travel times never "
        "change, while the experiments let them vary, and memory use is not reported. I have not checked "
        "the GPU code, which is outside my field. As the main claim is not yet supported, I recommend "
        "rejection; measuring memory and repairing the proof would change my mind."
    ),
    good_example_why=(
        "It sums up the work, points to specific places, admits a limit of expertise, and its "
        "recommendation follows from its reasons. It is critical without being personal."
    ),
    bad_example=(
        "Nice results, well written. But the authors clearly have no idea what they are doing, since they "
        "cite none of my papers. Strong reject."
    ),
    bad_example_why=(
        "It says nothing about the work, praises and then rejects it, judges by the reviewer's own "
        "interests, and insults the authors."
    ),
    criteria=(
        Criterion(
            "structure",
            "Does it have a summary, a recommendation and arguments?",
            "Look for three things, with or without headings: what the paper does, what the reviewer "
            "thinks should happen to it, and why.",
            "None of them",
            "All, easy to find",
        ),
        Criterion(
            "length",
            "Does it say enough to act on?",
            "A chair who has not read the paper should understand the recommendation. Padding and "
            "repetition earn nothing.",
            "Far too little",
            "Enough",
        ),
        Criterion(
            "justification",
            "Does it back its points with specifics?",
            "Specifics are sections, figures, equations or results of the paper, and named earlier work. "
            "“Not novel”, with nothing more, is not justified.",
            "No evidence",
            "Well supported",
            "Quote the best-supported point, or a claim that lacks support.",
        ),
        Criterion(
            "score",
            "Does the score follow from the text?",
            "A low score needs at least one serious problem, and a high score at least one real strength. "
            "Whether you would give the same score does not matter.",
            "At odds with it",
            "Follows clearly",
        ),
        Criterion(
            "claims",
            "Is it free of contradictions?",
            "Listing both strengths and weaknesses is fine. Calling the same experiments thorough and "
            "then insufficient is not.",
            "Contradicts itself",
            "Consistent",
        ),
        Criterion(
            "confidence",
            "Is the reviewer open about what they could judge?",
            "The stated confidence should fit the text. A reviewer who did not follow or check a part "
            "should say so.",
            "Overclaims",
            "Open about limits",
        ),
        Criterion(
            "fairness",
            "Does it judge the work on what matters?",
            "Unfair grounds include who the authors might be, a dislike of the topic, and missing "
            "citations of the reviewer's own work. Disagreeing with other reviewers is not unfair.",
            "Unfair",
            "Fair",
            "Quote the passage that most shaped your answer.",
        ),
        Criterion(
            "offensiveness",
            "Is it free of insults and personal remarks?",
            "Blunt criticism of the work is fine. Mockery, and remarks about the authors' ability or "
            "background, are not.",
            "Offensive",
            "Not offensive",
            "Quote the passage that most shaped your answer.",
        ),
    ),
)
