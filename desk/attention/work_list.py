"""What there is to do, and in what order. It holds ids and numbers only, so a whole venue's is cheap."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from django.db.models import Count, Q, TextChoices

from inference.flags.findings import live_reviews
from inference.flags.revision_requests import RequestState, visible_requests
from inference.flags.score_checks import usual_number
from inference.flags.selectors import SHARED, flags_of_kinds
from inference.flags.storing import severity_of
from inference.models.attention import Flag, RevisionRequest
from inference.ranking.selectors import Ranking, ranking_for
from inference.reader import results
from venues.access import Viewer
from venues.models import Part, Venue
from venues.models.submissions import SCORE_COUNTS

Kind = Flag.Kind


class State(TextChoices):
    """Of an item. It has the first of these that applies."""

    REVISED = "revised", "Revised, please check"
    OVERDUE = "overdue", "Overdue"
    OPEN = "open", "Open"
    REQUESTED = "requested", "Waiting for the reviewer"
    SET_ASIDE = "set_aside", "Score set aside"
    CONFIRMED = "confirmed", "Confirmed"
    REPAIRED = "repaired", "Revision accepted"
    DISMISSED = "dismissed", "Dismissed"


TO_DO = frozenset({State.REVISED, State.OVERDUE, State.OPEN})
HANDLED = frozenset({State.SET_ASIDE, State.CONFIRMED, State.REPAIRED, State.DISMISSED})
URGENT = frozenset(Flag.URGENT)
NO_WORK = (*Flag.CONTEXT, Kind.DISSENT)
WORK = tuple(kind for kind in Kind if kind not in NO_WORK)

# The reader and the graders say how likely each of their findings is. For the rules, these are judgements.
LIKELIHOOD: dict[str, float] = {
    Kind.WEAK: 0.8,
    Kind.DUPLICATE: 0.6,
    Kind.SHORT: 0.5,
    Kind.SPLIT: 0.1,
    Kind.UNANSWERED: 0.1,
}
# A revision may move a paper that is in doubt, even where losing the present score would not.
SHARE_OF_DOUBT = 0.1
# Keeps the likelier fault first among those that can change nothing.
LEAST_STAKE = 0.005
# A review that probably has one of these does not count towards the number that a paper needs.
NO_JUDGEMENT = (Kind.DECLINES, Kind.OFF_TOPIC)


class FlagRow(NamedTuple):
    pk: int
    kind: str
    state: str
    likelihood: float


@dataclass(slots=True)
class Item:
    """One review with all that stands against it or, without `review`, what is amiss with the paper."""

    paper: int
    review: int | None
    decided: bool
    flags: list[FlagRow] = field(default_factory=list)
    request: int | None = None
    progress: str = ""  # a State, from its request
    set_aside: bool = False
    # The rest is worked out by `settle`.
    state: str = State.DISMISSED
    kinds: frozenset[str] = frozenset()
    likelihood: float = 0.0
    urgency: float = 0.0  # how likely it is to hold abuse or an allegation

    def settle(self) -> None:
        standing = [flag for flag in self.flags if flag.state != "dismissed"]
        self.kinds = frozenset([flag.kind for flag in standing or self.flags])
        self.urgency = max([flag.likelihood for flag in standing if flag.kind in URGENT], default=0)
        states = [flag.state for flag in standing]
        # A person has asked for the revision, so the fault is no longer in doubt.
        self.likelihood = 1.0 if self.progress else max([flag.likelihood for flag in standing], default=0.1)
        if self.progress in ("revised", "overdue"):
            self.state = self.progress
        # Setting a score aside settles its effect, but abuse would still reach the authors.
        elif "open" in states and (self.urgency or not self.set_aside):
            self.state = "open"
        elif self.progress == "requested" or "requested" in states:
            self.state = "requested"
        elif self.set_aside:
            self.state = "set_aside"
        elif states:
            self.state = "confirmed"
        else:
            self.state = self.progress or "dismissed"


class WorkList:
    """`papers` keeps it to some papers' ids, or a query for them. `also` adds a kind that is left out."""

    def __init__(
        self,
        viewer: Viewer,
        papers: Collection[int] | None = None,
        also: str = "",
        shared_only: bool = False,
    ) -> None:
        self.viewer, self.papers, self.also = viewer, papers, also
        self.shared_only = shared_only  # with area chairs

    @cached_property
    def ranking(self) -> Ranking | None:
        return ranking_for(self.viewer)

    @cached_property
    def items(self) -> list[Item]:
        found: dict[tuple[int, int | None], Item] = {}

        def item(paper: int, review: int | None, decision: str) -> Item:
            if (known := found.get((paper, review))) is None:
                known = found[paper, review] = Item(paper, review, bool(decision))
            return known

        for paper, review, decision, flag in self._flags:
            if not is_folded(flag.kind, flag.state) or flag.kind == self.also:
                item(paper, review, decision).flags.append(flag)
        requests = visible_requests(self.viewer).filter(self._among("review__paper"))
        latest = {
            review: rest
            for review, *rest in requests.values_list(
                "review_id", "review__paper_id", "review__paper__decision", "pk", "state", "ending"
            )
        }
        for review, (paper, decision, pk, state, ending) in latest.items():
            if state != RequestState.CLOSED or ending == RevisionRequest.Ending.ACCEPTED:
                asked = item(paper, review, decision)
                asked.request, asked.progress = pk, "repaired" if state == RequestState.CLOSED else state
        aside = self.viewer.reviews().filter(self._among("paper"), pk__in=self._scores.set_aside)
        for paper, review, decision in aside.values_list("paper_id", "pk", "paper__decision"):
            item(paper, review, decision).set_aside = True
        for each in found.values():
            each.settle()
        return list(found.values())

    @cached_property
    def folded(self) -> Counter[str]:
        """Open findings that are left out because the reader is often wrong about their kind."""
        return Counter(flag.kind for *_, flag in self._flags if is_folded(flag.kind, flag.state))

    @cached_property
    def reviews_lacking(self) -> dict[int, int]:
        """The undecided papers that need an emergency reviewer, each with how many."""
        void: Counter[int] = Counter()
        for item in self.items:
            if not item.decided and not item.kinds.isdisjoint((Kind.MISSING, *NO_JUDGEMENT)):
                standing = {flag.kind: flag.likelihood for flag in item.flags if flag.state != "dismissed"}
                if Kind.MISSING in standing:
                    void[item.paper] += 0
                elif any(standing.get(kind, 0) >= 0.5 for kind in NO_JUDGEMENT):
                    void[item.paper] += item.review not in self._scores.not_counted
        counts, usual = self._scores.counts, self._scores.usual
        lacking = {paper: usual - max(counts.get(paper, 0) - lost, 0) for paper, lost in void.items()}
        return {paper: number for paper, number in lacking.items() if number > 0}

    def weights(self, items: list[Item]) -> list[float]:
        """How likely each item's fault is, times how much it could change its paper's chance."""
        likelihood = np.array([item.likelihood for item in items])
        if self.ranking is None or not items:
            return likelihood.tolist()
        doubt = self._doubt([item.paper for item in items])
        chances = self.ranking.review_chances
        reviews = np.array([item.review or 0 for item in items])
        shift = _look_up(chances.review, abs(chances.p_accept_without - chances.p_accept), reviews)
        # Where the run has no figure for the review, or the item is the paper's, the doubt is all there is.
        stake = np.where(np.isnan(shift), doubt, shift + SHARE_OF_DOUBT * doubt)
        return (likelihood * (stake + LEAST_STAKE)).tolist()

    def in_order(self, items: list[Item]) -> dict[int, list[Item]]:
        """By paper. Abuse and allegations come first, the surest at the top, and decided papers last."""
        weights, totals = self.weights(items), defaultdict[int, float](float)
        grouped: dict[int, list[Item]] = defaultdict(list)
        tiers: dict[int, float] = {}
        for index in sorted(range(len(items)), key=lambda at: (-items[at].urgency, -weights[at])):
            item = items[index]
            grouped[item.paper].append(item)
            totals[item.paper] += weights[index]
            tiers.setdefault(item.paper, -item.urgency or item.decided)
        order = sorted(grouped, key=lambda paper: (tiers[paper], -totals[paper], paper))
        return {paper: grouped[paper] for paper in order}

    def emergencies(self) -> list[int]:
        """The papers of `reviews_lacking`, first those where another review would count most."""
        lacking = self.reviews_lacking
        doubt = dict(zip(lacking, self._doubt(lacking).tolist(), strict=True))
        return sorted(lacking, key=lambda paper: (-lacking[paper] * (doubt[paper] + LEAST_STAKE), paper))

    def _doubt(self, papers: Iterable[int]) -> np.ndarray:
        """The chance of the less likely outcome, which is a half for a paper without a rank."""
        pks = np.fromiter(papers, int)
        if self.ranking is None:
            return np.full(len(pks), 0.5)
        standings = self.ranking.standings
        order = np.argsort(standings.paper)
        chance = np.nan_to_num(_look_up(standings.paper[order], standings.p_accept[order], pks), nan=0.5)
        return np.minimum(chance, 1 - chance)

    @cached_property
    def _flags(self) -> list[tuple[int, int | None, str, FlagRow]]:
        rows = flags_of_kinds(self.viewer, [*WORK, self.also]).filter(
            self._among("paper"), SHARED if self.shared_only else Q()
        )
        fields = "paper_id", "review_id", "paper__decision", "pk", "kind", "state", "priority"
        return [
            (paper, review, decision, FlagRow(pk, kind, state, _likelihood(kind, state, priority)))
            for paper, review, decision, pk, kind, state, priority in rows.values_list(*fields)
        ]

    @cached_property
    def _scores(self) -> "_Scores":
        return _count_scores(self.viewer.venue, self.viewer.venue.last_change(Part.SCORES))

    def _among(self, path: str) -> Q:
        return Q() if self.papers is None else Q(**{f"{path}__in": self.papers})


def is_folded(kind: str, state: str) -> bool:
    return kind in results.OFTEN_WRONG and state == "open"


def _likelihood(kind: str, state: str, priority: float) -> float:
    if state in ("confirmed", "requested"):
        return 1.0
    return LIKELIHOOD.get(kind) or max(severity_of(priority), 0.01)


def _look_up(sorted_keys: np.ndarray, values: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """NaN for a key that is not there."""
    if not len(sorted_keys):
        return np.full(len(keys), np.nan)
    at = np.searchsorted(sorted_keys, keys).clip(max=len(sorted_keys) - 1)
    return np.where(sorted_keys[at] == keys, values[at], np.nan)


class _Scores(NamedTuple):
    counts: dict[int, int]  # of those that count, by paper
    usual: int
    set_aside: list[int]
    not_counted: frozenset[int]  # reviews without a score, or with one that was set aside


@lru_cache(maxsize=8)
def _count_scores(venue: Venue, changed_at: datetime) -> _Scores:
    reviews = live_reviews(venue)
    counts = dict(reviews.filter(SCORE_COUNTS).values_list("paper_id").annotate(Count("pk")))
    others = dict(reviews.exclude(SCORE_COUNTS).values_list("pk", "set_aside_at"))
    set_aside = [pk for pk, since in others.items() if since]
    return _Scores(counts, usual_number(counts.values()), set_aside, frozenset(others))
