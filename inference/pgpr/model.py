"""PGPR from end to end: learn from earlier editions, then from the grades by variational EM."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.special import entr

from inference.pgpr import network
from inference.pgpr.data import Edition, Floats, Grades, totals
from inference.pgpr.estep import Observations, Posterior, Priors, e_step, learn_priors
from inference.pgpr.network import Inputs, Weights
from inference.pgpr.vectors import Projection
from jobs.progress import Progress, silent

# The first guess from scores alone counts for as much as this many decided papers.
FIRST_GUESS_PAPERS = 5.0
MAX_ROUNDS, TOLERANCE, STEPS_A_ROUND, PRIOR_UPDATES_A_ROUND = 30, 1e-3, 15, 8


@dataclass(frozen=True)
class Model:
    weights: Weights
    papers: float  # How many decided papers it stands for.
    projection: Projection | None = None

    @classmethod
    def untrained(cls, seed: int) -> "Model":
        return cls(network.first_weights(seed), FIRST_GUESS_PAPERS)

    @property
    def decided_papers(self) -> int:
        return round(self.papers - FIRST_GUESS_PAPERS)

    def without_text(self) -> "Model":
        silenced = {name: torch.zeros_like(self.weights[name]) for name in network.TEXT_LAYERS}
        return Model(self.weights | silenced, self.papers)

    def able_to_read(self, editions: Sequence[Edition]) -> "Model":
        """With a projection for these editions' sentences, unless it has one already."""
        texts = [text for edition in editions for text in edition.texts or ()]
        return self if self.projection else replace(self, projection=Projection.fit(texts))


@dataclass(frozen=True)
class Conformity:
    mean: Floats
    sd: Floats
    priors: Priors
    rounds: int
    converged: bool


class Learner:
    """One edition beside its history, ready to be predicted with grades and without.

    The edition's own decisions are dropped on the way in. A model to start from counts through its own
    predictions, which join the labels as soft targets that weigh as much as the papers it stands for.
    """

    def __init__(
        self, edition: Edition, history: Sequence[Edition], start: Model, text_only: bool = False
    ) -> None:
        self.edition, self.history = edition.undecided(edition.slots), history
        self.start = start.able_to_read([*history, edition])
        editions = [self.edition, *history]
        self.inputs = Inputs.of(editions, self.start.projection)
        labels = np.concatenate([e.labels for e in editions])
        labelled = np.isfinite(labels)
        if text_only:
            self.inputs = self.inputs.text_only()
            agreeing = (np.nansum(labels) + 1) / (labelled.sum() + 2)
            base_rate = {"bias": torch.logit(torch.tensor([agreeing], dtype=torch.float32))}
            self.start = replace(self.start, weights=self.start.weights | base_rate)

        # A paper's reviews share one decision, so together they count once.
        paper = self.inputs.paper.numpy()
        self._share = 1 / np.bincount(paper)[paper]
        prior_weight = self._share * self.start.papers / self._share.sum()
        self._weight = prior_weight + self._share * labelled
        self._weighted_targets = prior_weight * network.predict(
            self.start.weights, self.inputs
        ) + self._share * np.nan_to_num(labels)
        self.model = self.start
        if labelled.any():
            weights = network.train(
                self.start.weights, self.inputs, self._weighted_targets / self._weight, self._weight
            )
            self.model = replace(self.start, weights=weights, papers=float(self._weight.sum()))

    def before_grades(self) -> Floats:
        return self._predict(self.model.weights)[: len(self.edition)]

    def with_grades(
        self, grades: Grades, p_ignores: Floats | None = None, progress: Progress = silent
    ) -> Conformity:
        """Variational EM on `grades` and on the history's own. `p_ignores` discounts each grader."""
        observed = self._observations(grades, None if p_ignores is None else 1 - p_ignores[grades.grader])
        graded = totals(observed.review, observed.weight, len(self.inputs)).clip(max=1)
        weights, priors = self.model.weights, Priors()
        predicted = self._predict(weights)
        if len(observed.value):
            priors = replace(priors, bias_mean=float(np.mean(observed.value - predicted[observed.review])))
        posterior: Posterior = e_step(predicted, observed, priors)
        rounds, converged = 0, not len(observed.value)
        while not converged and rounds < MAX_ROUNDS:
            progress("Learning from the grades", rounds)
            before = posterior.mean
            for _ in range(PRIOR_UPDATES_A_ROUND):  # They settle slowly, and cost far less than the network.
                priors = learn_priors(predicted, observed, posterior, priors)
                posterior = e_step(predicted, observed, priors, posterior)
            weights = self._retrain(posterior.mean.clip(0, 1), graded, weights, STEPS_A_ROUND)
            predicted = self._predict(weights)
            posterior = e_step(predicted, observed, priors, posterior)
            rounds, converged = rounds + 1, bool(np.abs(posterior.mean - before).max() < TOLERANCE)
        own = slice(len(self.edition))
        return Conformity(
            posterior.mean[own].clip(0, 1), np.sqrt(posterior.variance[own]), priors, rounds, converged
        )

    def with_majority_vote(self, grades: Grades) -> Floats:
        """The paper's baseline: a graded review's label is whether most of its grades are good."""
        observed = self._observations(grades, None)
        votes = totals(observed.review, np.sign(observed.value - 0.5), len(self.inputs))
        weights = self._retrain(np.sign(votes).clip(0, 1), np.abs(np.sign(votes)), self.model.weights)
        return self._predict(weights)[: len(self.edition)]

    def _predict(self, weights: Weights) -> Floats:
        return network.predict(weights, self.inputs)[int(bool(self.edition.slots))]

    def _retrain(self, target: Floats, graded: Floats, start: Weights, steps: int = 100) -> Weights:
        added = graded * self._share
        weight = self._weight + added
        targets = (self._weighted_targets + added * target) / weight
        return network.train(self.start.weights, self.inputs, targets, weight, start, steps)

    def _observations(self, grades: Grades, trust: Floats | None) -> Observations:
        """This edition's grades and the history's, numbered as one. Graders are not matched across venues."""
        parts, reviews, graders = [Observations.of(grades, trust)], len(self.edition), grades.n_graders
        for earlier in self.history:
            given = earlier.grades
            parts.append(Observations.of(Grades(given.review + reviews, given.grader + graders, given.value)))
            reviews, graders = reviews + len(earlier), graders + given.n_graders
        return Observations(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def learn_from_decisions(editions: Sequence[Edition], start: Model) -> Model:
    """The model that the next edition starts from: every one of `editions` is history to it."""
    return Learner(editions[0], editions, start).model


def entropy(probability: Floats) -> Floats:
    """In bits."""
    return (entr(probability) + entr(1 - probability)) / np.log(2)
