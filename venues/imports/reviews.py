"""Matches the reviews in the files to the stored ones. None is deleted, so every grade stays."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from jobs.errors import UserError
from jobs.progress import Progress
from venues.bulk import insert_rows, update_rows
from venues.imports.changes import Change, Value
from venues.imports.incoming import Incoming, texts_of
from venues.imports.people import PeoplePlan
from venues.models import Member, Paper, Part, Review, Text, Venue
from venues.parsers.bundle import Bundle
from venues.parsers.review_form import ReviewForm
from venues.parsers.scales import Ladder

COLUMNS = (
    "paper",
    "reviewer",
    "delegated_by",
    "score",
    "confidence",
    "text",
    "remarks",
    "ratings",
    "removed",
    "source_id",
)
COMPARED = ("label", "score", "confidence", "text", "remarks", "ratings", "removed")
WORDS = {"label": "score", "remarks": "hidden fields", "delegated_by": "responsible member"}


@dataclass(slots=True)
class State:
    """A review as it is, or will be, stored."""

    pk: int | None
    key: str
    paper: str
    reviewer: Member | None
    delegated_by: Member | None
    score: float | None
    label: str
    confidence: float | None
    text: str
    remarks: str | None
    ratings: list[str]
    removed: bool = False
    source_id: str = ""


def stored_reviews(venue: Venue, people: PeoplePlan) -> dict[str, State]:
    labels = dict(venue.levels)
    rows: Any = Review.objects.filter(venue_id=venue.pk or 0).order_by("pk").values_list(
        "pk", "external_id", "paper__external_id", "reviewer_id", "delegated_by_id", "score", "confidence",
        "text__digest", "remarks__digest", "ratings", "removed", "source_id",
    )  # fmt: skip
    return {
        key: State(
            pk, key, paper, people.as_stored(reviewer), people.as_stored(delegate), score,
            "" if score is None else labels.get(score, f"{score:g}"), *rest,
        )
        for pk, key, paper, reviewer, delegate, score, *rest in rows.iterator()
    }  # fmt: skip


def assign_keys(incoming: list[Incoming], stored: dict[str, State], people: PeoplePlan) -> None:
    """Give ids to reviews that have none. A stored review keeps its id, whatever the rows' order."""
    waiting = [review for review in incoming if not review.record.key]
    taken = {review.record.key for review in incoming}
    by_paper = defaultdict(list)
    for state in stored.values() if waiting else ():
        by_paper[state.paper].append(state)

    def writer(review: Incoming) -> Member | None:
        return people.members.get(review.record.reviewer)

    def could_be(review: Incoming, state: State) -> bool:
        return not (writer(review) and state.reviewer)

    tests: list[Callable[[Incoming, State], bool]] = [
        lambda review, state: bool(state.reviewer) and writer(review) is people.after(state.reviewer),
        lambda review, state: (
            could_be(review, state)
            and review.text == state.text
            and (review.score.symbol if review.score else "") == state.label
        ),
        lambda review, state: could_be(review, state) and review.text == state.text,
        lambda review, state: could_be(review, state) and not state.removed,
    ]
    for test in tests:
        for review in waiting:
            free = (state for state in by_paper[review.record.paper] if state.key not in taken)
            review.record.key = next((state.key for state in free if test(review, state)), "")
            taken.add(review.record.key)
        waiting = [review for review in waiting if not review.record.key]
    numbers: dict[str, Iterator[int]] = defaultdict(lambda: count(1))
    for review in waiting:
        keys = (f"{review.record.paper}-{number}" for number in numbers[review.record.paper])
        review.record.key = next(key for key in keys if key not in taken and key not in stored)
        taken.add(review.record.key)


class ReviewPlan:
    def __init__(
        self,
        bundle: Bundle,
        form: ReviewForm,
        ladder: Ladder,
        people: PeoplePlan,
        stored: dict[str, State],
        left_alone: Collection[str] = (),
    ) -> None:
        self.left_alone = left_alone
        self.bundle, self.form, self.ladder, self.people, self.stored = bundle, form, ladder, people, stored
        self.after: dict[str, State] = {}
        self.changes: list[Change] = []
        self.changed_parts: set[Part] = set()
        self._to_write: list[State] = []
        self._incoming: list[Incoming] = []

    @property
    def writes(self) -> bool:
        return bool(self._to_write)

    def compare(
        self,
        incoming: list[Incoming],
        *,
        has_text: bool,
        keep_missing: bool,
        kept_papers: Collection[str] = (),
    ) -> None:
        self._incoming = incoming
        for review in incoming:
            self.after[review.record.key] = self._merged(review, has_text)
        values = {rung.label: rung.value for rung in self.ladder.rungs}
        for key, state in self.stored.items():
            if key not in self.after:
                self.after[key] = replace(
                    state,
                    reviewer=self.people.after(state.reviewer),
                    delegated_by=self.people.after(state.delegated_by),
                    score=values.get(state.label, state.score),
                    removed=state.removed
                    or not (keep_missing or state.paper in kept_papers)
                    or self._is_metareview(state),
                )
        self._add_ratings()
        for key, state in self.after.items():
            old = self.stored.get(key)
            if old is None or _differences(old, state) or old.source_id != state.source_id:
                self._to_write.append(state)
                self.changes += _describe(old, state)
                self.changed_parts |= _changed_parts(old, state)

    def _is_metareview(self, state: State) -> bool:
        """Whether the files show that a review which came from HotCRP's CSV earlier is none."""
        names = [state.key, state.reviewer.email if state.reviewer else ""]
        return state.paper not in self.left_alone and any(
            self.bundle.metareviews.get((state.paper, name)) for name in names
        )

    def _merged(self, review: Incoming, has_text: bool) -> State:
        """The review in the files, with whatever they do not say taken from the stored one."""
        record, members = review.record, self.people.members
        rung = self.ladder.find(review.score) if review.score else None
        state = State(
            None, record.key, record.paper, members.get(record.reviewer), members.get(record.responsible),
            rung.value if rung else None, rung.label if rung else "", review.confidence, review.text,
            review.remarks, record.ratings or [], False, record.source_id,
        )  # fmt: skip
        if old := self.stored.get(record.key):
            if old.paper != record.paper:
                raise UserError(
                    f"{record.where}: review {record.key} was imported earlier as a review of another paper. "
                    "Are these the files of another venue, or have the ids changed?"
                )
            state.pk, state.source_id = old.pk, state.source_id or old.source_id
            if old.reviewer and (not record.reviewer or self.bundle.people[record.reviewer].anonymous):
                state.reviewer = self.people.after(old.reviewer)
            if state.reviewer is self.people.after(old.reviewer):
                state.delegated_by = state.delegated_by or self.people.after(old.delegated_by)
            if not self.form.confidence:
                state.confidence = old.confidence
            if not has_text:
                state.text, state.remarks = old.text, old.remarks
            if record.ratings is None:
                state.ratings = old.ratings
        return state

    def _add_ratings(self) -> None:
        if not self.bundle.ratings:
            return
        by_writer = {
            (s.paper, s.reviewer.email): s for s in self.after.values() if s.reviewer and not s.removed
        }
        found = defaultdict(list)
        for rating in self.bundle.ratings:
            if state := self.after.get(rating.review) or by_writer.get(
                (rating.paper, rating.reviewer or "?")
            ):
                found[state.key].append(rating.label)
            else:
                self.bundle.skip(rating.where, "rates a review that is not in the venue", rating.paper)
        for key, labels in found.items():
            if self.after[key].paper not in self.left_alone:
                self.after[key].ratings = sorted(filter(None, labels))

    def writers(self) -> list[Member]:
        return [state.reviewer for state in self._to_write if state.reviewer]

    def write(self, venue: Venue, papers: dict[str, Paper], progress: Progress) -> None:
        text_ids = self._write_texts(venue, progress)

        def row(state: State) -> list[object]:
            people = [member and member.pk for member in (state.reviewer, state.delegated_by)]
            texts = [text_ids[state.text], text_ids.get(state.remarks or "")]
            return [
                papers[state.paper].pk,
                *people,
                state.score,
                state.confidence,
                *texts,
                state.ratings,
                state.removed,
                state.source_id,
            ]

        progress("Storing the reviews")
        update_rows(Review, COLUMNS, ([*row(state), state.pk] for state in self._to_write if state.pk))
        new = ([venue.pk, state.key, *row(state)] for state in self._to_write if not state.pk)
        insert_rows(Review, ("venue", "external_id", *COLUMNS), new)

    def _write_texts(self, venue: Venue, progress: Progress) -> dict[str, int]:
        known = set(venue.texts.values_list("digest", flat=True))
        needed = {
            digest for state in self._to_write for digest in (state.text, state.remarks) if digest
        } - known

        def rows() -> Iterator[list[object]]:
            for done, review in enumerate(self._incoming):
                if done % 2000 == 0:
                    progress("Storing the texts", done, len(self._incoming))
                if review.text in needed or review.remarks in needed:
                    bodies = texts_of(review.record, self.bundle, self.form)
                    for digest, body in zip((review.text, review.remarks), bodies, strict=True):
                        if digest in needed:
                            needed.remove(digest)
                            yield [venue.pk, digest, len(body.split()), body]

        insert_rows(Text, ("venue", "digest", "words", "body"), rows())
        return dict(venue.texts.values_list("digest", "pk"))


def _differences(old: State, new: State) -> list[str]:
    people = [name for name in ("reviewer", "delegated_by") if getattr(old, name) is not getattr(new, name)]
    return people + [name for name in COMPARED if getattr(old, name) != getattr(new, name)]


def _changed_parts(old: State | None, new: State) -> set[Part]:
    parts = {"text": Part.TEXTS, "remarks": Part.TEXTS, "ratings": Part.DISCUSSION}
    return {parts.get(name, Part.SCORES) for name in (_differences(old, new) if old else COMPARED)}


def _describe(old: State | None, new: State) -> list[Change]:
    if old is None or old.removed != new.removed:
        score = Value("score", new.label, "") if new.removed else Value("score", "", new.label)
        return [Change("review", "removed" if new.removed else "added", new.key, new.paper, "", (score,))]
    # A level that was only renumbered is the same score.
    values = tuple(
        Value(WORDS.get(name, name), _written(getattr(old, name)), _written(getattr(new, name)))
        for name in _differences(old, new)
        if name != "score"
    )
    detail = ", ".join(str(each) if each.field in ("score", "confidence") else each.field for each in values)
    return (
        [Change("review", "changed", new.key, new.paper, detail, values)]
        if values and not new.removed
        else []
    )


def _written(value: Member | float | str | list[str] | None) -> str:
    if isinstance(value, Member):
        return value.external_id
    if isinstance(value, float):
        return f"{value:g}"
    return ", ".join(value) if isinstance(value, list) else value or ""
