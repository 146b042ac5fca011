"""A posterior reduced to what is stored, and the questions that it answers without sampling again."""

from dataclasses import dataclass, replace

import numpy as np

from inference.bopa.result import Posterior
from inference.bopa.scores import Scores

GREY_ZONE = 0.2, 0.8


@dataclass(frozen=True)
class Standings:
    """One entry a paper, from best to worst. `paper` holds whatever numbers the caller knows them by."""

    slots: int
    paper: np.ndarray
    mean_rank: np.ndarray
    rank_lo: np.ndarray
    rank_hi: np.ndarray
    p_accept: np.ndarray
    mean_score: np.ndarray
    n_reviews: np.ndarray
    ess: np.ndarray
    rhat: np.ndarray
    quantiles: np.ndarray  # papers × N_QUANTILES, of the ranks as sampled
    # The rank to show for each rank as sampled, from 0. They differ once papers have been left out.
    shown_rank: np.ndarray
    decision_features: np.ndarray | None = None  # only a ranking of papers has them, and none of 1.0.0

    @classmethod
    def of(
        cls,
        posterior: Posterior,
        scores: Scores,
        slots: int,
        labels: np.ndarray,
        decision_features: np.ndarray | None = None,
    ) -> "Standings":
        mean_rank, quantiles = (
            posterior.mean_rank(),
            posterior.quantiles([0.05, 0.95, *posterior.even_levels()]),
        )
        low, high = quantiles[:, :2].T.astype(np.int32)
        standings = cls(
            slots=slots,
            paper=labels,
            mean_rank=mean_rank,
            rank_lo=low,
            rank_hi=high,
            p_accept=posterior.p_accept(slots),
            mean_score=scores.means(),
            n_reviews=scores.review_counts(),
            ess=posterior.ess,
            rhat=posterior.rhat,
            quantiles=quantiles[:, 2:],
            shown_rank=np.arange(len(labels) + 1.0),
            decision_features=decision_features,
        )
        return standings._select(np.argsort(mean_rank, kind="stable"))

    def __len__(self) -> int:
        return len(self.paper)

    def with_slots(self, slots: int) -> "Standings":
        return self if slots == self.slots else replace(self, slots=slots, p_accept=self._p_within(slots))

    def without(self, hidden: np.ndarray) -> "Standings":
        """Close the ranks over the papers in the mask, as if they had not been submitted.

        Every rank drops by the expected number of hidden papers at or above it. That leaves no gap in the
        places, the intervals or the sum of the chances from which a hidden paper's standing could be read.
        """
        if not hidden.any():
            return self
        ranks = np.arange(len(self.shown_rank))
        gone = np.bincount(self.quantiles[hidden].ravel(), minlength=len(ranks)) / self.quantiles.shape[1]
        rest = replace(self._select(~hidden), shown_rank=np.maximum.accumulate(ranks - np.cumsum(gone)))
        low, high = (rest._shown(bound) for bound in (rest.rank_lo, rest.rank_hi))
        mean_rank = np.interp(rest.mean_rank, ranks, rest.shown_rank).clip(1, max(len(rest), 1))
        return replace(
            rest, mean_rank=mean_rank, rank_lo=low, rank_hi=high, p_accept=rest._p_within(self.slots)
        )

    def rank_quantiles(self, place: int) -> np.ndarray:
        """Evenly spaced quantiles of the rank of the paper at an index."""
        return self._shown(self.quantiles[place])

    def close_ranks(self, sampled: np.ndarray) -> np.ndarray:
        """Ranks or counts of papers as sampled, on the scale that is shown."""
        return np.rint(self.shown_rank[sampled]).astype(int)

    def sampled_slots(self) -> float:
        """The number of slots that gives these chances with no paper left out."""
        if self.slots >= len(self):
            return len(self.shown_rank) - 1
        return sum(self._sampled_rank(self.slots))

    def above_line(self) -> np.ndarray:
        return np.arange(len(self)) < self.slots

    def in_grey_zone(self) -> np.ndarray:
        return (self.p_accept >= GREY_ZONE[0]) & (self.p_accept <= GREY_ZONE[1])

    def p_by_mean_score(self) -> np.ndarray:
        return share_in_top(self.mean_score, self.slots)

    def disagrees_with_mean(self) -> np.ndarray:
        """Papers that the mean score puts on the other side of the line, however its ties are broken."""
        return self.p_by_mean_score() == ~self.above_line()

    def _select(self, which: np.ndarray) -> "Standings":
        parts = {name: part for name, part in vars(self).items() if name not in ("slots", "shown_rank")}
        return replace(self, **{name: part[which] for name, part in parts.items() if part is not None})

    def _shown(self, sampled: np.ndarray) -> np.ndarray:
        return self.close_ranks(sampled).clip(1, max(len(self), 1))

    def _sampled_rank(self, shown: int) -> tuple[int, float]:
        """The last sampled rank that is within a shown one, and the part of the next that is."""
        last = int(np.searchsorted(self.shown_rank, shown, side="right")) - 1
        return last, (shown - self.shown_rank[last]) / (self.shown_rank[last + 1] - self.shown_rank[last])

    def _p_within(self, slots: int) -> np.ndarray:
        if slots >= len(self):
            return np.ones(len(self))
        last, part = self._sampled_rank(slots)
        inside, with_next = (
            (self.quantiles <= rank).sum(axis=1, dtype=np.uint16) / self.quantiles.shape[1]
            for rank in (last, last + 1)
        )
        return inside + part * (with_next - inside)


def share_in_top(values: np.ndarray, slots: int) -> np.ndarray:
    """Each value's chance to be among the highest `slots` when ties are broken at random."""
    _, level, count = np.unique(-values, return_inverse=True, return_counts=True)
    return ((slots - (np.cumsum(count) - count)) / count).clip(0, 1)[level]


def expected_wrong(p_accept: np.ndarray) -> float:
    """Equation 9: the wrong decisions to expect when each paper gets its likelier one."""
    return float(np.minimum(p_accept, 1 - p_accept).sum())


def rank_entropy(quantiles: np.ndarray) -> float:
    """The entropy in bits of a rank, from its quantiles. Ranks in one narrow bin count as equally likely."""
    width = max(1, round(float(quantiles.std()) / 4))
    share = np.unique(quantiles // width, return_counts=True)[1] / len(quantiles)
    return float((share * np.log2(width / share)).sum())
