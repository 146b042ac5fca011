"""What PGPR is given: one edition's reviews and grades, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from inference.metrics import clears_cut
from inference.pgpr.text import counts
from inference.pgpr.vectors import EncodedText

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

WORST_GRADE, BEST_GRADE = 1.0, 4.0
MIDDLE_GRADE = (WORST_GRADE + BEST_GRADE) / 2
Z_90 = 1.645  # Half of a 90% interval, in standard deviations.


def totals(group: Ints, values: Floats | Mask, size: int) -> Floats:
    return np.bincount(group, values, size).astype(np.float64, copy=False)


def means(group: Ints, values: Floats, size: int, weights: Floats | None = None) -> Floats:
    """Each group's mean over the values that are present; NaN for a group with none."""
    weights = np.isfinite(values) * (1.0 if weights is None else weights)
    with np.errstate(invalid="ignore"):
        return totals(group, np.nan_to_num(values) * weights, size) / totals(group, weights, size)


@dataclass(frozen=True)
class Grades:
    """A row a grade, from 1 to 4. Reviews and graders are numbered from 0."""

    review: Ints
    grader: Ints
    value: Floats
    criteria: Floats | None = None  # A column a criterion; NaN where only the overall value is known.

    @classmethod
    def none(cls) -> Self:
        return cls(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))

    def __len__(self) -> int:
        return len(self.value)

    @property
    def n_graders(self) -> int:
        return int(self.grader.max(initial=-1)) + 1

    def where(self, keep: Mask) -> "Grades":
        criteria = None if self.criteria is None else self.criteria[keep]
        return Grades(self.review[keep], self.grader[keep], self.value[keep], criteria)

    def shuffled_within_graders(self, rng: np.random.Generator) -> "Grades":
        """The control: every grader's habits are kept, and what they said of each review is lost."""
        value = np.empty(len(self))
        value[np.argsort(self.grader)] = self.value[np.lexsort((rng.random(len(self)), self.grader))]
        return Grades(self.review, self.grader, value)


@dataclass(frozen=True)
class Gold:
    """Reviews whose grade is known, numbered from 0 among themselves, and what the graders gave them."""

    known: Floats
    answers: Grades


@dataclass(frozen=True)
class Edition:
    """One venue's reviews. `accepted` is given only for history."""

    paper: Ints  # Numbered from 0, without gaps.
    margin: Floats  # The score less the cut, on the venue's own scale; NaN where missing.
    confidence: Floats  # NaN where missing.
    counts: Floats  # The columns of `text.counts`.
    grades: Grades = field(default_factory=Grades.none)
    texts: Sequence[EncodedText] | None = None
    slots: int | None = None
    accept_from: float = (
        0.5  # The margin of the lowest score that recommends acceptance; 0 beside a borderline.
    )
    accepted: Floats | None = None  # For each paper 1, 0, or NaN where it was neither accepted nor rejected.
    competing: Mask | None = None  # The papers that vie for the slots; all of them unless given.
    gold: Gold | None = None
    p_ignores: Floats | None = None  # For each grader, where it has been worked out already.

    def __len__(self) -> int:
        return len(self.paper)

    @cached_property
    def n_papers(self) -> int:
        return int(self.paper.max(initial=-1)) + 1

    @property
    def side(self) -> Floats:
        """+1 for a review that recommends acceptance, -1 for rejection, 0 on the cut or without a score."""
        return np.sign(np.nan_to_num(self.margin))

    @property
    def labels(self) -> Floats:
        """Whether each review agreed with its paper's decision; NaN where there is no telling."""
        if self.accepted is None:
            return np.full(len(self), np.nan)
        accepted = self.accepted[self.paper]
        return np.where(self.side == 0, np.nan, np.where(self.side > 0, accepted, 1 - accepted))

    def clears_cut(self, margin: Floats) -> Mask:
        """Whether a mean score would recommend acceptance, were it one reviewer's."""
        return clears_cut(margin, self.accept_from, borderline=self.accept_from <= 0)

    def undecided(self, slots: int | None = None) -> Self:
        """The edition as it stood before its decisions."""
        return replace(self, accepted=None, slots=slots)


def count_texts(texts: Sequence[str]) -> Floats:
    return np.array([counts(text) for text in texts], np.float64).reshape(-1, 4)
