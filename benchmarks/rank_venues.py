"""Simulated venues whose true order is known, for the ranking's benchmarks and tests."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from inference.bopa.scores import Scores

KDD_2015 = 752, 595, 2919  # papers, reviewers, reviews
KDD_SLOTS = 160
SCALE = np.array([-5.0, -2, -1, 1, 2, 5])  # KDD 2015's six levels
LEVEL_SHARES = np.array([0.07, 0.25, 0.28, 0.23, 0.14, 0.03])


@dataclass(frozen=True)
class Reviewers:
    """How simulated reviewers score. The papers' quality has sd 1."""

    offset_sd: float = 0.0
    noise_sd: float = 0.8
    own_cuts_sd: float = 0.0
    share_random: float = 0.0


MODELS = {
    "no offsets": Reviewers(),
    "NeurIPS 2014's variances": Reviewers(offset_sd=(0.24 / 1.28) ** 0.5, noise_sd=(1.27 / 1.28) ** 0.5),
    "strong offsets": Reviewers(offset_sd=1.0),
    "own cut points": Reviewers(own_cuts_sd=0.6),
    "a tenth at random": Reviewers(share_random=0.1),
}


def simulate(model: Reviewers, seed: int, size: tuple[int, int, int] = KDD_2015) -> tuple[Scores, np.ndarray]:
    """The scores, and each paper's true quality."""
    rng = np.random.default_rng(seed)
    n_papers, n_reviewers, n_reviews = size
    paper = np.arange(n_reviews) % n_papers
    reviewer = rng.permutation(n_reviews) % n_reviewers
    while len(repeats := _repeats(paper * n_reviewers + reviewer)):
        reviewer[repeats] = rng.integers(n_reviewers, size=len(repeats))
    quality = rng.normal(size=n_papers)
    offset = rng.normal(0, model.offset_sd, n_reviewers)
    perceived = quality[paper] + offset[reviewer] + rng.normal(0, model.noise_sd, n_reviews)
    cuts = ndtri(np.cumsum(LEVEL_SHARES)[:-1]) * perceived.std()
    own_cuts = cuts + rng.normal(0, model.own_cuts_sd, (n_reviewers, len(cuts)))
    level = (perceived[:, None] > own_cuts[reviewer]).sum(axis=1)
    at_random = (rng.random(n_reviewers) < model.share_random)[reviewer]
    level[at_random] = rng.integers(len(SCALE), size=at_random.sum())
    return Scores(paper, reviewer, SCALE[level], cut=0.0), quality


def _repeats(keys: np.ndarray) -> np.ndarray:
    return np.setdiff1d(np.arange(len(keys)), np.unique(keys, return_index=True)[1])
