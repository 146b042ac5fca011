"""What PGPR is compared with: a one-line rule, its own parts, and weighted mean scores."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from inference.pgpr.data import Edition, Floats, Grades, Mask, means
from inference.pgpr.model import Learner, Model, entropy
from inference.pgpr.quality import estimate_quality

GRADE_SHARES = (0.0, 0.25, 0.5, 0.75, 1.0)


def mean_score_rule(edition: Edition) -> Floats:
    """1 for a review that sides with its paper's mean score."""
    accepted = edition.clears_cut(means(edition.paper, edition.margin, edition.n_papers))
    return (accepted[edition.paper] == (edition.side > 0)) * 1.0


def split_papers(edition: Edition) -> Mask:
    """The reviews of papers with scores on both sides of the cut: the cases that are hard to call."""
    accepting, rejecting = (np.bincount(edition.paper, edition.side == side) > 0 for side in (1, -1))
    return (accepting & rejecting)[edition.paper]


def features_only(edition: Edition, history: Sequence[Edition], start: Model) -> Floats:
    edition, *history = (replace(e, texts=None) for e in (edition, *history))
    return Learner(edition, history, start.without_text()).before_grades()


def text_only(edition: Edition, history: Sequence[Edition], seed: int) -> Floats:
    return Learner(edition, history, Model.untrained(seed), text_only=True).before_grades()


def conformity_from(learner: Learner, grades: Grades, seed: int) -> Floats:
    """PGPR's prediction had these been the grades."""
    overall = replace(grades, criteria=None)
    graders = estimate_quality(overall, len(learner.edition), seed).graders
    return learner.with_grades(overall, graders.p_ignores).mean


def most_uncertain_grades(learner: Learner, share: float) -> Grades:
    """The grades of that share of the graded reviews which entropy would have picked first."""
    grades = learner.edition.grades
    graded = np.unique(grades.review)
    order = graded[np.argsort(-entropy(learner.before_grades()[graded]), kind="stable")]
    return grades.where(np.isin(grades.review, order[: round(share * len(order))]))


def weighted_means(edition: Edition, quality: Floats) -> dict[str, Floats]:
    """Each paper's mean margin: plain, by confidence, and by quality (the paper's equation 14).

    A review without a weight gets the venue's mean weight.
    """
    confidence = edition.confidence
    if np.isfinite(confidence).any():  # Some scales start at 0 or below; the lowest level weighs 1.
        confidence = confidence + max(1 - np.nanmin(confidence), 0)
    weights = {"plain": np.ones(len(edition)), "confidence": confidence, "quality": quality}
    return {
        name: means(
            edition.paper, edition.margin, edition.n_papers, np.nan_to_num(weight, nan=np.nanmean(weight))
        )
        for name, weight in weights.items()
        if np.isfinite(weight).any()
    }
