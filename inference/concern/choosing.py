"""Which reviews to grade first, and when a review has been graded enough."""

import numpy as np
from scipy.special import entr

from inference.pgpr.data import Floats, Ints, Mask
from inference.pgpr.quality import WEAK_GRADES

CLEARED, CONFIRMED, LEAST_EVIDENCE = 0.05, 0.9, 1.0
# Added to each review's effect on its paper's chance. A poor review matters to its authors in any case.
LEAST_EFFECT = 0.1


def grading_priority(concern: Floats, effect: Floats | float = 0.0) -> Floats:
    """Highest first: the entropy of being poor, weighted by how far each review moves its paper's chance."""
    return (entr(concern) + entr(1 - concern)) * (LEAST_EFFECT + np.abs(effect))


def verdict_is_open(concern: Floats, log_ratio: Floats, n_grades: Ints) -> Mask:
    """One grade can clear a review. Calling it poor takes as many as a flag does.

    The grades themselves must point the same way, so the reader cannot settle a tie between graders.
    """
    cleared = (concern <= CLEARED) & (log_ratio <= -LEAST_EVIDENCE) & (n_grades >= 1)
    confirmed = (concern >= CONFIRMED) & (log_ratio >= LEAST_EVIDENCE) & (n_grades >= WEAK_GRADES)
    return ~(cleared | confirmed)
