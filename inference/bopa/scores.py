"""The input of both methods."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

ANONYMOUS = -1


@dataclass(frozen=True)
class Scores:
    """One entry a review. Papers and reviewers are numbered from 0, and a higher value is better."""

    paper: np.ndarray
    reviewer: np.ndarray  # ANONYMOUS where unknown
    value: np.ndarray
    cut: float | None = None  # the borderline paper's score, or None to leave that paper out
    weight: np.ndarray | None = None  # how much each review counts, where 1 is usual

    def __post_init__(self) -> None:
        if not len(self.paper) == len(self.reviewer) == len(self.value) == len(self.weights) > 0:
            raise ValueError("There must be a review, and each needs a paper, a reviewer and a value.")
        if not np.isfinite(self.value).all():
            raise ValueError("Scores must be finite.")
        if not (np.isfinite(self.weights) & (self.weights > 0)).all():
            raise ValueError("Weights must be positive.")

    @cached_property
    def n_papers(self) -> int:
        return int(self.paper.max()) + 1

    @cached_property
    def n_reviewers(self) -> int:
        return int(self.reviewer.max()) + 1

    @property
    def weights(self) -> np.ndarray:
        return np.ones(len(self.paper)) if self.weight is None else self.weight

    def review_counts(self) -> np.ndarray:
        return np.bincount(self.paper)

    def reviewer_loads(self) -> np.ndarray:
        return np.bincount(self.reviewer[self.reviewer != ANONYMOUS])

    def means(self) -> np.ndarray:
        """Each paper's mean score, rounded so that equal means compare equal."""
        return np.round(np.bincount(self.paper, self.value) / self.review_counts(), 9)
