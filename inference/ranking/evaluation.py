"""The latest ranking against the venue's decisions, for the evaluation's page and command."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from inference.bopa.comparison import CalibrationBin, Comparison, Confusion, calibration, compare
from inference.metrics import brier_score, calibration_error
from inference.ranking.drawing import Drawing
from inference.ranking.inputs import counted_reviews
from inference.ranking.plots import calibration_plot
from inference.ranking.selectors import Ranking, ranking_for
from venues.access import Viewer
from venues.models import Paper, Venue


class Forecast(NamedTuple):
    """How well one kind of chance foresaw the decisions."""

    name: str
    calibration: list[CalibrationBin]
    calibration_error: float
    brier_score: float

    @classmethod
    def of(cls, name: str, chances: np.ndarray, outcome: np.ndarray) -> "Forecast":
        decided = ~np.isnan(outcome)
        pair = chances[decided], outcome[decided] == 1
        return cls(name, calibration(*pair), calibration_error(*pair), brier_score(*pair))

    def plot(self) -> Drawing:
        return calibration_plot(self.calibration)


@dataclass(frozen=True)
class RankingEvaluation:
    ranking: Ranking
    found: Comparison
    forecasts: Sequence[Forecast] = ()

    def confusions(self) -> list[tuple[str, Confusion]]:
        return [(f"{self.ranking.method} ranking", self.found.ranking), ("Mean score", self.found.mean_score)]

    def calibration_plot(self) -> Drawing:
        return calibration_plot(self.found.calibration)

    def lines(self) -> list[str]:
        found, ranking = self.found, self.ranking
        lines = [
            f"Ranking ({ranking.method}, {ranking.slots:,} places) on {found.decided:,} decided papers",
            *filter(None, [ranking.failure(), ranking.stale()]),
            f"  Accepted: {found.accepted:,}.",
            f"  With a mean that reaches the accepting score: {found.above_cut_by_mean:,}.",
        ]
        if borderline := ranking.borderline():
            lines.append("  Meriting the accepting score: {1:,} (95%: {0:,} to {2:,}).".format(*borderline))
        lines.append(f"  Decided otherwise by the mean score: {found.differing:,}.")
        lines += [
            f"  {name}: {round(table.wrong, 1):,} wrong decisions. "
            f"Of the accepted, {round(table.true_accept, 1):,} in and {round(table.missed_accept, 1):,} out; "
            f"of the rejected, {round(table.false_accept, 1):,} in and {round(table.true_reject, 1):,} out."
            for name, table in self.confusions()
        ]
        lines += [
            "  Papers that tie for the mean score's last places share them.",
            f"  McNemar's test: p = {found.mcnemar_p:.3f}.",
            f"  Unlimited reviews would move about {found.expected_wrong:.0f} of these papers in or out.",
        ]
        for name, auc in (("mean score", found.equal_mean_auc), ("scores", found.equal_scores_auc)):
            figure = "too few to tell" if auc is None else f"{auc:.3f}"
            lines.append(f"  AUC among papers with the same {name}: {figure}.")
        return lines + [
            f"  {each.name}. Calibration error: {each.calibration_error:.3f}. "
            f"Brier score: {each.brier_score:.3f}."
            for each in self.forecasts
        ]


def ranking_evaluation(viewer: Viewer) -> RankingEvaluation | None:
    """None until a ranked paper has been accepted or rejected."""
    ranking = ranking_for(viewer)
    if ranking is None or not viewer.is_chair:
        return None
    decided = viewer.papers().exclude(outcome="").values_list("pk", "outcome")
    accepted = {pk: outcome == Paper.Outcome.ACCEPT for pk, outcome in decided}
    papers = ranking.standings.paper.tolist()
    outcome = np.array([accepted.get(pk, np.nan) for pk in papers], float)
    if np.isnan(outcome).all():
        return None
    sets = _score_sets(viewer.venue, viewer.venue.changed_at)
    score_set = np.array([sets.get(pk, -1) for pk in papers])
    scale = viewer.venue.scale
    chances = {"Chance on merit": ranking.standings.p_accept, "Chance of acceptance": ranking.p_decision}
    return RankingEvaluation(
        ranking,
        compare(ranking.standings, outcome, score_set, scale.cut, scale.borderline),
        [Forecast.of(name, each, outcome) for name, each in chances.items() if each is not None],
    )


@lru_cache(maxsize=4)
def _score_sets(venue: Venue, changed_at: datetime) -> dict[int, int]:
    """A number for each paper, which is the same for papers with the same scores."""
    scores = defaultdict(list)
    for paper, score in counted_reviews(venue).order_by("score").values_list("paper_id", "score"):
        scores[paper].append(score)
    numbers: dict[tuple, int] = {}
    return {paper: numbers.setdefault(tuple(given), len(numbers)) for paper, given in scores.items()}
