"""PGPR from end to end: learn from earlier editions, then from the grades by variational EM."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from scipy.special import entr

from inference.pgpr import network
from inference.pgpr.data import Edition, Floats, Grades, totals
from inference.pgpr.estep import Observations, Priors
from inference.pgpr.grade_evidence import GradeEvidence
from inference.pgpr.network import Inputs, Weights
from inference.pgpr.quality import overall_quality
from inference.pgpr.relevance import FIRST_BELIEF
from inference.pgpr.vectors import Projection
from jobs.progress import Progress, silent

# The first guess from scores alone counts for as much as this many decided papers.
FIRST_GUESS_PAPERS = 5.0
MAX_ROUNDS, TOLERANCE, STEPS_A_ROUND = 30, 2e-3, 15

Part = tuple[slice, GradeEvidence]  # An edition's rows among the network's inputs, and its grades.


@dataclass(frozen=True)
class Model:
    weights: Weights
    papers: float  # How many decided papers it stands for.
    projection: Projection | None = None
    graded_papers: float = 0.0  # How many more it stands for through the grades that it has learned from.
    relevance: Floats = field(default_factory=FIRST_BELIEF.copy)  # What those showed; see `relevance.py`.

    @classmethod
    def untrained(cls, seed: int) -> "Model":
        return cls(network.first_weights(seed), FIRST_GUESS_PAPERS)

    @property
    def decided_papers(self) -> int:
        return round(self.papers - FIRST_GUESS_PAPERS)

    def without_text(self) -> "Model":
        silenced = {name: torch.zeros_like(self.weights[name]) for name in network.TEXT_LAYERS}
        return replace(self, weights=self.weights | silenced, projection=None)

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
    relevance: float | None = None  # Of the grades to agreement, from 0 to 1.


class Learner:
    """One edition beside its history, ready to be predicted with grades and without.

    The network learns from the history's decisions and then from its grades, and `model` is the result.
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
        prior_weight = self._share * (self.start.papers + self.start.graded_papers) / self._share.sum()
        self._weight = prior_weight + self._share * labelled
        self._weighted_targets = prior_weight * network.predict(
            self.start.weights, self.inputs
        ) + self._share * np.nan_to_num(labels)
        self.model = self.start
        if labelled.any():
            weights = network.train(
                self.start.weights, self.inputs, self._weighted_targets / self._weight, self._weight
            )
            papers = self.start.papers + float(self._share @ labelled)
            self.model = replace(self.start, weights=weights, papers=papers)
        self._learn_earlier_grades()

    def before_grades(self) -> Floats:
        """The chance that each review agrees, before any of this edition's own grades."""
        return self._predict(self.model.weights)[: len(self.edition)]

    def with_grades(
        self, grades: Grades, p_ignores: Floats | None = None, progress: Progress = silent
    ) -> Conformity:
        """Variational EM on `grades`. `p_ignores` discounts each grader."""
        before = self.before_grades()
        if not len(grades):
            return Conformity(before, np.full(len(before), np.sqrt(Priors().variance)), Priors(), 0, True)
        trust = np.ones(len(grades)) if p_ignores is None else 1 - p_ignores[grades.grader]
        evidence = GradeEvidence(self.edition, grades, trust, before, self.model.relevance)
        weights, rounds, converged = self._em([(slice(0, len(before)), evidence)], progress)
        variance = np.full(len(before), evidence.priors.variance)
        variance[evidence.graded] = evidence.posterior.variance
        mean = evidence.update(self._predict(weights)[: len(before)])
        return Conformity(mean, np.sqrt(variance), evidence.priors, rounds, converged, evidence.relevance)

    def with_majority_vote(self, grades: Grades) -> Floats:
        """The paper's baseline: a graded review's label is whether most of its grades are good."""
        observed = Observations.of(grades)
        votes = np.sign(totals(observed.review, np.sign(observed.value - 0.5), len(self.inputs)))
        weights = self._retrain(votes.clip(0, 1), np.abs(votes), self.model.weights)
        return self._predict(weights)[: len(self.edition)]

    def _learn_earlier_grades(self) -> None:
        """Keep the network that EM on the history's grades ends with (the paper's sections 3.4 and 5.5)."""
        predicted, belief = self._predict(self.model.weights, knowing_slots=True), self.model.relevance
        parts, first, papers = [], len(self.edition), self.model.graded_papers
        for earlier in self.history:
            rows, grades, first = slice(first, first + len(earlier)), earlier.grades, first + len(earlier)
            if len(grades):
                trust = 1 - _p_ignores(earlier)[grades.grader]
                evidence = GradeEvidence(earlier, grades, trust, predicted[rows], belief)
                parts.append((rows, evidence))
                belief = evidence.belief
                papers += evidence.relevance**2 * float(evidence.weight @ self._share[rows][evidence.graded])
        if parts:
            weights, _, _ = self._em(parts, knowing_slots=True)
            self._weighted_targets, self._weight = self._with_targets(*self._targets(parts, weights, True))
            self.model = replace(self.model, weights=weights, graded_papers=papers, relevance=belief)

    def _em(
        self, parts: Sequence[Part], progress: Progress = silent, knowing_slots: bool | None = None
    ) -> tuple[Weights, int, bool]:
        """The retrained weights, the number of rounds, and whether they settled."""
        weights = self.model.weights
        target, graded = self._targets(parts, weights, knowing_slots)
        for rounds in range(1, MAX_ROUNDS + 1):
            progress("Learning from the grades", rounds - 1)
            before, weights = target, self._retrain(target, graded, weights, STEPS_A_ROUND)
            target, graded = self._targets(parts, weights, knowing_slots)
            if np.abs(target - before).max() < TOLERANCE:
                return weights, rounds, True
        return weights, MAX_ROUNDS, False

    def _targets(
        self, parts: Sequence[Part], weights: Weights, knowing_slots: bool | None
    ) -> tuple[Floats, Floats]:
        """The E-step: (2, reviews) targets for the network, and how much each review's target counts."""
        predicted = self._predict(weights, knowing_slots)
        moved, graded = np.zeros((2, len(self.inputs)))
        for rows, evidence in parts:
            evidence.update(predicted[rows])
            moved[rows][evidence.graded], graded[rows][evidence.graded] = evidence.lesson(), evidence.weight
        return (network.predict(self.model.weights, self.inputs) + moved).clip(0, 1), graded

    def _predict(self, weights: Weights, knowing_slots: bool | None = None) -> Floats:
        known = bool(self.edition.slots) if knowing_slots is None else knowing_slots
        return network.predict(weights, self.inputs)[int(known)]

    def _with_targets(self, target: Floats, graded: Floats) -> tuple[Floats, Floats]:
        added = graded * self._share
        return self._weighted_targets + added * target, self._weight + added

    def _retrain(self, target: Floats, graded: Floats, start: Weights, steps: int = 100) -> Weights:
        targets, weight = self._with_targets(target, graded)
        return network.train(self.start.weights, self.inputs, targets / weight, weight, start, steps)


def _p_ignores(edition: Edition) -> Floats:
    return overall_quality(edition).graders.p_ignores if edition.p_ignores is None else edition.p_ignores


def learn_from_decisions(editions: Sequence[Edition], start: Model) -> Model:
    """The model that the next edition starts from: the decisions and grades of `editions` are its history."""
    return Learner(editions[0], editions, start).model


def entropy(probability: Floats) -> Floats:
    """In bits."""
    return (entr(probability) + entr(1 - probability)) / np.log(2)
