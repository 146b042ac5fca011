"""All of a viewer's papers as arrays, so that a page can sort and choose among 30,000 of them quickly.

Each array has an entry for each paper, in the order of `pks`, and is read only when it is first needed.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Avg, Case, Count, Max, Min, Q, QuerySet, When

from desk.models import Recommendation
from inference.flags.selectors import flags_of_kinds
from inference.models.attention import Flag
from inference.ranking.selectors import Ranking, ranking_for
from venues.access import Viewer
from venues.models import Paper, Part, Review
from venues.models.submissions import SCORE_COUNTS

Verdict = Recommendation.Verdict
ACCEPT, REJECT = 1, -1  # the sides, as `Scale.side` gives them


class State(IntEnum):
    ACCEPTED = ACCEPT
    UNDECIDED = 0
    REJECTED = REJECT
    NEITHER = 2  # a label that neither accepts nor rejects
    OUT_OF_REVIEW = 3


class ScoreSummary(NamedTuple):
    """Of the scores that count. All but `number` are NaN for a paper that has none."""

    number: np.ndarray
    mean: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray


class Findings(NamedTuple):
    """An entry for each review that has an open finding and a score that counts."""

    review: np.ndarray
    paper: np.ndarray  # its index in the overview
    score: np.ndarray
    chance_without: np.ndarray  # NaN where no ranking of the paper's present scores says


@dataclass(frozen=True)
class Overview:
    viewer: Viewer
    among: tuple[int, ...] | None = None  # primary keys, for a page that needs no other papers

    @cached_property
    def ranking(self) -> Ranking | None:
        return ranking_for(self.viewer)

    @property
    def pks(self) -> np.ndarray:
        return self._papers[0]

    @property
    def state(self) -> np.ndarray:
        return self._papers[1]

    @cached_property
    def rank(self) -> np.ndarray:
        return self._ranked("rank")

    @cached_property
    def chance(self) -> np.ndarray:
        """The chance on merit. Like the rank, it is NaN for a paper that was not ranked."""
        return self._ranked("p_accept")

    @cached_property
    def scores(self) -> ScoreSummary:
        venue = self.viewer.venue
        papers, *columns = _score_summary(venue.pk, venue.last_change(Part.SCORES))
        number, *others = (self._spread(papers.astype(int), column) for column in columns)
        return ScoreSummary(np.nan_to_num(number), *others)

    @cached_property
    def scores_changed(self) -> np.ndarray:
        """Ranked papers whose scores are no longer those that the ranking read."""
        same = self.scores.number == self._ranked("n_reviews")
        same &= np.isclose(self.scores.mean, self._ranked("mean_score"), rtol=0, atol=1e-6)
        return ~same & ~np.isnan(self.rank)

    def side_of(self, scores: np.ndarray) -> np.ndarray:
        """The side that each score recommends: 0 for one that recommends nothing, and for NaN."""
        venue = self.viewer.venue
        return np.nan_to_num(np.sign(scores - (np.nan if venue.cut is None else venue.scale.boundary)))

    @cached_property
    def advice(self) -> np.ndarray:
        """The side recommended, 0 for discussion, and NaN where there is no verdict."""
        side = Case(
            When(verdict=Verdict.ACCEPT, then=ACCEPT), When(verdict=Verdict.REJECT, then=REJECT), default=0
        )
        given = Recommendation.objects.filter(self._among("paper"), paper__venue=self.viewer.venue).exclude(
            verdict=""
        )
        return self._spread(*_columns(given.values_list("paper_id", side), 2, int))

    @cached_property
    def recommended(self) -> np.ndarray:
        """The side that the area chair recommends, or 0."""
        return np.nan_to_num(self.advice)

    @cached_property
    def discussion_asked(self) -> np.ndarray:
        return self.advice == 0

    @cached_property
    def open_flags(self) -> QuerySet[Flag]:
        """Findings on reviews, allegations in them, and what is amiss with a set of reviews."""
        # A rebuttal that is not answered asks for a reminder, and a venue can have thousands.
        left_out = (*Flag.CONTEXT, Flag.Kind.DISSENT, Flag.Kind.UNANSWERED)
        flags = flags_of_kinds(self.viewer, [kind for kind in Flag.Kind if kind not in left_out])
        return flags.filter(self._among("paper")).exclude(state=Flag.State.DISMISSED)

    @cached_property
    def flag_count(self) -> np.ndarray:
        [papers] = _columns(self.open_flags.values_list("paper_id"), 1, int)
        return np.nan_to_num(self._spread(*np.unique(papers, return_counts=True)))

    @cached_property
    def findings(self) -> Findings:
        faults = self.open_flags.exclude(kind__in=Flag.NO_FAULT)
        counted = Review.objects.filter(SCORE_COUNTS, removed=False, pk__in=faults.values("review"))
        review, paper, score = _columns(counted.values_list("pk", "paper_id", "score"), 3, float)
        index, found = _find(self.pks, paper.astype(int))
        review, index, score = review[found].astype(int), index[found], score[found]
        without = np.full(len(review), np.nan)
        if self.ranking and len(review):
            chances = self.ranking.review_chances
            order = np.argsort(chances.review, kind="stable")
            at, known = _find(chances.review[order], review)
            known &= ~self.scores_changed[index]
            without[known] = chances.p_accept_without[order[at[known]]]
        return Findings(review, index, score, without)

    def mask(self, pks: Iterable[int]) -> np.ndarray:
        return np.isin(self.pks, np.fromiter(pks, int))

    def index_of(self, pk: int) -> int:
        return int(np.searchsorted(self.pks, pk))

    @cached_property
    def _papers(self) -> np.ndarray:
        state = Case(
            When(~Q(status=Paper.Status.ACTIVE), then=State.OUT_OF_REVIEW.value),
            When(outcome=Paper.Outcome.ACCEPT, then=State.ACCEPTED.value),
            When(outcome=Paper.Outcome.REJECT, then=State.REJECTED.value),
            When(decision="", then=State.UNDECIDED.value),
            default=State.NEITHER.value,
        )
        papers = _columns(self.viewer.papers().filter(self._among("pk")).values_list("pk", state), 2, int)
        return papers[:, np.argsort(papers[0])]

    def _among(self, path: str) -> Q:
        return Q() if self.among is None else Q(**{f"{path}__in": self.among})

    def _ranked(self, column: str) -> np.ndarray:
        if self.ranking is None:
            return np.full(len(self.pks), np.nan)
        return np.append(self.ranking.columns[column], np.nan)[self._standing]

    @cached_property
    def _standing(self) -> np.ndarray:
        """Each paper's index in the ranking's standings, or -1."""
        papers = self.ranking.standings.paper if self.ranking else np.empty(0, int)
        return np.nan_to_num(self._spread(papers, np.arange(len(papers))), nan=-1).astype(int)

    def _spread(self, papers: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Values of some papers as an array over all of them, with NaN for the rest."""
        spread = np.full(len(self.pks), np.nan)
        index, found = _find(self.pks, papers)
        spread[index[found]] = values[found]
        return spread


@lru_cache(maxsize=4)
def _score_summary(venue_id: int, changed_at: datetime) -> np.ndarray:
    """Decisions leave it as it is, so a meeting reads the reviews once."""
    reviews = Review.objects.filter(SCORE_COUNTS, venue_id=venue_id, removed=False).values_list("paper_id")
    return _columns(reviews.annotate(Count("pk"), Avg("score"), Min("score"), Max("score")), 5, float)


def _columns(rows: QuerySet[Any, Any], width: int, kind: type) -> np.ndarray:
    """Rows of numbers as an array for each column. The ORM's work on each row would double the time."""
    chunks: Any = rows.query.get_compiler(rows.db).execute_sql()
    return np.fromiter(chain.from_iterable(chain.from_iterable(chunks)), kind).reshape(-1, width).T


def _find(ordered: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each wanted value is in an ordered array, and whether it is there at all."""
    index = np.searchsorted(ordered, wanted)
    return index, np.append(ordered, -1)[index] == wanted
