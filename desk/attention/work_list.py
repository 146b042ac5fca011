"""What there is to do for one viewer, and in what order."""

from collections import Counter
from collections.abc import Collection
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Count, Q

from desk.attention.items import FLAG_FIELDS, Happening, Items, State, gather_items, is_folded
from inference.flags.findings import live_reviews
from inference.flags.revision_requests import RequestState, visible_requests
from inference.flags.score_checks import usual_number
from inference.flags.selectors import SHARED, flags_of_kinds
from inference.models.attention import Flag, RevisionRequest
from inference.ranking.selectors import Ranking, ranking_for
from inference.reader import results
from venues.access import Viewer
from venues.models import Part, Venue
from venues.models.submissions import SCORE_COUNTS

NO_WORK = (*Flag.CONTEXT, Flag.Kind.DISSENT)
WORK = tuple(kind for kind in Flag.Kind if kind not in NO_WORK)

# A revision may move a paper that is in doubt, even where losing the present score would not.
SHARE_OF_DOUBT = 0.1
# Keeps the likelier fault first among those that can change nothing.
LEAST_STAKE = 0.005
DECISIVE_STAKE = 0.15


class WorkList:
    """`papers` keeps it to some papers' ids, or a query for them. `also` adds a kind that is left out.

    With `shared_only`, it lacks the findings that area chairs do not see.
    """

    def __init__(
        self, viewer: Viewer, papers: Collection[int] | None = None, also: str = "", shared_only: bool = False
    ) -> None:
        self.viewer, self.papers, self.also, self.shared_only = viewer, papers, also, shared_only

    @cached_property
    def ranking(self) -> Ranking | None:
        return ranking_for(self.viewer)

    @cached_property
    def items(self) -> Items:
        flags = self._flags
        if self.folded:
            folding = self.folded.keys() - {self.also}
            flags = [row for row in flags if row[3] not in folding or not is_folded(*row[3:])]
        # A join would look up the paper again for each of its flags.
        decided = self.viewer.venue.papers.filter(self._among("pk")).exclude(decision="")
        decided_ids = np.fromiter(decided.values_list("pk", flat=True), int)
        return gather_items(flags, [*self._requests(), *self._set_aside()], decided_ids)

    @cached_property
    def folded(self) -> Counter[str]:
        """By kind, the findings that are kept off the list."""
        doubtful = (row[3:] for row in self._flags if row[3] in results.OFTEN_WRONG)
        return Counter(kind for kind, state, priority in doubtful if is_folded(kind, state, priority))

    @cached_property
    def reviews_lacking(self) -> dict[int, int]:
        """The undecided papers that need an emergency reviewer, each with how many."""
        items, scores = self.items.where(self.items.lacks_judgement & ~self.items.decided), self._scores
        lost: Counter[int] = Counter()
        for paper, review in zip(items.paper.tolist(), items.review.tolist(), strict=True):
            lost[paper] += bool(review) and review not in scores.not_counted
        lacking = {paper: scores.usual - scores.counts.get(paper, 0) + lost[paper] for paper in lost}
        return {paper: number for paper, number in lacking.items() if number > 0}

    def stakes(self, items: Items) -> np.ndarray:
        """How far each item could move its paper's chance. Without a ranking, all are alike."""
        if self.ranking is None or not items:
            return np.ones(len(items))
        doubt, chances = self._doubt(items.paper), self.ranking.review_chances
        shift = _look_up(chances.review, abs(chances.p_accept_without - chances.p_accept), items.review)
        # Where the run has no figure for the review, or the item is the paper's, the doubt is all there is.
        return np.where(np.isnan(shift), doubt, shift + SHARE_OF_DOUBT * doubt)

    def weights(self, items: Items) -> np.ndarray:
        """How likely each item's fault is, times how much it could change."""
        return items.likelihood * (self.stakes(items) + LEAST_STAKE)

    def decisive(self, items: Items) -> Items:
        """Those about a review on which much of an undecided paper's chance rests."""
        items = items.where((items.review > 0) & ~items.decided & (self.ranking is not None))
        return items.where(self.stakes(items) >= DECISIVE_STAKE)

    def in_order(self, items: Items, urgent_first: bool = True) -> list[int]:
        """Their papers by weight, after abuse and allegations, and with the decided ones last."""
        papers, of_item = np.unique(items.paper, return_inverse=True)
        tiers = np.ones(len(papers))
        np.minimum.at(tiers, of_item, np.where(urgent_first * items.urgency, -items.urgency, items.decided))
        return papers[np.lexsort((-np.bincount(of_item, self.weights(items)), tiers))].tolist()

    def emergencies(self) -> list[int]:
        """The papers of `reviews_lacking`, first those where another review would count most."""
        papers, lacking = np.array(sorted(self.reviews_lacking.items()), int).reshape(-1, 2).T
        return papers[np.argsort(-lacking * (self._doubt(papers) + LEAST_STAKE), kind="stable")].tolist()

    def _doubt(self, papers: np.ndarray) -> np.ndarray:
        """The chance of the less likely outcome, which is a half for a paper without a rank."""
        chance = np.nan_to_num(_look_up(*self._chances, papers), nan=0.5)
        return np.minimum(chance, 1 - chance)

    @cached_property
    def _chances(self) -> tuple[np.ndarray, np.ndarray]:
        if self.ranking is None:
            return np.empty(0, int), np.empty(0)
        standings = self.ranking.standings
        order = np.argsort(standings.paper)
        return standings.paper[order], standings.p_accept[order]

    @cached_property
    def _flags(self) -> list[tuple[Any, ...]]:
        flags = flags_of_kinds(self.viewer, [*WORK, self.also]).filter(self._among("paper"))
        return list((flags.filter(SHARED) if self.shared_only else flags).values_list(*FLAG_FIELDS))

    def _requests(self) -> list[Happening]:
        """Each review's latest, unless it was withdrawn."""
        requests = visible_requests(self.viewer).filter(self._among("review__paper"))
        names = "review__paper_id", "review_id", "pk", "state", "ending"
        latest = {row[1]: row for row in requests.values_list(*names)}
        return [
            Happening(paper, review, pk, State.REPAIRED if state == RequestState.CLOSED else state)
            for paper, review, pk, state, ending in latest.values()
            if state != RequestState.CLOSED or ending == RevisionRequest.Ending.ACCEPTED
        ]

    def _set_aside(self) -> list[Happening]:
        reviews = self.viewer.reviews().filter(self._among("paper"), pk__in=self._scores.set_aside)
        rows = reviews.values_list("paper_id", "pk")
        return [Happening(*row, 0, State.SET_ASIDE) for row in rows]

    @cached_property
    def _scores(self) -> "_Scores":
        return _count_scores(self.viewer.venue, self.viewer.venue.last_change(Part.SCORES))

    def _among(self, path: str) -> Q:
        return Q() if self.papers is None else Q(**{f"{path}__in": self.papers})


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
