"""What both methods return. Ranks count from 1, the best, and leave the borderline paper out."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from inference.bopa.effects import ReviewEffects

RHAT_MOST, SHARE_MOST, RHAT_ALL, MIN_ESS = 1.01, 0.999, 1.02, 400
DEFAULT_TIME_LIMIT = 600.0
# A rank distribution is stored as this many evenly spaced quantiles, which give any P(rank <= k) to 0.0025.
N_QUANTILES = 200


class Interval(NamedTuple):
    """A posterior mean and central 90% interval, of one quantity or of an array of them."""

    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray


@dataclass(frozen=True)
class Convergence:
    """The worst figures count the shared quantities (cut points, spreads, borderline) with the papers."""

    worst_rhat: float
    share_settled: float  # of the papers, with R-hat at most RHAT_MOST
    least_ess: float

    @property
    def reached(self) -> bool:
        return self.worst_rhat <= RHAT_ALL and self.share_settled >= SHARE_MOST and self.least_ess >= MIN_ESS


@dataclass(frozen=True)
class Posterior:
    ranks: np.ndarray  # chains × draws × papers
    rhat: np.ndarray
    ess: np.ndarray
    shared: dict[str, np.ndarray]  # chains × draws, of each quantity that belongs to the whole venue
    reviewers: dict[str, Interval]  # leniency (in score points) and precision, or reliability
    convergence: Convergence
    sweeps: int  # of each chain, warm-up included
    review_effects: ReviewEffects | None = None  # if the plan asked for them
    # Above 65,535 papers, `ranks` counts in steps of this many, so that each still fits in two bytes.
    rank_step: int = 1
    started_warm: bool = False

    @property
    def draws(self) -> np.ndarray:
        return self.ranks.reshape(-1, self.ranks.shape[2])

    def mean_rank(self) -> np.ndarray:
        return self.rank_step * self.draws.mean(axis=0) - (self.rank_step - 1) / 2

    def rank(self) -> np.ndarray:
        """Each paper's place in the order of mean rank."""
        return np.argsort(np.argsort(self.mean_rank(), kind="stable")) + 1

    def p_accept(self, slots: int) -> np.ndarray:
        draws, last = self.draws, -(-min(slots, self.ranks.shape[2]) // self.rank_step)
        return np.concatenate([(draws[:, part] <= last).mean(axis=0) for part in blocks(*draws.shape[::-1])])

    def quantiles(self, levels: np.ndarray | list[float] | None = None) -> np.ndarray:
        """Papers × levels of ranks; by default those that stand for a whole distribution."""
        found = column_quantiles(self.draws, self.even_levels() if levels is None else levels)
        if self.rank_step == 1:
            return found
        ranks = np.multiply(found, self.rank_step, dtype=np.uint32)
        return ranks.clip(max=self.ranks.shape[2], out=ranks)

    def even_levels(self) -> np.ndarray:
        """Fewer where ranks count in steps, which bounds what is stored."""
        return even_levels(N_QUANTILES // min(self.rank_step**2, 10))

    def without_draws(self) -> "Posterior":
        """All but the ranks, which take most of the memory."""
        return replace(self, ranks=self.ranks[:, :, :0].copy())


def even_levels(count: int = N_QUANTILES) -> np.ndarray:
    return (np.arange(count) + 0.5) / count


def blocks(count: int, rows: int) -> list[slice]:
    """Ranges of columns that are small enough for their working copies to stay in the cache."""
    width = max(1, 250_000 // rows)
    return [slice(start, start + width) for start in range(0, count, width)]


def column_quantiles(draws: np.ndarray, levels: np.ndarray | list[float]) -> np.ndarray:
    picks = (np.asarray(levels) * len(draws)).astype(int)
    parts = (draws[:, block].T.astype(np.float32, order="C") for block in blocks(draws.shape[1], len(draws)))
    return np.concatenate([np.sort(part)[:, picks].astype(draws.dtype) for part in parts])


def interval(draws: np.ndarray) -> Interval:
    """Summarise draws × quantities."""
    low, high = column_quantiles(draws, [0.05, 0.95]).T.astype(float)
    return Interval(draws.mean(axis=0, dtype=float), low, high)
