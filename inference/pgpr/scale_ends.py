"""The ends of the scale. A 4 means "at least 4": the grader's opinion may lie beyond what the form allows.

Taken at face value, such grades make whoever always gives the top grade look steady, and whoever uses the
whole scale look erratic. An *opinion* here is a grade before the scale has cut it off.
"""

import numpy as np
from scipy.special import ndtr, ndtri

from inference.pgpr.data import BEST_GRADE, MIDDLE_GRADE, WORST_GRADE, Floats

_POINTS = ndtri((np.arange(25) + 0.5) / 25)
_POINTS /= _POINTS.std()


def draw_opinions(end: Floats, mean: Floats, sd: Floats, rng: np.random.Generator) -> Floats:
    """From N(mean, sd²), given that each lies beyond its `end` of the scale."""
    outwards = np.sign(end - MIDDLE_GRADE) * sd
    beyond = ndtr(((mean - end) / outwards).clip(min=-8))
    return mean - outwards * ndtri((1 - rng.random(len(end))) * beyond).clip(max=8)


def expected_grade(mean: Floats, sd: Floats) -> tuple[Floats, Floats]:
    """For opinions from N(mean, sd²): the mean grade, and its slope, which is the share inside the scale."""
    above, below = (mean - BEST_GRADE) / sd, (mean - WORST_GRADE) / sd
    p_above, p_below = ndtr(above), ndtr(below)
    densities = (np.exp(-(below**2) / 2) - np.exp(-(above**2) / 2)) / np.sqrt(2 * np.pi)
    return WORST_GRADE + sd * (below * p_below - above * p_above + densities), p_below - p_above


def grade_variance(mean: Floats, sd: Floats) -> Floats:
    """Of the grades that opinions from N(mean, sd²) become."""
    return (mean + sd * _POINTS[:, None]).clip(WORST_GRADE, BEST_GRADE).var(axis=0)
