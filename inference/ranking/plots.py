"""The ranking's plots, apart from the three panels of a paper."""

import re

import numpy as np

from inference.bopa.comparison import CalibrationBin
from inference.ranking.drawing import Box, Drawing, Label, Line
from inference.ranking.reviews import RankedReview
from inference.ranking.selectors import RankedPaper, Ranking


def round_ticks(size: int) -> list[int]:
    """Ranks to label on an axis from 1 to `size`."""
    steps = (first * 10**power for power in range(7) for first in (1, 2, 5))
    step = next(step for step in steps if size / step <= 5.5)
    return sorted({1, *range(step, size + 1, step)})


def short_label(label: str) -> str:
    """ "6: marginal" becomes "6", and "Weak accept" becomes "WA"."""
    if number := re.match(r"[-+]?\d+(\.\d{1,2})?", label):
        return number[0]
    return label if len(label) <= 3 else "".join(word[0] for word in label.split()[:3]).upper()


def rank_interval(row: RankedPaper | RankedReview, ranking: Ranking) -> Drawing:
    drawing = Drawing(170, 16, f"Ranks {row.rank_lo} to {row.rank_hi}")
    unit = drawing.width / ranking.size
    colour = "accent" if row.rank <= ranking.slots else "reject"
    line = min(ranking.slots, ranking.size) * unit
    drawing.boxes += [
        Box(0, 1, line, 14, "wash"),
        Box(0, 7.5, drawing.width, 1, "line"),
        Box((row.rank_lo - 1) * unit, 5.5, (row.rank_hi - row.rank_lo + 1) * unit, 5, "muted", 2.5),
    ]
    drawing.dot((row.mean_rank - 0.5) * unit, 8, 3.5, colour)
    drawing.lines.append(Line(line, 0, line, 16, "accent"))
    return drawing


def estimate_interval(mean: float, low: float, high: float, usual: float, reach: float) -> Drawing:
    """An interval on an axis that runs `reach` to either side of the usual value."""
    drawing = Drawing(150, 16, f"{low:.2f} to {high:.2f}")
    middle, left, right = (75 + 75 * np.clip((value - usual) / reach, -1, 1) for value in (mean, low, high))
    drawing.boxes += [Box(0, 7.5, 150, 1, "line"), Box(left, 5.5, right - left, 5, "muted", 2.5)]
    drawing.dot(middle, 8, 3.5, "accent" if low > usual else "reject" if high < usual else "ink")
    drawing.lines.append(Line(75, 0, 75, 16, "muted"))
    return drawing


def chances_by_rank(ranking: Ranking) -> Drawing:
    drawing = Drawing(440, 220, "The chance on merit, by rank")
    left, width, top, height = 38, 392, 18, 165
    for places in np.array_split(np.arange(ranking.size), min(ranking.size, 130)):
        chance = ranking.standings.p_accept[places].mean()
        colour = (
            "muted"
            if ranking.columns["grey"][places].mean() >= 0.5
            else "accent"
            if chance > 0.5
            else "reject"
        )
        x, step = left + width * places[0] / ranking.size, width * len(places) / ranking.size
        drawing.boxes.append(Box(x, top + height * (1 - chance), step * 0.9, height * chance, colour))
    line = left + width * min(ranking.slots / ranking.size, 1)
    drawing.lines.append(Line(line, top - 4, line, top + height, "ink", dashed=True))
    drawing.labels += [
        Label(line, top - 8, f"{ranking.slots:,} places"),
        Label(left + width / 2, 217, "Rank"),
    ]
    drawing.labels += [Label(left - 6, top + height * (1 - p) + 4, f"{p:.0%}", "end") for p in (0, 0.5, 1)]
    ticks = [(left + width * (rank - 0.5) / ranking.size, f"{rank:,}") for rank in round_ticks(ranking.size)]
    drawing.axis(left, left + width, top + height, ticks)
    return drawing


def rank_against_mean(ranking: Ranking) -> Drawing:
    drawing = Drawing(440, 220, "Each paper's mean score against its rank")
    left, width, top, height = 38, 392, 18, 165
    mean, disagrees = ranking.standings.mean_score, ranking.columns["disagrees"]
    x = left + width * (np.arange(ranking.size) + 0.5) / ranking.size
    y = top + (height - 6) * (mean.max() - mean) / (np.ptp(mean) or 1)
    for marked, colour in ((~disagrees, "muted"), (disagrees, "reject")):
        # Dots that would cover each other are drawn once, which bounds the page at any size.
        for point in np.unique(np.column_stack([x, y])[marked] // 4 @ [1000, 1]):
            drawing.dot(point // 1000 * 4 + 2, point % 1000 * 4 + 2, 2, colour)
    line = left + width * min(ranking.slots / ranking.size, 1)
    drawing.lines.append(Line(line, top - 4, line, top + height, "ink", dashed=True))
    drawing.labels += [
        Label(line, top - 8, f"{ranking.slots:,} places"),
        Label(left + width / 2, 217, "Rank"),
    ]
    scale = ranking.viewer.venue.scale
    levels = [level for level in scale.levels if mean.min() <= level.value <= mean.max()]
    for level in levels[:: -(-len(levels) // 10) or 1]:
        at = top + (height - 6) * (mean.max() - level.value) / (np.ptp(mean) or 1)
        drawing.labels.append(Label(left - 6, at + 4, short_label(level.label), "end"))
    ticks = [(x[rank - 1], f"{rank:,}") for rank in round_ticks(ranking.size)]
    drawing.axis(left, left + width, top + height, ticks)
    return drawing


def calibration_plot(bins: list[CalibrationBin]) -> Drawing:
    drawing = Drawing(300, 290, "The share of papers accepted against their predicted chance")
    left, bottom, side = 42, 255, 235
    drawing.lines.append(Line(left, bottom, left + side, bottom - side, "muted", dashed=True))
    for found in bins:
        x = left + side * found.predicted
        drawing.lines.append(Line(x, bottom - side * found.low, x, bottom - side * found.high, "accent"))
        drawing.dot(x, bottom - side * found.observed, 3.5, "accent")
    drawing.axis(left, left + side, bottom, [(left + side * p, f"{p:.0%}") for p in (0, 0.5, 1)])
    drawing.labels += [Label(left - 8, bottom - side * p + 4, f"{p:.0%}", "end") for p in (0, 0.5, 1)]
    drawing.labels += [Label(left + side / 2, 287, "Predicted chance"), Label(0, 9, "Accepted", "start")]
    return drawing
