"""A venue's own standards: a correction to the reader's concern.

    P(poor) = 1 − (1 − σ(a + b·logit(general) + w·x)) · Π_kinds (1 − σ(logit(strength) + d_kind))

The shipped reader is a = 0, b = 1, w = 0 and d = 0. Its specific findings keep factors of their own, so that
graders who never met a rude review cannot teach the model to overlook one. `learning.py` fits the rest.
"""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from inference.concern.faults import SPECIFIC_KINDS, Opinion
from inference.concern.features import COUNTS, N_FEATURES, N_FORM
from inference.pgpr.data import Floats

SHIPPED = np.array([0.0, 1.0, *[0.0] * len(SPECIFIC_KINDS)])
NOTABLE_WEIGHT = 0.7  # In log-odds.


@dataclass(frozen=True)
class Standards:
    calibration: Floats = field(default_factory=SHIPPED.copy)  # a, b and each d.
    weights: Floats = field(default_factory=lambda: np.zeros(N_FEATURES))  # w
    reviews: int = 0  # How many it was learned from.

    @property
    def reads_text(self) -> bool:
        return bool(self.weights.any())

    def prior(self, opinion: Opinion, features: sparse.csr_matrix | None = None) -> Floats:
        """`features` are needed if `reads_text`. A review that was not read keeps the usual concern."""
        if not self.reviews:
            return opinion.prior
        chances = chances_of_faults(
            self.calibration, opinion, 0.0 if features is None else features @ self.weights
        )
        return np.where(np.isnan(opinion.concern), opinion.prior, 1 - np.prod(1 - chances, axis=1))

    def in_words(self) -> list[str]:
        """What raises the concern most, such as "fewer questions"."""
        form = self.weights[:N_FORM].reshape(-1, len(COUNTS)).sum(axis=0)
        notable = [n for n in np.argsort(-np.abs(form))[:2] if abs(form[n]) >= NOTABLE_WEIGHT]
        found = [f"{'more' if form[n] > 0 else 'fewer'} {COUNTS[n]}" for n in notable]
        return found + ["the choice of words"] * bool(np.abs(self.weights[N_FORM:]).max() >= NOTABLE_WEIGHT)

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Words are hashed, and only those that several reviews share have a weight."""
        columns = np.flatnonzero(self.weights)
        return {
            "calibration": self.calibration,
            "columns": columns,
            "weights": self.weights[columns],
            "sizes": np.array([N_FEATURES, self.reviews]),
        }

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> Self:
        """Raises KeyError or ValueError if they are not what `to_arrays` gives."""
        (width, reviews), calibration, columns = arrays["sizes"], arrays["calibration"], arrays["columns"]
        fits = width == N_FEATURES and calibration.shape == SHIPPED.shape and columns.dtype == np.int64
        if not fits or not np.all((columns >= 0) & (columns < width)):
            raise ValueError("standards")
        weights = np.zeros(N_FEATURES)
        weights[columns] = arrays["weights"]
        if not np.isfinite([*calibration, weights.sum(), reviews]).all():
            raise ValueError("standards")
        return cls(calibration.astype(np.float64), weights, int(reviews))


def chances_of_faults(calibration: Floats, opinion: Opinion, from_text: Floats | float) -> Floats:
    """A column for the general part of the concern, and then one for each specific kind."""
    general = expit(calibration[0] + calibration[1] * logit(opinion.general) + from_text)
    return np.column_stack([general, expit(logit(opinion.specific.clip(max=0.99)) + calibration[2:])])
