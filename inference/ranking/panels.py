"""A paper's three panels, after figure 1 of Joachims and Raman: scores, reviewers' habits, rank."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from django.db.models import Count

from inference.bopa.standings import rank_entropy
from inference.ranking.drawing import Box, Drawing, Label, Line
from inference.ranking.inputs import counted_reviews
from inference.ranking.plots import round_ticks, short_label
from inference.ranking.selectors import RankedPaper, Ranking
from venues.models import Paper, Review
from venues.scale import Scale

TITLES = "Its scores", "How its reviewers scored their other papers", "Where it may rank"
WIDTH, HEIGHT = 300, 170
LEFT, RIGHT, TOP, BASE = 22, 290, 20, 148
MAX_REVIEWER_ROWS = 10
RANK_BINS = 40
SIDE_COLOURS = {1: "accent", 0: "muted", -1: "reject"}


@dataclass(frozen=True)
class Panels:
    paper: Paper
    row: RankedPaper
    reviews: list[Review]  # by falling score, which numbers them in the second panel
    median_rank: int
    entropy: float
    drawings: tuple[Drawing, Drawing, Drawing]

    @property
    def scores(self) -> list[float]:
        return [review.score or 0.0 for review in self.reviews]

    @property
    def mean_score(self) -> float | None:
        """Of the scores that the panels draw, which are the present ones."""
        return fmean(self.scores) if self.reviews else None

    @property
    def change(self) -> str:
        """What has happened to the paper since it was ranked; empty if nothing has."""
        if self.paper.status != Paper.Status.ACTIVE:
            return f"{self.paper.get_status_display()} since this ranking."
        if not self.row.was_ranked_on(self.scores):
            mean = self.paper.venue.scale.mean_label(self.row.mean_score)
            return f"Its scores have changed: it was ranked on a mean of {mean}."
        return ""

    def titled(self) -> list[tuple[str, Drawing]]:
        return list(zip(TITLES, self.drawings, strict=True))


def panels_of(
    ranking: Ranking, rows: list[RankedPaper], numbers: Mapping[int, int] | None = None
) -> list[Panels]:
    """A page that numbers the reviews in its own way gives those `numbers`, by review."""
    viewer, scale = ranking.viewer, ranking.viewer.venue.scale
    papers = viewer.papers().in_bulk([row.paper for row in rows])
    # A reviewer's habits include papers that an area chair cannot open, but never a conflict.
    counted = counted_reviews(viewer.venue).exclude(paper__in=viewer.conflicted_paper_ids)
    reviews = defaultdict(list)
    for review in counted.filter(paper__in=papers).order_by(*(["pk"] if numbers else ["-score", "pk"])):
        reviews[review.paper_id].append(review)
    reviewers = {review.reviewer_id for theirs in reviews.values() for review in theirs} - {None}
    habits: dict[int | None, Counter[float]] = defaultdict(Counter)
    given = counted.filter(reviewer__in=reviewers).values_list("reviewer_id", "score").annotate(Count("pk"))
    for reviewer, score, count in given:
        habits[reviewer][score] = count
    found = []
    for row in (row for row in rows if row.paper in papers):
        own, quantiles = reviews[row.paper], ranking.standings.rank_quantiles(row.rank - 1)
        median = int(quantiles[len(quantiles) // 2])
        scored = [(r.score or 0.0, habits[r.reviewer_id] - Counter([r.score or 0.0])) for r in own]
        drawings = (
            _scores([score for score, _ in scored], scale),
            _habits(scored, scale, [(numbers or {}).get(r.pk, n) for n, r in enumerate(own, 1)]),
            _ranks(quantiles, row.mean_rank, median, ranking),
        )
        found.append(Panels(papers[row.paper], row, own, median, rank_entropy(quantiles), drawings))
    return found


def _score_x(score: float, scale: Scale) -> float:
    values = [level.value for level in scale.levels]
    place = float(np.interp(score, values, range(len(values))))
    return LEFT + (RIGHT - LEFT) * (place + 0.5) / len(values)


def _score_axis(description: str, scale: Scale) -> Drawing:
    drawing = Drawing(WIDTH, HEIGHT, description)
    labelled = scale.levels[:: -(-len(scale.levels) // 11)]
    drawing.axis(
        LEFT, RIGHT, BASE, [(_score_x(level.value, scale), short_label(level.label)) for level in labelled]
    )
    cut = _score_x(scale.boundary, scale)
    drawing.lines.append(Line(cut, TOP - 6, cut, BASE, "muted", dashed=True))
    drawing.labels.append(Label(min(max(cut, 45), WIDTH - 45), TOP - 10, "accepting score"))
    return drawing


def _scores(scores: list[float], scale: Scale) -> Drawing:
    counts = Counter(scores)
    spoken = ", ".join(f"{scale.label(score)} ({count}×)" for score, count in counts.items())
    drawing = _score_axis(f"Scores: {spoken}", scale)
    unit, width = (BASE - TOP - 10) / max([3, *counts.values()]), 0.7 * (RIGHT - LEFT) / len(scale.levels)
    for score, count in counts.items():
        x, top = _score_x(score, scale), BASE - unit * count
        drawing.boxes.append(Box(x - width / 2, top, width, unit * count, SIDE_COLOURS[scale.side(score)]))
        drawing.labels.append(Label(x, top - 4, f"×{count}"))
    return drawing


def _habits(scored: list[tuple[float, Counter[float]]], scale: Scale, numbers: list[int]) -> Drawing:
    if not any(others for _, others in scored):
        text = "No other scores by these reviewers are known"
        return Drawing(WIDTH, HEIGHT, text, labels=[Label(WIDTH / 2, HEIGHT / 2, text)])
    shown = scored[:MAX_REVIEWER_ROWS]
    spoken = (
        f"Reviewer {number} gave {scale.label(score)} here, and elsewhere "
        + (
            ", ".join(f"{scale.label(other)} ({count}×)" for other, count in sorted(others.items()))
            or "nothing"
        )
        for number, (score, others) in zip(numbers, shown, strict=False)
    )
    drawing = _score_axis(". ".join(spoken), scale)
    pitch, width = (BASE - TOP) / len(shown), 0.7 * (RIGHT - LEFT) / len(scale.levels)
    tallest = max(count for _, others in scored for count in others.values())
    for number, (score, others) in enumerate(shown, 1):
        floor = TOP + pitch * number - 5
        drawing.boxes.append(Box(LEFT, floor, RIGHT - LEFT, 1, "line"))
        drawing.labels.append(Label(LEFT - 3, floor, f"{numbers[number - 1]}.", "end"))
        for other, count in others.items():
            height = (pitch - 8) * count / max(tallest, 3)
            drawing.boxes.append(
                Box(_score_x(other, scale) - width / 2, floor - height, width, height, "muted")
            )
        drawing.dot(_score_x(score, scale), floor, 4, SIDE_COLOURS[scale.side(score)].replace("muted", "ink"))
    if len(scored) > len(shown):
        drawing.labels.append(Label(0, TOP - 10, f"{len(shown)} of {len(scored):,}", "start"))
    return drawing


def _ranks(quantiles: np.ndarray, mean: float, median: int, ranking: Ranking) -> Drawing:
    drawing = Drawing(
        WIDTH, HEIGHT, f"The distribution of the rank, with mean {mean:.0f} and median {median}"
    )
    size, unit = ranking.size, (RIGHT - LEFT) / ranking.size
    # Bins are aligned with the line, so that none of them straddles it.
    step = -(-size // RANK_BINS)
    edges = np.unique(np.arange(ranking.slots % step - step, size + step, step).clip(0, size))
    density = np.histogram(quantiles - 0.5, edges)[0] / step
    for start, end, height in zip(
        edges, edges[1:], density / density.max() * (BASE - TOP - 16), strict=False
    ):
        if height:
            colour = "accent" if end <= ranking.slots else "muted"
            drawing.boxes.append(
                Box(LEFT + start * unit, BASE - height, (end - start) * unit * 0.9, height, colour)
            )
    line = LEFT + min(ranking.slots, size) * unit
    drawing.lines.append(Line(line, TOP - 6, line, BASE, "muted", dashed=True))
    drawing.labels.append(Label(min(max(line, 30), WIDTH - 30), TOP - 10, "last place"))
    for rank, name, dashed, y in ((mean, "mean", False, TOP + 2), (median, "median", True, TOP + 13)):
        x = LEFT + (rank - 0.5) * unit
        drawing.lines.append(Line(x, y - 7, x, BASE, "ink", dashed))
        leftwards = mean > size * 0.7
        edge = LEFT + ((min if leftwards else max)(mean, median) - 0.5) * unit + (-4 if leftwards else 4)
        drawing.labels.append(Label(edge, y, f"{name} {rank:,.0f}", "end" if leftwards else "start"))
    drawing.axis(LEFT, RIGHT, BASE, [(LEFT + (rank - 0.5) * unit, f"{rank:,}") for rank in round_ticks(size)])
    return drawing
