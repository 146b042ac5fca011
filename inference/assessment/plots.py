"""Geometry for the inline SVG of assessment and evaluation pages, as percentages of a plot's width."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

BINS = 15
RANGES = {"p_agrees": (0.0, 1.0), "quality": (1.0, 4.0)}


@dataclass(frozen=True)
class Axis:
    start: float
    end: float

    def at(self, value: float) -> float:
        return round(100 * min(max((value - self.start) / (self.end - self.start), 0), 1), 2)

    def interval(self, value: float, low: float, high: float, mark: float) -> dict[str, float]:
        """For `assessment/interval.html`. `mark` is the value to compare with."""
        return {"value": self.at(value), "low": self.at(low), "high": self.at(high), "mark": self.at(mark)}

    def bar(self, value: float) -> dict[str, float]:
        """From zero to `value`, on either side."""
        left, right = sorted([self.at(0), self.at(value)])
        return {"x": left, "width": round(right - left, 2)}


def bin_counts(figure: str, values: Iterable[float | None]) -> list[int]:
    array = np.array(list(values), np.float64)
    return np.histogram(array[np.isfinite(array)], BINS, RANGES[figure])[0].tolist()


def histogram(figure: str, counts: list[int]) -> dict[str, object]:
    """For `assessment/histogram.html`."""
    edges, tallest = np.linspace(*RANGES[figure], BINS + 1).tolist(), max(*counts, 1)
    bars = [
        {
            "x": round(100 * n / BINS, 2),
            "height": (height := round(110 * count / tallest, 1)),
            "y": 110 - height,
        }
        | {"count": count, "low": edges[n], "high": edges[n + 1]}
        for n, count in enumerate(counts)
    ]
    return {"bars": bars, "width": round(92 / BINS, 2), "total": sum(counts)}
