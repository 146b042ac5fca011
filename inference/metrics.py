"""The figures that more than one model is judged by. Each has one definition, which is here.

`score`, `probability` and `label` hold one entry a case. `weights`, where given, says how often each case
counts, as in one resample of a bootstrap.
"""

from collections.abc import Iterable

import numpy as np

CALIBRATION_BINS = 10


def auc(score: np.ndarray, label: np.ndarray) -> float:
    """The chance that a positive case scores above a negative one; a tie counts half. NaN without both."""
    return float(weighted_aucs(score, label, [np.ones(len(label))])[0])


def weighted_aucs(score: np.ndarray, label: np.ndarray, weights: Iterable[np.ndarray]) -> np.ndarray:
    """`auc` under each of many weightings, with one sort for all of them."""
    level, aucs = np.unique(score, return_inverse=True)[1], []
    for weight in weights:
        positive, negative = (np.bincount(level, weight * side) for side in (label, ~label))
        pairs = positive.sum() * negative.sum()
        aucs.append(np.sum(positive * (negative.cumsum() - negative / 2)) / pairs if pairs else np.nan)
    return np.array(aucs)


def calibration_bins(probability: np.ndarray, label: np.ndarray) -> list[tuple[float, float, int]]:
    """The mean prediction, the share of positives and the count, for each bin that holds a case."""
    bins = _bin(probability)
    predicted, observed = np.bincount(bins, probability), np.bincount(bins, label)
    return [
        (float(predicted[b] / n), float(observed[b] / n), int(n))
        for b, n in enumerate(np.bincount(bins))
        if n
    ]


def calibration_error(probability: np.ndarray, label: np.ndarray, weights: np.ndarray | None = None) -> float:
    """The mean distance of a bin's share of positives from its mean prediction, weighted by its cases."""
    weights = np.ones(len(label)) if weights is None else weights
    return float(
        np.abs(np.bincount(_bin(probability), weights * (probability - label))).sum() / weights.sum()
    )


def brier_score(probability: np.ndarray, label: np.ndarray) -> float:
    """The mean squared error of the predictions."""
    return float(np.mean((probability - label) ** 2))


def clears_cut(mean_score: np.ndarray, cut: float, borderline: bool) -> np.ndarray:
    """Whether a mean would recommend acceptance, were it one review's score. A borderline `cut` does not."""
    return mean_score > cut + (1e-9 if borderline else -1e-9)


def krippendorff_alpha(review: np.ndarray, value: np.ndarray) -> float | None:
    """For interval data, with one entry a grade. None when no review has two, or all of those are alike."""
    count = np.bincount(review)
    paired = count[review] > 1
    review, value = review[paired], value[paired]
    if not len(value) or np.ptp(value) < 1e-9:
        return None
    squares = (value - np.bincount(review, value)[review] / count[review]) ** 2
    observed = np.sum(squares * count[review] / (count[review] - 1)) / len(value)
    return float(1 - observed / value.var(ddof=1))


def _bin(probability: np.ndarray) -> np.ndarray:
    return np.minimum((probability * CALIBRATION_BINS).astype(np.int64), CALIBRATION_BINS - 1)
