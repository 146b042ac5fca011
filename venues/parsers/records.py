"""What readers return. A value of None means that the files do not say, so what is stored stays."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from venues.parsers.scores import Score

# A field with more distinct answers than this is not a choice among levels.
MAX_CHOICES = 250
MAX_CHOICE_LENGTH = 500
METAREVIEW = "is a meta-review, not an independent score"  # why one is skipped


@dataclass(slots=True)
class PaperRecord:
    key: str
    title: str | None = None
    track: str | None = None
    decision: str | None = None  # the label as written; withdrawals arrive as labels too
    deleted: bool = False  # withdrawn, whatever its decision
    # The source says that it is not withdrawn. With an empty decision, it also says that there is none.
    active: bool = False
    source_id: str = ""
    abstract: str | None = None


@dataclass(slots=True)
class PersonRecord:
    key: str
    email: str = ""
    name: str = ""
    role: str = ""  # chair, area_chair or reviewer
    anonymous: bool = False  # known only on one paper, so never put in place of a known reviewer


class RelationRecord(NamedTuple):
    paper: str
    person: str
    kind: str  # author, conflict, area_chair or assigned


@dataclass(slots=True)
class ReviewRecord:
    where: str
    paper: str
    key: str = ""  # empty where the export has no review ids
    reviewer: str = ""
    responsible: str = ""  # the committee member who passed the review on to `reviewer`
    ratings: list[str] | None = None
    answers_at: int = 0  # see Bundle.answers
    source_id: str = ""  # where the source's own id is not `key`
    may_be_metareview: bool = False  # the export cannot tell
    posted_at: float | None = None  # if it is given, only a reviewer's last review of a paper counts


class Readers:
    """Who sees a post in the conference system besides its chairs, as words with spaces between."""

    AUTHORS, REVIEWERS, AREA_CHAIRS, EVERYONE = "authors", "reviewers", "area_chairs", "everyone"
    COMMITTEE = f"{REVIEWERS} {AREA_CHAIRS}"
    WITH_AUTHORS = f"{AUTHORS} {COMMITTEE}"
    UNSTATED = "unstated"
    NOT_SAID = f"{UNSTATED} {AREA_CHAIRS}"  # a paper's area chairs may then see it here

    @classmethod
    def reach_reviewers(cls, readers: str) -> bool:
        return not {cls.REVIEWERS, cls.EVERYONE, cls.UNSTATED}.isdisjoint(readers.split())


@dataclass(slots=True)
class PostRecord:
    """A meta-review, rebuttal, comment, ethics review or authors' report. See `models.Post`."""

    where: str
    paper: str
    key: str  # where fields differ in their readers, each part has the same up to a "#"
    kind: str
    readers: str = ""
    role: str = ""  # empty if only the writer's place on the paper can tell
    writer: str = ""  # an id, an email or a signature; a post makes nobody a member
    reply_to: str = ""  # the key of a review or of another post
    posted_at: datetime | None = None
    raises_flag: bool = False
    source: str = ""  # see Bundle.lists_posts
    answers_at: int = 0
    digest: str = ""  # of its answers


class RatingRecord(NamedTuple):
    """A rating made in the conference system, of the review with that key or by that reviewer."""

    where: str
    paper: str
    label: str
    review: str = ""
    reviewer: str = ""


class Skipped(NamedTuple):
    where: str
    reason: str
    paper: str = ""


@dataclass(slots=True)
class Field:
    """One question of the review form, with what its answers show."""

    name: str
    private: bool = False  # the export says that authors do not see it
    purpose: str = ""  # "score" or "confidence", where the export says so
    levels: list[Score] = field(default_factory=list)  # worst first, where the export has the form
    aliases: set[str] = field(default_factory=set)
    choices: set[str] | None = field(default_factory=set)  # None once the answers are clearly free text
    for_authors: bool = False  # the export says that authors see it
    visibility_unknown: bool = False  # it comes from an export that holds confidential fields unmarked
    is_keyword: bool = False  # the name is HotCRP's abbreviation

    def observe(self, answer: str) -> None:
        if self.choices is not None:
            self.choices.add(answer)
            if len(self.choices) > MAX_CHOICES or len(answer) > MAX_CHOICE_LENGTH:
                self.choices = None
