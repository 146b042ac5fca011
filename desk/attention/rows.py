"""A few papers of the work list, with all that a page or a digest says about them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from desk.attention import wording
from desk.attention.items import Item, Items, State
from desk.attention.notes import visible_notes
from desk.attention.revisions import can_be_reached
from desk.attention.work_list import WorkList
from desk.models import Note
from inference.flags.revision_requests import visible_requests
from inference.flags.selectors import review_flags
from inference.models.attention import Flag
from inference.ranking.selectors import ChanceWithout, RankedPaper
from inference.reading.selectors import current_readings
from venues.models import Member, Paper, Relation, Review

Kind = Flag.Kind
# A review that is very short and says little has one problem, found in two ways.
SAME_PROBLEM: dict[str, str] = {Kind.SHORT: Kind.THIN}
MOST_ITEMS, MOST_SCORES = 5, 10
# A smaller change in a paper's chance is within the estimate's own error.
NOTABLE_SHIFT = 0.02


@dataclass(frozen=True)
class Problem:
    flags: list[Flag]  # the first gives it its name
    repeats: bool = False  # another passage, for the reason that the problem before it gave
    same_passage: bool = False  # as the problem before it

    @property
    def lead(self) -> Flag:
        return self.flags[0]

    @property
    def reason(self) -> str:
        return " ".join(flag.reason for flag in reversed(self.flags))

    @property
    def choice(self) -> str:
        return choice_of(self.lead.review_id, self.flags)


@dataclass
class Entry:
    """An item in words. A review that has nothing against it has an entry too, without `item`."""

    paper: Paper
    review: Review | None
    number: int | None  # of the review, among its paper's
    item: Item | None
    problems: list[Problem]
    request: Any  # a RevisionRequest with its state
    chance: ChanceWithout | None
    score_label: str
    is_read: bool  # by the reader, as it stands
    wanted: bool = True  # by the page's filters

    @property
    def key(self) -> str:
        return f"review-{self.review.pk}" if self.review else f"about-{self.paper.pk}"

    @property
    def state(self) -> State | None:
        return State(self.item.state) if self.item else None

    @property
    def standing(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.lead.state != Flag.State.DISMISSED]

    @property
    def headline(self) -> str:
        if self.state == State.REVISED:
            return f"Review {self.number} has been revised"
        return wording.headline(self.number, [each.lead.kind for each in self.standing or self.problems])

    @property
    def choice(self) -> str:
        return choice_of(
            self.review.pk if self.review else None, [f for each in self.problems for f in each.flags]
        )

    @property
    def flag_states(self) -> set[str]:
        return {problem.lead.state for problem in self.problems}

    @property
    def has_fault(self) -> bool:
        return any(problem.lead.is_fault for problem in self.standing)

    @property
    def is_reachable(self) -> bool:
        return self.review is not None and can_be_reached(self.review)

    @property
    def is_waiting(self) -> bool:
        return self.state in (State.REQUESTED, State.OVERDUE) and self.request is not None

    @property
    def can_ask(self) -> bool:
        return self.is_reachable and not self.is_waiting and (self.has_fault or self.state == State.REVISED)

    @property
    def suggested_message(self) -> str:
        if self.is_waiting:
            return self.request.message
        return wording.suggested_message(problem.lead.kind for problem in self.standing)

    @property
    def moves_the_paper(self) -> bool:
        chance = self.chance
        return chance is not None and abs(chance.p_accept_without - chance.p_accept) >= NOTABLE_SHIFT


@dataclass
class Row:
    paper: Paper
    ranked: RankedPaper | None
    reviews_lacking: int
    reviews: list[Review] = field(default_factory=list)  # in the order that numbers them
    entries: list[Entry] = field(default_factory=list)
    more_entries: int = 0
    area_chairs: list[Member] = field(default_factory=list)
    unsure: list[int] = field(default_factory=list)  # the numbers of reviews with low confidence
    notes: list[Note] = field(default_factory=list)

    @property
    def first_reviews(self) -> list[Review]:
        return self.reviews[:MOST_SCORES]

    @property
    def more_reviews(self) -> int:
        return max(len(self.reviews) - MOST_SCORES, 0)

    @property
    def in_grey_zone(self) -> bool:
        return bool(self.ranked and self.ranked.grey and not self.paper.decision)

    @property
    def numbers(self) -> dict[int, int]:
        return {review.pk: number for number, review in enumerate(self.reviews, 1)}


def choice_of(review_id: int | None, flags: Iterable[Flag | Any]) -> str:
    """What a form sends back. It names the flags that were shown, so that none is judged unseen."""
    return f"{review_id or 0}:{','.join(str(flag.pk) for flag in flags)}"


def rows_of(work: WorkList, paper_ids: Sequence[int], wanted: Items) -> list[Row]:
    """Each with its items. Where there are too many, those that are `wanted` and weigh most are kept."""
    rows = {row.paper.pk: row for row in bare_rows(work, paper_ids)}
    items = work.items.where(np.isin(work.items.paper, list(rows)))
    is_wanted = np.isin(items.keys, wanted.keys)
    kept: dict[int, list[Item]] = defaultdict(list)
    for item in items.where(np.lexsort((-work.weights(items), -items.urgency, ~is_wanted))):
        if len(kept[item.paper]) < MOST_ITEMS:
            kept[item.paper].append(item)
        else:
            rows[item.paper].more_entries += 1
    subjects = [(rows[pk], item.review) for pk in kept for item in sorted(kept[pk], key=_place_in_row)]
    wanted_here = {(item.paper, item.review) for item in items.where(is_wanted)}
    for entry in entries_of(work, subjects):
        entry.wanted = (entry.paper.pk, entry.review and entry.review.pk) in wanted_here
        rows[entry.paper.pk].entries.append(entry)
    return list(rows.values())


def _place_in_row(item: Item) -> tuple[bool, int]:
    """It takes no notice of states, so that nothing moves under the pointer when an item is handled."""
    return not any(flag.kind in Flag.URGENT for flag in item.flags), item.review or 0


def bare_rows(work: WorkList, paper_ids: Sequence[int]) -> list[Row]:
    """Without their entries."""
    viewer, ranking = work.viewer, work.ranking
    places = np.flatnonzero(np.isin(ranking.standings.paper, paper_ids)) if ranking else None
    ranked = {row.paper: row for row in ranking.rows(places)} if ranking else {}
    papers = viewer.papers().in_bulk(paper_ids)
    rows = {
        pk: Row(papers[pk], ranked.get(pk), work.reviews_lacking.get(pk, 0))
        for pk in paper_ids
        if pk in papers
    }
    for review in viewer.reviews().filter(paper__in=rows).order_by("pk"):
        rows[review.paper_id].reviews.append(review)
    duties = Relation.objects.filter(paper__in=rows, kind=Relation.Kind.AREA_CHAIR)
    for duty in duties.select_related("member").order_by("pk"):
        rows[duty.paper_id].area_chairs.append(duty.member)
    for note in visible_notes(viewer).filter(paper__in=rows):
        rows[note.paper_id].notes.append(note)
    low = review_flags(viewer).filter(paper__in=rows, kind=Kind.LOW_CONFIDENCE)
    unsure = set(low.exclude(state=Flag.State.DISMISSED).values_list("review_id", flat=True))
    for row in rows.values():
        if not row.paper.decision:
            row.unsure = [number for pk, number in row.numbers.items() if pk in unsure][:MOST_SCORES]
    return list(rows.values())


def entries_of(work: WorkList, subjects: Collection[tuple[Row, int | None]]) -> list[Entry]:
    """For each row with one of its reviews' ids, or with None for the paper itself."""
    keys = [review or -row.paper.pk for row, review in subjects]
    items = {(item.paper, item.review): item for item in work.items.where(np.isin(work.items.keys, keys))}
    review_ids = [review for _, review in subjects if review]
    reviews = (
        work.viewer.reviews()
        .select_related("reviewer", "excellence__marked_by", "text", "remarks")
        .in_bulk(review_ids)
    )
    flags = Flag.objects.in_bulk([flag.pk for item in items.values() for flag in item.flags])
    asked = visible_requests(work.viewer).filter(pk__in=[item.request for item in items.values()])
    requests = {request.pk: request for request in asked.select_related("text", "asked_by", "review__paper")}
    chances = work.ranking.chances_without(review_ids) if work.ranking else {}
    numbers = {
        pk: n for row in {id(row): row for row, _ in subjects}.values() for pk, n in row.numbers.items()
    }
    read = set(current_readings().filter(pk__in=review_ids, not_read="").values_list("pk", flat=True))
    entries = []
    for row, review in subjects:
        item, pk = items.get((row.paper.pk, review)), review or 0
        if review is None or (pk in reviews and pk in numbers):  # unless it was removed a moment ago
            problems = problems_of(flags[flag.pk] for flag in item.flags) if item else []
            request = requests.get(item.request) if item else None
            score = reviews[pk].score if review else None
            label = "" if score is None else work.viewer.venue.scale.label(score)
            about = item, problems, request, chances.get(pk), label, pk in read
            entries.append(Entry(row.paper, reviews.get(pk), numbers.get(pk), *about))
    return entries


def problems_of(flags: Iterable[Flag]) -> list[Problem]:
    """Of one review, the most urgent first."""
    grouped: dict[tuple[str, str, int], list[Flag]] = defaultdict(list)
    for flag in sorted(flags, key=lambda flag: (flag.kind not in Flag.URGENT, flag.priority, flag.pk)):
        kind = SAME_PROBLEM.get(flag.kind, flag.kind)
        grouped[kind, flag.state, 0 if kind in SAME_PROBLEM.values() else flag.pk].append(flag)
    first_of_kind = list(dict.fromkeys(group[0].kind for group in grouped.values()))
    problems: list[Problem] = []
    for group in sorted(grouped.values(), key=lambda group: first_of_kind.index(group[0].kind)):
        lead = group[0]
        if problems and lead.quote:
            before = problems[-1].lead
            problems.append(Problem(group, before.reason == lead.reason, before.quote == lead.quote))
        else:
            problems.append(Problem(group))
    return problems
