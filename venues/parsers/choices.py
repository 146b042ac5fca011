"""What the files cannot say and the chair must: the score field, its scale, the cut, what graders see."""

from dataclasses import dataclass, field

from jobs.errors import UserError

NOTHING = "none"


class ChoiceNeeded(UserError):
    """The files are sound, but a choice is missing or does not fit them."""


@dataclass
class Choices:
    """Whatever is left empty is as in the venue's last import or, failing that, is recognised by name."""

    score: list[str] = field(default_factory=list)  # a review's score is the first of these that it answers
    confidence: list[str] = field(default_factory=list)
    text: list[str] = field(default_factory=list)  # the fields that graders see
    levels: list[str] = field(default_factory=list)  # worst first
    preset: str = ""
    accept_from: str = ""
    borderline: str = ""
    decisions: dict[str, str] = field(default_factory=dict)  # a label's meaning: see decisions.MEANINGS
    keep_missing: bool = False  # the files hold only some of the venue's reviews
    keep_absent_papers: bool = False  # a paper that the files lack keeps its reviews
    take_source: list[str] = field(default_factory=list)  # the disagreements in which the source wins
    encoding: str = ""  # of all text files
    columns: list[str] = field(default_factory=list)  # each as PURPOSE=COLUMN: see headers.PURPOSES


@dataclass
class Remembered:
    """The choices that a venue keeps from one import for the next, and for its next edition."""

    score: list[str] = field(default_factory=list)
    confidence: list[str] = field(default_factory=list)
    ticked: list[str] = field(default_factory=list)
    hidden: list[str] = field(default_factory=list)
    levels: list[str] = field(default_factory=list)
    accept_from: str = ""
    borderline: str = ""
    decisions: dict[str, str] = field(default_factory=dict)
    for_authors: dict[str, bool] = field(default_factory=dict)  # by field, as the system's own form said
    columns: dict[str, dict[str, str]] = field(default_factory=dict)  # see headers.Reading
