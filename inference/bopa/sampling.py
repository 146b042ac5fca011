"""Runs chains side by side until they agree, in memory that does not grow with the time taken."""

import os
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from inference.bopa.diagnostics import rhat_and_ess
from inference.bopa.result import DEFAULT_TIME_LIMIT, RHAT_MOST, Convergence, Posterior, blocks, interval
from jobs.progress import Progress, silent

# Fixed, not the number of cores, so that a seed gives the same draws on a larger machine.
CHAINS = 4
FEWEST_DRAWS, MOST_DRAWS = 500, 4000  # kept from each chain
WARM_UP_STEPS = 4
STEPS = 20  # in which a chain's draws are taken; progress and the clock are looked at after each


class Draws(NamedTuple):
    """Some draws of one chain, a row each."""

    merit: np.ndarray  # of each paper: the ranking is its order, highest first
    shared: dict[str, np.ndarray]
    reviewers: dict[str, np.ndarray]


class Chain(Protocol):
    def advance(self, draws: int, thin: int) -> Draws:
        """Take `draws` more draws, `thin` sweeps apart."""


@dataclass(frozen=True)
class Plan:
    seed: int = 0
    time_limit: float = DEFAULT_TIME_LIMIT  # seconds
    draws: int | None = None  # kept from each chain; by default, more where they are cheap
    progress: Progress = silent
    review_effects: bool = False  # whether to work out what rests on each review
    start: Mapping[str, float] | None = None  # the means of the shared quantities in a run on like scores


def sample(
    start_chain: Callable[[np.random.Generator], Chain], n_papers: int, thin: int, plan: Plan
) -> Posterior:
    """Sample until convergence or the time limit. Each further round doubles the length and the thinning.

    With the plan's `start`, the shared quantities have converged before, and only the papers must again.
    """
    deadline = time.monotonic() + plan.time_limit
    step = 2 * max(2, (plan.draws or min(max(400_000 // n_papers, FEWEST_DRAWS), MOST_DRAWS)) // (2 * STEPS))
    chains = [start_chain(rng) for rng in np.random.default_rng(plan.seed).spawn(CHAINS)]
    kept = _Kept(n_papers, step * STEPS)
    sweeps, stage = 0, "Sampling"
    with ThreadPoolExecutor(min(CHAINS, os.cpu_count() or 1)) as pool:
        for done in range(WARM_UP_STEPS):
            plan.progress("Warming up", done, WARM_UP_STEPS)
            list(pool.map(lambda chain: chain.advance(1, step * thin), chains))
            sweeps += step * thin
            if time.monotonic() > deadline:
                break
        while True:
            while kept.filled < kept.capacity:
                plan.progress(stage, kept.filled, kept.capacity)
                kept.add(list(pool.map(_ranked_draws, chains, [step] * CHAINS, [thin] * CHAINS)))
                sweeps += step * thin
                if time.monotonic() > deadline:
                    break
            plan.progress("Checking convergence")
            rhat, ess, convergence = kept.diagnose(pool, with_shared=plan.start is None)
            if convergence.reached or time.monotonic() > deadline:
                break
            stage = "Sampling on, until the figures settle"
            kept.drop_every_other()
            thin *= 2
    return Posterior(
        ranks=kept.ranks[:, : kept.filled],
        rhat=rhat,
        ess=ess,
        shared={name: draws[:, : kept.filled] for name, draws in kept.shared.items()},
        reviewers={
            name: interval(draws[:, : kept.filled].reshape(CHAINS * kept.filled, -1))
            for name, draws in kept.reviewers.items()
        },
        convergence=convergence,
        sweeps=sweeps,
        rank_step=kept.rank_step,
        started_warm=plan.start is not None,
    )


def _ranked_draws(chain: Chain, draws: int, thin: int) -> tuple[np.ndarray, Draws]:
    drawn = chain.advance(draws, thin)
    size = drawn.merit.shape[1]
    ranks, falling = np.empty_like(drawn.merit, np.uint16), -(-np.arange(size, 0, -1) // _rank_step(size))
    for row, merit in zip(ranks, drawn.merit, strict=True):
        row[np.argsort(merit)] = falling
    return ranks, drawn


def _rank_step(n_papers: int) -> int:
    return -(-n_papers // np.iinfo(np.uint16).max)


class _Kept:
    """The draws so far, each kind as chains × capacity × quantities."""

    def __init__(self, n_papers: int, capacity: int) -> None:
        self.capacity, self.filled = capacity, 0
        self.rank_step = _rank_step(n_papers)
        self.ranks = np.empty(
            (CHAINS, capacity, n_papers), np.min_scalar_type(-(-n_papers // self.rank_step))
        )
        self.shared: dict[str, np.ndarray] = {}
        self.reviewers: dict[str, np.ndarray] = {}

    def add(self, chains: list[tuple[np.ndarray, Draws]]) -> None:
        rows = slice(self.filled, self.filled + len(chains[0][0]))
        for chain, (ranks, drawn) in enumerate(chains):
            self.ranks[chain, rows] = ranks
            kinds = (self.shared, drawn.shared, np.float64), (self.reviewers, drawn.reviewers, np.float16)
            for store, new, dtype in kinds:
                for name, values in new.items():
                    if name not in store:
                        store[name] = np.empty((CHAINS, self.capacity, *values.shape[1:]), dtype)
                    store[name][chain, rows] = values
        self.filled = rows.stop

    def drop_every_other(self) -> None:
        self.filled //= 2
        for draws in (self.ranks, *self.shared.values(), *self.reviewers.values()):
            for chain in draws:  # one at a time, since the copy overlaps its source
                chain[: self.filled] = chain[1::2]

    def diagnose(self, pool: Executor, with_shared: bool) -> tuple[np.ndarray, np.ndarray, Convergence]:
        n_papers = self.ranks.shape[2]
        parts = [self.ranks[:, : self.filled, block] for block in blocks(n_papers, CHAINS * self.filled)]
        parts += [draws[:, : self.filled, None] for draws in self.shared.values() if with_shared]
        rhat, ess = np.concatenate(list(pool.map(rhat_and_ess, parts)), axis=1)
        settled = float((rhat[:n_papers] <= RHAT_MOST).mean())
        return rhat[:n_papers], ess[:n_papers], Convergence(float(rhat.max()), settled, float(ess.min()))
