"""A venue's score scale and where its cut falls."""

import re
from bisect import bisect_right
from dataclasses import dataclass

LEADING_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")


@dataclass(frozen=True)
class Level:
    value: float  # higher is better, whichever way the venue writes its scores
    label: str  # as the venue writes it: "6", "B", "Weak accept"


@dataclass(frozen=True)
class Scale:
    levels: tuple[Level, ...]  # worst first
    cut: float  # the lowest score that recommends acceptance, or the borderline level
    borderline: bool = False  # whether a score equal to `cut` sits on it and recommends nothing

    def side(self, score: float) -> int:
        """1 if the score recommends acceptance, -1 if rejection, 0 if it sits on the cut."""
        if score == self.cut:
            return 0 if self.borderline else 1
        return 1 if score > self.cut else -1

    @property
    def boundary(self) -> float:
        """The cut as a point on the score axis: the borderline level, or midway between two levels."""
        below = [level.value for level in self.levels if level.value < self.cut]
        if self.borderline:
            return self.cut
        return (max(below) + self.cut) / 2 if below else self.cut - 0.5

    @property
    def span(self) -> float:
        return (self.levels[-1].value - self.levels[0].value if self.levels else 0) or 1.0

    def label(self, score: float) -> str:
        return next((level.label for level in self.levels if level.value == score), f"{score:g}")

    @property
    def has_words(self) -> bool:
        """Whether the venue writes its scores as words or letters, and so knows nothing of their values."""
        return not all(LEADING_NUMBER.match(level.label) for level in self.levels)

    def mean_label(self, mean: float) -> str:
        """A mean score as the venue would write it: "6.33", "Accept" or "Weak accept to Accept"."""
        if len(self.levels) < 2:
            return self.label(mean)
        above = min(max(bisect_right([level.value for level in self.levels], mean), 1), len(self.levels) - 1)
        low, high = self.levels[above - 1 : above + 1]
        share = (mean - low.value) / (high.value - low.value)
        if self.has_words:
            return (
                low.label
                if share <= 0.25
                else high.label
                if share >= 0.75
                else f"{low.label} to {high.label}"
            )
        start, end = (
            float(number[0]) for each in (low, high) if (number := LEADING_NUMBER.match(each.label))
        )
        return f"{start + share * (end - start):z.2f}"

    def describe(self) -> str:
        """One sentence for a reader who does not know the venue."""
        cut = self.label(self.cut)
        rule = f"{cut} is borderline" if self.borderline else f"{cut} or better recommends acceptance"
        if not self.levels:
            return f"{rule}."
        return f"Scores run from {self.levels[0].label} (worst) to {self.levels[-1].label} (best); {rule}."
