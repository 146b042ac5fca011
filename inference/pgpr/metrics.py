"""Scoring predictions against labels, with bootstrap intervals.

Papers are resampled, not reviews: one decision makes all of a paper's labels.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from inference.metrics import calibration_error, weighted_aucs
from inference.pgpr.data import Floats, Ints, Mask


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
        return {
            "accuracy": self.mean(predicted == label),
            "precision": _ratio(hits, claimed),
            "recall": _ratio(hits, actual),
            "f1": _ratio(2 * hits, claimed + actual),
            "auc": _estimate(weighted_aucs(probability, label, self._weights())),
            "calibration": _estimate(
                np.array([calibration_error(probability, label, w) for w in self._weights()])
            ),
        }

    def gain(self, probability: Floats, baseline: Floats) -> Estimate | None:
        """In accuracy."""
        return self.mean(((probability > 0.5) == self.label) * 1.0 - ((baseline > 0.5) == self.label))

    def mean(self, values: Floats | Mask) -> Estimate | None:
        return _ratio(self._total(values), self._total(np.ones(len(values))))

    def _weights(self) -> Iterator[Floats]:
        """How often each review counts. One resample at a time: all take a gigabyte at 120,000 reviews."""
        return (counts[self.paper] for counts in self.counts)

    def _total(self, values: Floats | Mask) -> Floats:
        return self.counts @ np.bincount(self.paper, values)


def _ratio(numerator: Floats, denominator: Floats) -> Estimate | None:
    return _estimate(numerator / np.where(denominator > 0, denominator, np.nan))


def _estimate(values: Floats) -> Estimate | None:
    """From a figure on the sample and then on each resample, which is NaN where it is undefined."""
    if np.isnan(values[0]):
        return None
    return Estimate(float(values[0]), *np.nanpercentile(values, [2.5, 97.5]).tolist())
