"""How much an edition's grades say about agreeing with the decision.

The paper takes a good grade for a sign of agreement. Where it is none, a network that learns from the grades
forgets what the scores told it. So the *relevance* of the grades is measured: the correlation of a review's
grades with its agreement, from 0 to 1. A belief about it is a probability for each of LEVELS.
"""

import numpy as np
from scipy.special import softmax

from inference.pgpr.data import Edition, Floats, Ints, totals

LEVELS = np.linspace(0, 0.95, 39)
# Most grades say little. Some say a lot, and the data must be free to show it.
FIRST_BELIEF = 0.85 * softmax(-LEVELS / 0.08) + 0.15 / len(LEVELS)
# The chance that an edition's grades are as relevant as the last edition's.
CARRIED = 0.8


def believed_relevance(
    edition: Edition, graded: Ints, seen: Floats, weight: Floats, p_agrees: Floats, earlier: Floats
) -> Floats:
    """The belief after these grades, from the `earlier` one.

    For each of the `graded` reviews, `seen` is its mean grade less the graders' biases, `weight` how much
    that counts, and `p_agrees` the network's prediction without it.
    """
    prior = CARRIED * earlier + (1 - CARRIED) * FIRST_BELIEF
    side, label = edition.side[graded], edition.labels[graded]
    root = np.sqrt(weight / weight.mean()) * (side != 0)
    # Graders may like accepting reviews better, which says nothing about agreement.
    level = np.column_stack([root, root * side])
    grade = _without(root * seen, level)
    if grade.std() < 1e-6:
        return prior
    grade /= np.sqrt(np.mean(grade[root > 0] ** 2))
    # By how many sds a review that agrees is graded better, at each level.
    gap = LEVELS / np.sqrt(np.clip(p_agrees.mean() * (1 - p_agrees.mean()), 0.05, None))
    prediction = _without(root * p_agrees, level)
    surprise = _without(grade, prediction[:, None])

    decided = np.isfinite(label)
    if decided.mean() > 0.5:
        # The direct measure: are the grades better where the decision went the review's way unexpectedly?
        luck = root * np.where(decided, label - p_agrees, 0)
        return softmax(np.log(prior) + gap * (luck @ surprise) - gap**2 * (luck @ luck) / 2)

    # Before the decisions there are two traces. Reviews that are likely to agree are graded better...
    fit = gap * (prediction @ grade) - gap**2 * (prediction @ prediction) / 2
    # ...and a paper's reviews share one decision, so those on one side are graded alike and opponents apart.
    paper, doubt = edition.paper[graded], root * side * np.sqrt(p_agrees * (1 - p_agrees))
    if pairs := _over_pairs(paper, (root > 0) * 1.0):
        shared = _over_pairs(paper, doubt)
        along = _over_pairs(paper, doubt * surprise) - shared * _over_pairs(paper, surprise) / pairs
        fit += gap**2 * along - gap**4 * (_over_pairs(paper, doubt**2) - shared**2 / pairs) / 2
    return softmax(np.log(prior) + fit)


def _without(values: Floats, columns: Floats) -> Floats:
    """What is left of the values after regression on the columns."""
    return values - columns @ np.linalg.lstsq(columns, values, rcond=1e-6)[0]


def _over_pairs(paper: Ints, values: Floats) -> float:
    """The sum of the products of all pairs of values that belong to one paper."""
    return float(np.sum(totals(paper, values, 0) ** 2) - values @ values) / 2
