"""The calibrated method's part in `effects`. Given the perceived values, a paper's quality is normal."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from inference.bopa.compiled import kernel
from inference.bopa.effects import Tally

LEAST_LIKELIHOOD = 1e-12
_REACH, _STEPS = 5.0, 400  # of a table of the normal distribution, in sds and in entries an sd
_NORMAL = ndtr((np.arange(2 * _REACH * _STEPS) + 0.5) / _STEPS - _REACH).astype(np.float32)


class ReviewDraws(NamedTuple):
    """One draw, with an entry for each review in the order of the tally's scores."""

    reviewer: np.ndarray
    weight: np.ndarray
    leniency: np.ndarray  # its reviewer's, as are the next two
    leniency_sd: np.ndarray  # of the prior: 0 for an anonymous review
    precision: np.ndarray
    residual: np.ndarray  # the perceived value, less quality and leniency
    low: np.ndarray  # the cut points around its level
    high: np.ndarray


def tally_qualities(
    tally: Tally, quality: np.ndarray, quality_sd: float, precision_shape: float, reviews: ReviewDraws
) -> None:
    """Count one draw. `precision_shape` is that of the precisions' Gamma prior."""
    paper, evidence = tally.scores.paper, reviews.weight * reviews.precision
    pull = evidence * (quality[paper] + reviews.residual)
    mean, variance = _normal(quality_sd, _of_others(paper, evidence), _of_others(paper, pull))
    whole_mean, whole_variance = _normal(quality_sd, np.bincount(paper, evidence), np.bincount(paper, pull))
    weight = np.append(
        tally.tamed(-np.log(_likelihood(reviews, mean, variance, precision_shape))), np.ones(len(quality))
    )
    tally.weight += weight
    mean, sd = np.append(mean, whole_mean), np.sqrt(np.append(variance, whole_variance)).clip(1e-12)
    _add_chances(mean, sd, weight, quality[tally.paper], *tally.thresholds(quality), _NORMAL, tally.inside)


def _of_others(group: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each review, the sum over the other reviews of its group."""
    return np.bincount(group, values)[group] - values


def _normal(prior_sd: np.ndarray | float, evidence: np.ndarray, pull: np.ndarray) -> tuple[np.ndarray, ...]:
    """The posterior mean and variance of a normal effect."""
    variance = prior_sd**2 / (1 + prior_sd**2 * evidence)
    return variance * pull, variance


def _likelihood(
    reviews: ReviewDraws, quality_mean: np.ndarray, quality_variance: np.ndarray, precision_shape: float
) -> np.ndarray:
    """The chance of each review's level, given only what its reviewer's other reviews say of that reviewer.

    With the leniency and precision as drawn, an outlying review would have all its weight on a few draws.
    The precision is averaged out by Gauss-Hermite quadrature on its cube root, which is near normal (Wilson
    and Hilferty 1931).
    """
    reviewer, evidence = reviews.reviewer, reviews.weight * reviews.precision
    pull = evidence * (reviews.leniency + reviews.residual)
    mean, variance = _normal(reviews.leniency_sd, _of_others(reviewer, evidence), _of_others(reviewer, pull))
    low, high = (bound - quality_mean - mean for bound in (reviews.low, reviews.high))
    shape = precision_shape + (np.bincount(reviewer)[reviewer] - 1) / 2
    rate = precision_shape + _of_others(reviewer, reviews.weight * reviews.residual**2 / 2)
    total, root_sd, noise = np.zeros(len(low)), 1 / (3 * np.sqrt(shape)), rate / (shape * reviews.weight)
    for node, share in ((-(3**0.5), 1 / 6), (0, 2 / 3), (3**0.5, 1 / 6)):
        root = 1 + root_sd * (node - root_sd)
        sd = np.sqrt(quality_variance + variance + noise / (root * root * root))
        total += share * (ndtr(high / sd) - ndtr(low / sd))
    return total.clip(LEAST_LIKELIHOOD)


@kernel
def _add_chances(
    mean: np.ndarray,
    sd: np.ndarray,
    weight: np.ndarray,
    quality: np.ndarray,
    last_in: np.ndarray,
    first_out: np.ndarray,
    normal: np.ndarray,
    inside: np.ndarray,
) -> None:
    for row in range(len(mean)):
        scale = _STEPS / sd[row]
        for knot in range(len(last_in)):
            threshold = first_out[knot] if quality[row] >= last_in[knot] else last_in[knot]
            entry = (mean[row] - threshold) * scale + _REACH * _STEPS
            inside[row, knot] += weight[row] * normal[int(min(max(entry, 0.0), len(normal) - 1.0))]
