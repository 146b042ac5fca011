"""The chance that a committee accepts a paper, learned from how earlier committees followed their scores.

A committee reads the same scores as the ranking, so it is more predictable than a paper's true rank is. This
is a logistic regression on two figures that do not depend on the scale. Only their weights carry over from
the earlier years: each year has an intercept of its own, and this year's is set so as to fill the slots.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy  # its modules load on first use, which spares every command half a second
from scipy.special import expit

from inference.bopa.scores import ANONYMOUS, Scores

LENIENCY_SHRINKAGE = 2  # as if each reviewer had given this many more scores, all typical
WEIGHT_SD = 5.0  # of the weights' normal prior, which keeps them finite where scores alone decided


class Year(NamedTuple):
    """An earlier edition's decided papers."""

    features: np.ndarray
    accepted: np.ndarray


class Committee(NamedTuple):
    """What carries over from the earlier years."""

    weights: np.ndarray
    rounding: float  # the mean of their papers' third feature


def decision_features(scores: Scores) -> np.ndarray:
    """Papers × 3: the mean score, what allowing for leniency adds to it, and its variance from rounding.

    The unit is the sd of the mean score. The means count one more score, an average one, so that a single
    score says less than several do. Rounding is that of each opinion to the nearest level of the scale.
    """
    value, counts = scores.value - scores.value.mean(), scores.review_counts() + 1
    known, loads = scores.reviewer != ANONYMOUS, scores.reviewer_loads()
    reviewer, paper = scores.reviewer[known], scores.paper[known]
    plain = allowed = np.bincount(scores.paper, value) / counts
    for _ in range(20 if loads.max(initial=0) > 1 else 0):
        leniency = np.bincount(reviewer, value[known] - allowed[paper]) / (loads + LENIENCY_SHRINKAGE)
        allowed = plain - np.bincount(paper, leniency[reviewer], len(plain)) / counts
    steps, unit = np.diff(np.unique(value)), max(plain.std(), 1e-9)
    rounding = (np.median(steps) if len(steps) else 0) ** 2 / 12 * (counts - 1) / counts**2
    return np.column_stack([plain / unit, (allowed - plain) / unit, rounding / unit**2])


def learn_committee(years: Sequence[Year]) -> Committee:
    """Each year must have both accepted and rejected papers."""
    year = np.repeat(np.arange(len(years)), [len(each.accepted) for each in years])
    features, accepted = map(np.concatenate, zip(*years, strict=True))
    design = np.column_stack([features[:, :2], np.eye(len(years))[year]])

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        logit, prior = design @ parameters, parameters * (np.arange(len(parameters)) < 2) / WEIGHT_SD**2
        value = np.sum(np.logaddexp(0, logit) - accepted * logit) + prior @ parameters / 2
        return value, design.T @ (expit(logit) - accepted) + prior

    return Committee(
        scipy.optimize.minimize(loss, np.zeros(design.shape[1]), jac=True).x[:2], features[:, 2].mean()
    )


def p_decision(features: np.ndarray, committee: Committee, slots: int) -> np.ndarray:
    """Chances that add up to the slots."""
    if slots >= len(features):
        return np.ones(len(features))
    # A coarser scale hides more of what the committee knows. The factor is MacKay's (1992) for a noisy logit.
    hidden = committee.weights[0] ** 2 * max(features[:, 2].mean() - committee.rounding, 0)
    logit = features[:, :2] @ committee.weights / np.sqrt(1 + np.pi / 8 * hidden)
    shift = scipy.optimize.brentq(
        lambda by: expit(logit + by).sum() - slots, -logit.max() - 30, -logit.min() + 30, xtol=1e-9
    )
    return expit(logit + shift)
