"""A reviewer's usual quality, from the few of their reviews that were graded.

A review's quality is its writer's usual quality plus a part of its own, and both are normal. How much of the
venue's variance lies between writers is unknown, so every figure is averaged over that share's posterior.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from grading.rubric import BEST, WORST

SHARES = np.linspace(0.05, 0.95, 10)
Z_90 = 1.645
# In units of the venue's precision. Grades that seem to add nothing to the prior are taken to add this.
LEAST_PRECISION = 0.1

Graded = Sequence[tuple[float, float]]  # the posterior mean and sd of each of one person's graded reviews


class Quality(NamedTuple):
    mean: float
    low: float  # with `high`, a 90% interval
    high: float


@dataclass(frozen=True)
class QualityPrior:
    mean: float
    variance: float  # of the quality of the venue's reviews
    weights: list[float]  # of each of SHARES

    def quality(self, graded: Graded) -> Quality | None:
        """None without a graded review: the venue's mean says nothing about one person."""
        if not graded:
            return None
        deviation, weight = self._evidence(graded)
        variances = 1 / (1 / (SHARES * self.variance) + weight.sum(0))
        means = variances * (weight * deviation).sum(0)
        shift = float(np.dot(self.weights, means))
        reach = Z_90 * float(np.sqrt(np.dot(self.weights, variances + (means - shift) ** 2)))
        ends = (self.mean + shift + step for step in (0, -reach, reach))
        return Quality(*(min(max(end, WORST), BEST) for end in ends))

    def _evidence(self, graded: Graded) -> tuple[np.ndarray, np.ndarray]:
        """What each review's grades say by themselves, and, reviews by SHARES, its weight for the writer.

        An assessed quality has been drawn towards the venue's mean already, so that is taken out first.
        """
        mean, sd = np.array(graded).T[:, :, None]
        posterior = 1 / np.maximum(sd, 0.01) ** 2
        precision = np.maximum(posterior - 1 / self.variance, LEAST_PRECISION / self.variance)
        deviation = (mean - self.mean) * (1 + 1 / (precision * self.variance))
        return deviation, 1 / (1 / precision + (1 - SHARES) * self.variance)


def fit_prior(people: Sequence[Graded]) -> QualityPrior | None:
    graded = [review for person in people for review in person]
    if not graded:
        return None
    mean, sd = np.array(graded).T
    flat = QualityPrior(float(mean.mean()), max(float(mean.var() + (sd**2).mean()), 0.01), [])
    deviation, weight = flat._evidence(graded)
    starts = np.cumsum([0, *(len(person) for person in people if person)])[:-1]
    total, pull = (np.add.reduceat(part, starts) for part in (weight, weight * deviation))
    between = SHARES * flat.variance
    within = (np.log(weight) - weight * deviation**2).sum(0)
    shared = (pull**2 / (total + 1 / between) - np.log1p(between * total)).sum(0)
    log_posterior = (within + shared) / 2 + np.log(SHARES * (1 - SHARES))
    weights = np.exp(log_posterior - log_posterior.max())
    return QualityPrior(flat.mean, flat.variance, (weights / weights.sum()).round(5).tolist())
