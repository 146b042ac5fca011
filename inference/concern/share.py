"""The share of poor reviews in a venue, from the grades of a random sample."""

import numpy as np
from scipy.special import softmax

from inference.pgpr.data import Floats

SHARES = np.linspace(0, 1, 401)


def likeliest_share(log_ratio: Floats) -> float:
    """`log_ratio` is each review's evidence of being poor, so a doubtful review counts in part."""
    return float(SHARES[np.argmax(_log_likelihood(log_ratio, SHARES))])


def share_interval(log_ratio: Floats) -> tuple[float, float]:
    """A 90% interval, under Jeffreys' prior."""
    middles = (SHARES[1:] + SHARES[:-1]) / 2
    below = softmax(_log_likelihood(log_ratio, middles) - np.log(middles * (1 - middles)) / 2).cumsum()
    low, high = np.searchsorted(below, [0.05, 0.95])
    return float(SHARES[low]), float(SHARES[high + 1])


def _log_likelihood(log_ratio: Floats, shares: Floats) -> Floats:
    levels, counts = np.unique(log_ratio.round(2), return_counts=True)
    return np.log1p(shares[:, None] * np.expm1(levels.clip(-30, 30))) @ counts
