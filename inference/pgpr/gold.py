"""What gold reviews show: the error that a whole crowd shares, which no number of its grades can reveal.

    known_j ~ N(q_j + shift + stretch · (q_j − centre), ω²)

q_j is the quality that the crowd finds in gold review j. ω is what is left: ways in which all graders
misjudge one review alike. With few gold reviews the priors keep the correction small and the intervals wide.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

from inference.pgpr.data import Floats

PRIOR_SD = 0.3  # Of the shift, in grade points, and of the stretch.
SHARED_ERRORS, USUAL_SHARED_ERROR = np.linspace(0.01, 1.2, 60), 0.15


@dataclass(frozen=True)
class GoldCorrection:
    reviews: int
    centre: float
    line: Floats  # The shift and the stretch.
    covariance: Floats
    shared_error: float  # ω

    @classmethod
    def fit(cls, known: Floats, found: Floats, found_sd: Floats, centre: float) -> Self:
        """`found` is the crowd's quality of each gold review, and `centre` the mean quality of the others."""
        design, miss = _design(found, centre), known - found
        # A row for each candidate ω. The crowd's own noise is part of the miss, and is not counted twice.
        weight = 1 / (SHARED_ERRORS[:, None] ** 2 + found_sd**2)
        covariance = np.linalg.inv(
            np.einsum("wj,ja,jb->wab", weight, design, design) + np.eye(2) / PRIOR_SD**2
        )
        evidence = (weight * miss) @ design
        line = np.einsum("wab,wb->wa", covariance, evidence)
        fit = (
            np.log(weight).sum(1)
            - weight @ miss**2
            + (line * evidence).sum(1)
            + np.log(np.linalg.det(covariance))
        )
        chance = softmax(fit / 2 - SHARED_ERRORS / USUAL_SHARED_ERROR)
        mean = chance @ line
        spread = np.einsum(
            "w,wab->ab", chance, covariance + (line - mean)[:, :, None] * (line - mean)[:, None]
        )
        return cls(len(known), centre, mean, spread, float(np.sqrt(chance @ SHARED_ERRORS**2)))

    def apply(self, mean: Floats, sd: Floats) -> tuple[Floats, Floats]:
        design = _design(mean, self.centre)
        doubt = np.einsum("ia,ab,ib->i", design, self.covariance, design) + self.shared_error**2
        return mean + design @ self.line, np.sqrt(sd**2 + doubt)

    def summary(self) -> dict[str, float]:
        return {"reviews": self.reviews, "shift": float(self.line[0]), "shared_error": self.shared_error}


def _design(quality: Floats, centre: float) -> Floats:
    return np.column_stack([np.ones(len(quality)), quality - centre])
