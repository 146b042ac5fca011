"""Scoring predictions against labels, with bootstrap intervals.

Papers are resampled, not reviews: one decision makes all of a paper's labels.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from inference.pgpr.data import Floats, Ints, Mask, means

CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Estimate:
    """With its 95% interval."""

    value: float
    low: float
    high: float


class Bootstrap:
    """Every figure comes from the same resamples, so that differences between methods are paired."""

    def __init__(self, paper: Ints, label: Mask, seed: int = 0) -> None:
        papers, self.paper = np.unique(paper, return_inverse=True)
        self.label = label
        resamples = int(np.clip(4e6 / len(paper), 200, 1000))
        drawn = np.random.default_rng(seed).integers(len(papers), size=(resamples, len(papers)))
        # How often each paper counts: once in the first row, which is the sample itself.
        self.counts = np.array(
            [np.ones(len(papers)), *(np.bincount(row, minlength=len(papers)) for row in drawn)]
        )

    def scores(self, probability: Floats) -> dict[str, Estimate | None]:
        """A figure is None where the data leave it undefined, as AUC is with labels of one kind."""
        predicted, label = probability > 0.5, self.label
        hits, claimed, actual = self._total(predicted & label), self._total(predicted), self._total(label)
        size = self._total(np.ones(len(label)))
        miscalibration = np.abs(self._totals(_bins(probability), probability - label)).sum(axis=1)
        return {
            "accuracy": self.mean(predicted == label),
            "precision": _ratio(hits, claimed),
            "recall": _ratio(hits, actual),
            "f1": _ratio(2 * hits, claimed + actual),
            "auc": _ratio(self._ordered_pairs(probability), actual * (size - actual)),
            "calibration": _ratio(miscalibration, size),
        }

    def gain(self, probability: Floats, baseline: Floats) -> Estimate | None:
        """In accuracy."""
        return self.mean(((probability > 0.5) == self.label) * 1.0 - ((baseline > 0.5) == self.label))

    def mean(self, values: Floats | Mask) -> Estimate | None:
        return _ratio(self._total(values), self._total(np.ones(len(values))))

    def _ordered_pairs(self, probability: Floats) -> Floats:
        """Pairs in which the agreeing review has the higher chance; a tie counts half."""
        level = np.unique(probability, return_inverse=True)[1]
        pairs = []
        # One resample at a time: all at once take a gigabyte at 120,000 reviews.
        for counts in self.counts:
            positive, negative = (
                np.bincount(level, counts[self.paper] * side) for side in (self.label, ~self.label)
            )
            pairs.append(np.sum(positive * (negative.cumsum() - negative / 2)))
        return np.array(pairs)

    def _total(self, values: Floats | Mask) -> Floats:
        return self.counts @ np.bincount(self.paper, values)

    def _totals(self, column: Ints, values: Floats | Mask) -> Floats:
        return self.counts @ csr_array((values * 1.0, (self.paper, column)))


def calibration_curve(probability: Floats, label: Mask) -> list[tuple[float, float, int]]:
    """Mean prediction, share that agreed, and count, for each bin that holds reviews."""
    bins = _bins(probability)
    predicted, observed = (
        means(bins, values, CALIBRATION_BINS) for values in (probability, label.astype(np.float64))
    )
    return [(float(predicted[b]), float(observed[b]), int(n)) for b, n in enumerate(np.bincount(bins)) if n]


def _bins(probability: Floats) -> Ints:
    return np.minimum((probability * CALIBRATION_BINS).astype(np.int64), CALIBRATION_BINS - 1)


def _ratio(numerator: Floats, denominator: Floats) -> Estimate | None:
    if not denominator[0]:
        return None
    ratios = numerator[denominator > 0] / denominator[denominator > 0]
    return Estimate(float(ratios[0]), *np.percentile(ratios, [2.5, 97.5]).tolist())
