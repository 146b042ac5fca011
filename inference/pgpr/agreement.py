"""Whether the grades deserve trust: do graders agree, and do they see more than a review's length?"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import spearmanr

from inference.metrics import krippendorff_alpha
from inference.pgpr.data import Floats, Grades, means

MIN_OVERLAP = 10  # Reviews with two or more grades, below which agreement says nothing.
SHUFFLES = 40
SHUFFLED_GRADES = 400_000  # In all. With many grades, one shuffle is much like the next.
# Agreement must clear that of shuffled grades by this many of its sds, and by this much.
CLEAR_SDS, CLEAR_ALPHA = 2.0, 0.05


@dataclass(frozen=True)
class Agreement:
    overlap: int
    alpha: float | None
    shuffled_alpha: float | None
    signal: bool | None  # None when there is too little overlap to tell.
    length_correlation: float | None


def measure_agreement(grades: Grades, length: Floats, seed: int = 0) -> Agreement:
    overlap = int((np.bincount(grades.review) > 1).sum())
    correlation = _rank_correlation(means(grades.review, grades.value, len(length)), length)
    alpha = krippendorff_alpha(grades.review, grades.value)
    if overlap < MIN_OVERLAP or alpha is None:
        return Agreement(overlap, alpha, None, None if overlap < MIN_OVERLAP else False, correlation)
    # Shuffling one or two grades changes next to nothing, so occasional graders are shuffled as one.
    occasional = np.bincount(grades.grader)[grades.grader] < 3
    pooled = replace(grades, grader=np.where(occasional, -1, grades.grader))
    rng = np.random.default_rng(seed)
    shuffles = np.clip(SHUFFLED_GRADES // len(grades), 3, SHUFFLES)
    shuffled = [pooled.shuffled_within_graders(rng).value for _ in range(shuffles)]
    chance = np.array([krippendorff_alpha(grades.review, value) or 0.0 for value in shuffled])
    signal = bool(alpha - chance.mean() > max(CLEAR_SDS * chance.std(), CLEAR_ALPHA))
    return Agreement(overlap, alpha, float(chance.mean()), signal, correlation)


def _rank_correlation(grade: Floats, length: Floats) -> float | None:
    known = np.isfinite(grade) & (length > 0)
    if known.sum() < MIN_OVERLAP or np.ptp(grade[known]) < 1e-9 or not np.ptp(length[known]):
        return None
    return float(spearmanr(grade[known], length[known]).statistic)
