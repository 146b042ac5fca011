"""A stored ranking as one viewer may see it. Everything that shows a rank reads it from here."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from textwrap import shorten
from typing import NamedTuple

import numpy as np
from django.db.models import Exists, OuterRef, Q, QuerySet

from inference.bopa.decisions import p_decision
from inference.bopa.standings import Standings
from inference.models.ranking import ReviewerEstimate
from inference.models.runs import Run
from inference.ranking.options import Method
from inference.ranking.precedent import Precedent, precedent_for
from inference.ranking.store import convergence_failure, load_review_effects, load_standings
from inference.runs import latest_run
from inference.staleness import stale_reason
from venues.access import Viewer
from venues.models import Paper, Review
from venues.models.submissions import SCORE_COUNTS


class RankedPaper(NamedTuple):
    paper: int  # its primary key
    rank: int
    mean_rank: float
    rank_lo: int
    rank_hi: int
    p_accept: float
    mean_score: float
    n_reviews: int
    ess: float
    rhat: float
    grey: bool
    disagrees: bool
    p_decision: float | None = None

    def was_ranked_on(self, scores: Sequence[float]) -> bool:
        """Whether the paper's present scores have the number and the mean that the run read."""
        return len(scores) == self.n_reviews and math.isclose(fmean(scores), self.mean_score, abs_tol=1e-6)


class ChanceWithout(NamedTuple):
    """What rests on one review."""

    paper: int  # its primary key
    p_accept: float
    p_accept_without: float


class ReviewChances(NamedTuple):
    """The same as arrays, with an entry for each review, by primary key."""

    review: np.ndarray
    paper: np.ndarray
    p_accept: np.ndarray
    p_accept_without: np.ndarray


@dataclass(frozen=True)
class Ranking:
    """Ranks run over all papers but the viewer's conflicts. Rows exist only for papers that they may open."""

    viewer: Viewer
    run: Run
    standings: Standings

    @classmethod
    def of(cls, viewer: Viewer, run: Run, slots: int | None = None) -> "Ranking":
        standings = load_standings(run, viewer.conflicted_paper_ids)
        return cls(viewer, run, standings.with_slots(slots or run.venue.slots or standings.slots))

    @property
    def slots(self) -> int:
        return self.standings.slots

    @property
    def size(self) -> int:
        return len(self.standings)

    @property
    def method(self) -> str:
        return Method(self.run.settings["method"]).label

    @cached_property
    def visible(self) -> np.ndarray:
        """A mask over the standings."""
        if self.viewer.is_chair:
            return np.ones(self.size, bool)
        return np.isin(self.standings.paper, list(self.viewer.papers().values_list("pk", flat=True)))

    @cached_property
    def under_review(self) -> np.ndarray:
        """A mask over the standings: the papers that have not been withdrawn or desk-rejected since."""
        gone = self.viewer.venue.papers.exclude(status=Paper.Status.ACTIVE).values_list("pk", flat=True)
        return ~np.isin(self.standings.paper, list(gone))

    @cached_property
    def precedent(self) -> Precedent | None:
        return None if self.standings.decision_features is None else precedent_for(self.viewer.venue)

    @cached_property
    def p_decision(self) -> np.ndarray | None:
        """The chance that this committee accepts each paper. None without earlier decisions to learn from."""
        features = self.standings.decision_features
        if features is None or self.precedent is None:
            return None
        chances = np.zeros(self.size)
        chances[self.under_review] = p_decision(
            features[self.under_review], self.precedent.committee, self.slots
        )
        return chances

    @cached_property
    def columns(self) -> dict[str, np.ndarray]:
        """RankedPaper's fields, for all of the standings."""
        standings = self.standings
        derived = {
            "rank": np.arange(1, self.size + 1),
            "grey": standings.in_grey_zone() & self.under_review,
            "disagrees": standings.disagrees_with_mean(),
            "p_decision": np.full(self.size, None) if self.p_decision is None else self.p_decision,
        }
        return {name: (vars(standings) | derived)[name] for name in RankedPaper._fields}

    def rows(self, places: np.ndarray | None = None) -> list[RankedPaper]:
        """The rows at these indexes of the standings; by default all, best first."""
        shown = self.visible if places is None else places[self.visible[places]]
        return list(map(RankedPaper, *(column[shown].tolist() for column in self.columns.values())))

    def row(self, paper_id: int) -> RankedPaper | None:
        return next(iter(self.rows(np.flatnonzero(self.standings.paper == paper_id))), None)

    @cached_property
    def review_chances(self) -> ReviewChances:
        """For the reviews whose scores the run read, of the papers that the viewer may open."""
        effects, standings = load_review_effects(self.run), self.standings
        if effects is None or not self.visible.any():
            return ReviewChances(np.empty(0, int), np.empty(0, int), np.empty(0), np.empty(0))
        places = np.flatnonzero(self.visible)
        places = places[np.argsort(standings.paper[places])]
        place = places[np.searchsorted(standings.paper[places], effects.paper).clip(max=len(places) - 1)]
        shown = standings.paper[place] == effects.paper
        if self.run.settings.get("weight_by_grades"):  # a review's effect would tell how it was graded
            shown &= ~np.isin(effects.review, list(self.viewer.own_review_ids))
        p_accept = standings.p_accept[place[shown]]
        without = (p_accept + effects.shift_at(standings.sampled_slots())[shown]).clip(0, 1)
        return ReviewChances(effects.review[shown], effects.paper[shown], p_accept, without)

    def chances_without(self, review_ids: Iterable[int] | None = None) -> dict[int, ChanceWithout]:
        """`review_chances` by review: for all of them, or for those named."""
        found = self.review_chances
        chosen = slice(None) if review_ids is None else np.isin(found.review, np.fromiter(review_ids, int))
        reviews, *columns = (column[chosen].tolist() for column in found)
        return dict(zip(reviews, map(ChanceWithout, *columns), strict=True))

    def unranked_ids(self) -> np.ndarray:
        """Papers under review that had no score when the run began."""
        active = self.viewer.papers().filter(status=Paper.Status.ACTIVE).values_list("pk", flat=True)
        return np.setdiff1d(np.fromiter(active, int), self.standings.paper, assume_unique=True)

    def borderline(self) -> list[int]:
        """How many papers stand at the accepting score or above: the median, within a 95% interval."""
        summary = self.run.diagnostics["shared"].get("borderline")
        return self.standings.close_ranks(np.array(summary[1:], int)).tolist() if summary else []

    def failure(self) -> str:
        return convergence_failure(self.run)

    def stale(self) -> str:
        return stale_reason(self.run)

    def warnings(self) -> list[str]:
        warnings = list(self.run.diagnostics["warnings"])
        if len(groups := self.run.diagnostics["linked_tracks"]) > 1:
            names = "; ".join(", ".join(track or "no track" for track in group) for group in groups)
            named = f": {shorten(names, 300)}" if self.viewer.sees_all_papers else ""
            warnings.append(
                f"Some tracks share no reviewer{named}. Ranks across them assume that their reviewers are "
                "equally strict, so compare papers within a track."
            )
        if single := int((self.visible & (self.standings.n_reviews == 1)).sum()):
            have = "paper has" if single == 1 else "papers have"
            warnings.append(f"{single:,} {have} only one review. A rank that rests on one is very uncertain.")
        return warnings


def ranking_for(viewer: Viewer, slots: int | None = None) -> Ranking | None:
    """The venue's latest ranking, at its own slots unless others are given."""
    run = latest_run(viewer.venue, Run.Kind.RANKING)
    return Ranking.of(viewer, run, slots) if run else None


def accept_chances(viewer: Viewer) -> dict[int, float]:
    ranking = ranking_for(viewer)
    return {row.paper: row.p_accept for row in ranking.rows()} if ranking else {}


def chances_without(viewer: Viewer, review_ids: Iterable[int] | None = None) -> dict[int, ChanceWithout]:
    """Each review's paper's chance with it and without it. Empty until there is a ranking."""
    ranking = ranking_for(viewer)
    return ranking.chances_without(review_ids) if ranking else {}


def reviewer_estimates(ranking: Ranking) -> QuerySet[ReviewerEstimate]:
    """Without anyone who reviewed only the viewer's conflicts: being listed would give them away."""
    viewer, estimates = ranking.viewer, ReviewerEstimate.objects.filter(run=ranking.run)
    hidden = Review.objects.filter(paper__in=viewer.conflicted_paper_ids, reviewer__isnull=False)
    seen = viewer.reviews().filter(SCORE_COUNTS, reviewer=OuterRef("member"))
    return estimates.exclude(Q(member__in=hidden.values("reviewer")) & ~Exists(seen)).select_related("member")
