"""The ways in which a review can be poor, and the reader's opinion of each."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from grading.rubric import CRITERIA, GROUPS
from inference.pgpr.data import Floats, Ints, Mask

# The criteria on which graders would mark down what the reader finds. `escalate` is no fault of the review.
CRITERIA_OF_KIND: dict[str, tuple[str, ...]] = {
    "thin": ("length", "justification"),
    "unsupported": ("justification",),
    "mismatch": ("score",),
    "tone": ("offensiveness",),
    "declines": ("justification", "score"),
    "off_topic": CRITERIA,
    "citation_demand": ("fairness",),
    "broken": ("structure",),
}
# These show in a passage or in the score. The other two are what a review lacks, which is a matter of degree.
SPECIFIC_KINDS = ("mismatch", "tone", "declines", "off_topic", "citation_demand", "broken")

# A fault is a set of criteria that are low together, with its usual share of the poor reviews.
_USUAL_SHARES: dict[tuple[str, ...], float] = {
    **{(key,): 0.02 for key in CRITERIA},
    CRITERIA_OF_KIND["thin"]: 0.2,
    CRITERIA_OF_KIND["declines"]: 0.03,
    GROUPS["Objectivity"]: 0.03,
    GROUPS["Clarity"]: 0.08,
    GROUPS["Clarity"] + GROUPS["Consistency"]: 0.1,
    CRITERIA: 0.4,
}
FAULTS = np.array([[key in fault for key in CRITERIA] for fault in _USUAL_SHARES])
USUAL_SHARES = np.array(list(_USUAL_SHARES.values()))
_FAULT_OF_KIND = np.array(
    [[fault == CRITERIA_OF_KIND[kind] for fault in _USUAL_SHARES] for kind in SPECIFIC_KINDS]
)
# Graders who agree with a finding often mark the review down on other criteria as well.
ON_ITS_OWN_CRITERIA = 0.65

USUAL_CONCERN = 0.1  # For a review that the reader could not read.
SUREST_CONCERN = 0.9999  # So that the reader's odds are finite.


@dataclass(frozen=True)
class Opinion:
    """The reader's view of some reviews, a row each."""

    concern: Floats  # NaN for a review that was not read.
    specific: Floats  # For each of SPECIFIC_KINDS, the strength of its finding, or 0.

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(np.concatenate([p.concern for p in parts]), np.concatenate([p.specific for p in parts]))

    def __getitem__(self, rows: Ints | Mask) -> Self:
        return type(self)(self.concern[rows], self.specific[rows])

    @property
    def prior(self) -> Floats:
        return np.nan_to_num(self.concern, nan=USUAL_CONCERN)

    @property
    def general(self) -> Floats:
        """The part of the concern that no specific finding accounts for."""
        without_findings = np.prod(1 - self.specific, axis=1).clip(min=1e-3)
        return (1 - (1 - self.prior) / without_findings).clip(0.002, 0.99)

    def fault_shares(self, venue_shares: Floats) -> Floats:
        """Given that a review is poor, the chance of each of FAULTS."""
        found = ON_ITS_OWN_CRITERIA * self.specific / (self.general + self.specific.sum(axis=1))[:, None]
        return found @ _FAULT_OF_KIND + (1 - found.sum(axis=1))[:, None] * venue_shares
