"""A venue's score scale and where its cut falls."""

from dataclasses import dataclass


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

    def describe(self) -> str:
        """One sentence for a reader who does not know the venue."""
        cut = self.label(self.cut)
        rule = f"{cut} is borderline" if self.borderline else f"{cut} or better recommends acceptance"
        if not self.levels:
            return f"{rule}."
        return f"Scores run from {self.levels[0].label} (worst) to {self.levels[-1].label} (best); {rule}."
