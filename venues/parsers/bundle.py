"""The records of all the files in one import, joined."""

import hashlib
import marshal
import os
import tempfile
from collections.abc import Mapping
from typing import Self

from jobs.errors import UserError
from venues.parsers import limits
from venues.parsers.cells import ADDRESS, is_blank, quoted, squash
from venues.parsers.decisions import is_undecided
from venues.parsers.headers import Reading
from venues.parsers.records import (
    Field,
    PaperRecord,
    PersonRecord,
    PostRecord,
    RatingRecord,
    RelationRecord,
    ReviewRecord,
    Skipped,
)

ROLE_ORDER = ["", "reviewer", "area_chair", "chair"]


class Bundle:
    """Readers add records in any order, and `join` then resolves the other names of papers and people.

    Answers wait in a temporary file: the text of a large venue would not fit in memory.
    """

    def __init__(self, score_hint: str = "") -> None:
        # What the chair has said, now or earlier, that bears on reading.
        self.score_hint = score_hint
        self.score_columns = [score_hint] if score_hint else []
        self.earlier_fields: list[str] = []
        self.reading = Reading()

        self.papers: dict[str, PaperRecord] = {}
        self.people: dict[str, PersonRecord] = {}
        self.reviews: list[ReviewRecord] = []
        self.relations: dict[RelationRecord, str] = {}  # see `relate`
        self.ratings: list[RatingRecord] = []
        self.posts: list[PostRecord] = []
        self.lists_posts: set[str] = set()  # the sources whose posts are all here, so that others have gone
        self.fields: dict[str, Field] = {}
        self.columns: dict[str, set[str]] = {}  # the fields of each table that is taken to hold reviews
        self.paper_aliases: dict[str, str] = {}
        self.person_aliases: dict[str, str] = {}
        self.dropped_papers: dict[str, str] = {}  # with the reason, which their reviews then share
        self.withheld: set[str] = set()  # papers that the source would not show, so nothing is known of them
        self.lists_all_papers = False  # even those without reviews
        self.decision_meanings: dict[str, str] = {}  # where the export itself says what a label means
        # By paper, whether a review or a reviewer is known to be a metareview or to write one.
        self.metareviews: dict[tuple[str, str], bool] = {}
        self.tells_metareviews = False
        self.metareview_records: list[ReviewRecord] = []  # HotCRP's, until their fields' names are known
        self.has_hotcrp_form = False
        self.likely_titles: dict[str, str] = {}  # from tables of reviews, for papers that get no other
        self.files: list[tuple[str, str]] = []  # each name with the format that it was read as
        self.skipped: list[Skipped] = []
        self.notes: list[str] = []
        self._field_by_spelling: dict[str, Field] = {}
        self._renamed: dict[str, str] = {}
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115 (closed by __exit__)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._spool.close()

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def skip(self, where: str, reason: str, paper: str = "") -> None:
        self.skipped.append(Skipped(where, reason, paper))

    def add_paper(self, record: PaperRecord, where: str) -> None:
        if record.decision is not None and is_undecided(record.decision):
            record.active |= not is_blank(record.decision)
            record.decision = ""
        known = self.papers.setdefault(record.key, record)
        if known.decision and record.decision and squash(known.decision) != squash(record.decision):
            raise UserError(
                f"{where}: paper {record.key} has the decision {quoted(record.decision)} here and "
                f"{quoted(known.decision)} elsewhere."
            )
        known.title = known.title or record.title or None
        known.deleted |= record.deleted
        known.active |= record.active
        known.source_id = known.source_id or record.source_id
        known.abstract = known.abstract or record.abstract or None
        known.track = known.track or record.track or None
        if not known.decision and record.decision is not None:
            known.decision = record.decision

    def add_person(self, record: PersonRecord, where: str) -> str:
        """Return the person's key, which is their email if they have no other, or "" for nobody."""
        record.key = record.key or record.email
        if not record.key:
            return ""
        if "@" in record.key and " " not in record.key:
            record.key = record.key.lower()
        known = self.people.setdefault(record.key, record)
        if known.email and record.email and known.email != record.email:
            raise UserError(
                f"{where}: {quoted(record.key)} has another email here than elsewhere. "
                "A reviewer's id must stand for one person throughout."
            )
        _fill_person(known, record)
        return record.key

    def relate(self, paper: str, person: str, kind: str, unless_unknown: str = "") -> None:
        """Given `unless_unknown`, a row's place, a paper that nothing else names is a mistake."""
        if person:
            self.relations[RelationRecord(paper, person, kind)] = unless_unknown

    def field(self, name: str) -> Field:
        if name not in self._field_by_spelling:
            if len(self._field_by_spelling) >= limits.MAX_COLUMNS:
                raise UserError(f"The reviews have more than {limits.MAX_COLUMNS:,} different fields.")
            same = (field for field in self.fields.values() if squash(field.name) == squash(name))
            field = next(same, None) or Field(" ".join(name.replace("\0", "").split()))
            self._field_by_spelling[name] = self.fields[field.name] = field
        return self._field_by_spelling[name]

    def hotcrp_field(self, name: str, *, is_keyword: bool) -> None:
        """Declare a field of a HotCRP export that comes without its form."""
        is_new = not any(squash(name) == squash(known) for known in self.fields)
        field = self.field(name)
        field.visibility_unknown = True
        field.is_keyword = is_keyword and (is_new or field.is_keyword)

    def rename_field(self, old: str, new: str) -> None:
        """Join a field with the one called `new`, after all answers are in."""
        source, target = self.fields.pop(old), self.field(new)
        self._renamed[old] = target.name
        target.aliases |= {old} | source.aliases
        target.visibility_unknown |= source.visibility_unknown
        if source.choices is None or target.choices is None:
            target.choices = None
        else:
            target.choices |= source.choices

    def add_review(self, record: ReviewRecord, answers: Mapping[str, str]) -> None:
        if len(self.reviews) >= limits.MAX_REVIEWS:
            raise UserError(f"{record.where}: more than the limit of {limits.MAX_REVIEWS:,} reviews.")
        self.set_answers(record, answers)
        self.reviews.append(record)

    def set_answers(self, record: ReviewRecord, answers: Mapping[str, str]) -> None:
        given = {}
        for name, answer in answers.items():
            field = self.field(name)
            if answer:
                field.observe(answer)
                given[field.name] = answer
        record.answers_at = self._store(given)

    def set_aside(self, record: ReviewRecord, cells: dict[str, str]) -> None:
        """Keep cells for `answers`, where a reader must see all rows before it knows their fields."""
        record.answers_at = self._store(cells)

    def add_post(self, record: PostRecord, answers: Mapping[str, str]) -> None:
        if len(self.posts) >= limits.MAX_ROWS:
            raise UserError(f"{record.where}: more than the limit of {limits.MAX_ROWS:,} posts.")
        if any(answers.values()):
            self.store_post(record, answers)
            self.posts.append(record)

    def store_post(self, record: PostRecord, answers: Mapping[str, str]) -> None:
        given = {name: answer for name, answer in answers.items() if answer}
        record.answers_at = self._store(given)
        record.digest = hashlib.blake2b(ascii(sorted(given.items())).encode(), digest_size=16).hexdigest()

    def answers(self, review: ReviewRecord | PostRecord) -> dict[str, str]:
        """A review's answers by field name, without the empty ones."""
        self._spool.seek(review.answers_at)
        answers = marshal.loads(self._spool.read(int.from_bytes(self._spool.read(4))))
        return (
            {self._renamed.get(name, name): answers[name] for name in answers} if self._renamed else answers
        )

    def _store(self, answers: dict[str, str]) -> int:
        packed = marshal.dumps(answers)
        position = self._spool.seek(0, os.SEEK_END)
        self._spool.write(len(packed).to_bytes(4) + packed)
        return position

    def join(self) -> None:
        for key, title in self.likely_titles.items():
            if key in self.papers:
                self.papers[key].title = self.papers[key].title or title
        paper = self._join_papers()
        person = self._join_people()
        reviews, self.reviews = self.reviews, []
        seen: dict[object, ReviewRecord] = {}
        for review in reviews:
            if reason := self.dropped_papers.get(review.paper):
                self.skip(review.where, reason, review.paper)
                continue
            review.paper = paper.get(review.paper, review.paper)
            review.reviewer = person.get(review.reviewer, "")
            review.responsible = person.get(review.responsible, "")
            self.papers.setdefault(review.paper, PaperRecord(review.paper))
            identity = review.key or (review.paper, review.reviewer or id(review))
            if seen.setdefault(identity, review) is review:
                self.reviews.append(review)
            else:
                self._merge(seen[identity], review)
        self._keep_last_posted()
        self.relations = {
            RelationRecord(paper.get(key, key), person[who], kind): where
            for (key, who, kind), where in self.relations.items()
            if key not in self.dropped_papers
        }
        for relation, where in self.relations.items():
            if not where:
                self.papers.setdefault(relation.paper, PaperRecord(relation.paper))
        self.withheld = {paper.get(key, key) for key in self.withheld} - self.papers.keys()
        self.ratings = [
            rating._replace(paper=paper.get(rating.paper, rating.paper)) for rating in self.ratings
        ]
        self.posts = [post for post in self.posts if post.paper not in self.dropped_papers]
        for post in self.posts:
            post.paper = paper.get(post.paper, post.paper)
        self.skipped = [row._replace(paper=paper.get(row.paper, row.paper)) for row in self.skipped]

    def _keep_last_posted(self) -> None:
        """Someone who posts their review again has still only one opinion."""
        posted = [review for review in self.reviews if review.posted_at is not None and review.reviewer]
        posted.sort(key=lambda review: (review.posted_at or 0, review.key))
        last = {(review.paper, review.reviewer): review for review in posted}
        earlier = [review for review in posted if last[review.paper, review.reviewer] is not review]
        for review in earlier:
            self.skip(review.where, "its reviewer posted a later review of the same paper", review.paper)
        dropped = set(map(id, earlier))
        self.reviews = [review for review in self.reviews if id(review) not in dropped]

    def rename_papers(self, keys: Mapping[str, str]) -> None:
        """Give papers other keys, after `join`."""
        if keys:
            self.paper_aliases, self.dropped_papers = dict(keys), {}
            self.join()

    def _join_papers(self) -> dict[str, str]:
        """Put papers under the number that people use for them, unless two share a number."""
        aliases = {key: to for key, to in self.paper_aliases.items() if key not in self.dropped_papers}
        if len(set(aliases.values())) < len(aliases):
            self.note("Some submissions share a number, so papers are known by their forum ids.")
            aliases = {}
        papers, self.papers = self.papers, {}
        for key, record in papers.items():
            if key not in self.dropped_papers:
                record.key = aliases.get(key, key)
                self.add_paper(record, "The files")
        return aliases

    def _join_people(self) -> dict[str, str]:
        """Make one person of those who share an email or are declared the same. Names never join people."""
        people, self.people = self.people, {}
        for key, record in people.items():
            record.email = record.email or _as_email(key)
        key_of: dict[str, str] = {}
        by_email: dict[str, str] = {}
        # A person keeps a real id in preference to an alias or an email.
        for key in sorted(people, key=lambda key: (key in self.person_aliases, key == people[key].email)):
            record = people[key]
            target = self.person_aliases.get(key, key)
            target = key_of.get(target) or by_email.get(record.email or target, target)
            known = self.people.setdefault(
                target, PersonRecord(target, "" if target in people else _as_email(target))
            )
            _fill_person(known, record)
            known.anonymous = record.anonymous and target == key
            if known.email:
                by_email.setdefault(known.email, target)
            key_of[key] = target
        self.person_aliases = {
            alias: key_of.get(target, target) for alias, target in (self.person_aliases | key_of).items()
        }
        self.person_aliases = {alias: key for alias, key in self.person_aliases.items() if alias != key}
        return key_of

    def _merge(self, first: ReviewRecord, again: ReviewRecord) -> None:
        """Join two accounts of one review, such as its text and its scores, if they agree."""
        old, new = self.answers(first), self.answers(again)
        differing = [name for name in old if new.get(name, old[name]) != old[name]]
        if first.reviewer and again.reviewer and first.reviewer != again.reviewer:
            differing.insert(0, "reviewer")
        if first.paper != again.paper:
            differing.insert(0, "paper")
        if differing:
            what = f"review {again.key}" if again.key else f"this reviewer's review of paper {again.paper}"
            raise UserError(
                f"{again.where}: {what} is also at {first.where}, with another {quoted(differing[0])}. "
                "Each review needs an id of its own, and only its latest version should be imported."
            )
        if not new.keys() <= old.keys():
            first.answers_at = self._store(old | new)
        elif first.where.partition(", ")[0] == again.where.partition(", ")[0]:  # in one file
            self.skip(again.where, "repeats a review that was already read", again.paper)
        first.reviewer = first.reviewer or again.reviewer
        first.ratings = first.ratings or again.ratings
        first.may_be_metareview &= again.may_be_metareview
        first.source_id = first.source_id or again.source_id


def _as_email(key: str) -> str:
    return key if ADDRESS.fullmatch(key) else ""


def _fill_person(known: PersonRecord, other: PersonRecord) -> None:
    known.email = known.email or other.email
    known.name = known.name or other.name
    known.role = max(known.role, other.role, key=ROLE_ORDER.index)
