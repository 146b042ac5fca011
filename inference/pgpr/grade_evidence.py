"""One edition's grades as evidence of which reviews agree with the decision: the E-step of PGPR's EM."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from inference.pgpr.data import Edition, Floats, Grades, totals
from inference.pgpr.estep import Observations, Posterior, Priors, e_step, learn_priors
from inference.pgpr.relevance import LEVELS, believed_relevance

PRIOR_UPDATES_A_ROUND = 8  # In the first round. They settle slowly, and cost far less than the network.
E_STEP_TOLERANCE = 1e-4
# Grades always count a little, as the paper has it. At this level they change next to no prediction's side.
LEAST_RELEVANCE = 0.1


class GradeEvidence:
    """The paper's model, but a review that agrees is graded better by a measured `gap`, and not by 1.

    `trust` discounts each grade, `before` is the network's prediction without these grades, and `belief` is
    what earlier editions have shown of the grades' relevance.
    """

    def __init__(
        self, edition: Edition, grades: Grades, trust: Floats, before: Floats, belief: Floats
    ) -> None:
        self.graded, review = np.unique(grades.review, return_inverse=True)
        self._observed = Observations.of(replace(grades, review=review), trust)
        self._before = self._chance = before[self.graded]
        self.weight = totals(review, trust, len(self.graded)).clip(max=1)
        self.priors = Priors(bias_mean=float(self._observed.value.mean()))
        self.posterior = e_step(
            np.zeros(len(self.graded)), self._observed, self.priors, None, E_STEP_TOLERANCE
        )
        for _ in range(PRIOR_UPDATES_A_ROUND):
            self.posterior = self._sweep(np.zeros(len(self.graded)))

        seen, noise = self._seen()
        weight = 1 / (self.priors.variance + noise)
        self.belief = believed_relevance(edition, self.graded, seen, weight, self._before, belief)
        self.relevance = max(float(self.belief @ LEVELS), LEAST_RELEVANCE)
        variance = np.average((seen - np.average(seen, weights=weight)) ** 2, weights=weight)
        agreeing = self._before.mean()
        self._gap = self.relevance * np.sqrt(variance / max(agreeing * (1 - agreeing), 0.05))
        # How reviews' quality varies apart from their agreement.
        unexplained = variance * (1 - self.relevance**2)
        self._spread = max(unexplained - np.average(noise, weights=weight), unexplained / 4)

    def update(self, predicted: Floats) -> Floats:
        """The edition's chances of agreeing, from the network's `predicted` ones and the grades."""
        prior = predicted[self.graded]
        self.posterior = self._sweep(self._gap * (prior - prior.mean()))
        seen, noise = self._seen()
        variance = self._spread + noise
        midway = np.average(seen - self._gap * self._chance, weights=1 / variance) + self._gap / 2
        self._chance = expit(logit(prior) + self._gap * (seen - midway) / variance)
        chance = predicted.copy()
        chance[self.graded] = self._chance
        return chance

    def lesson(self) -> Floats:
        """How far the network should move its first prediction for each graded review.

        It is held back where the grades say little. Over many rounds and reviews, the smallest push towards
        what graders like would otherwise add up without limit.
        """
        return np.sqrt(self.relevance) * (self._chance - self._before)

    def _sweep(self, expected: Floats) -> Posterior:
        posterior = e_step(expected, self._observed, self.priors, self.posterior, E_STEP_TOLERANCE)
        self.priors = learn_priors(expected, self._observed, posterior, self.priors)
        return posterior

    def _seen(self) -> tuple[Floats, Floats]:
        """Each graded review's mean grade, corrected for the graders, and the variance of that mean."""
        grades, found, size = self._observed, self.posterior, len(self.graded)
        trust = grades.weight * (found.shape / found.rate)[grades.grader]
        precision = totals(grades.review, trust, size) + 1e-6
        return totals(
            grades.review, trust * (grades.value - found.bias[grades.grader]), size
        ) / precision, 1 / precision
