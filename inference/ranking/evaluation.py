"""The latest ranking against the venue's decisions, for the evaluation's page and command."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

import numpy as np

from inference.bopa.comparison import Comparison, Confusion, compare
from inference.ranking.drawing import Drawing
from inference.ranking.inputs import counted_reviews
from inference.ranking.plots import calibration_plot
from inference.ranking.selectors import Ranking, ranking_for
from venues.access import Viewer
from venues.models import Paper, Venue


@dataclass(frozen=True)
class RankingEvaluation:
    ranking: Ranking
    found: Comparison

    def confusions(self) -> list[tuple[str, Confusion]]:
        return [(f"{self.ranking.method} ranking", self.found.ranking), ("Mean score", self.found.mean_score)]

    def calibration_plot(self) -> Drawing:
        return calibration_plot(self.found.calibration)

    def lines(self) -> list[str]:
        found, ranking = self.found, self.ranking
        lines = [
            f"Ranking ({ranking.method}, {ranking.slots:,} slots) on {found.decided:,} decided papers",
            *filter(None, [ranking.failure(), ranking.stale()]),
            f"  Accepted: {found.accepted:,}.",
            f"  With a mean score that recommends acceptance: {found.above_cut_by_mean:,}.",
        ]
        if borderline := ranking.borderline():
            lines.append("  Above the borderline paper: {1:,} (95%: {0:,} to {2:,}).".format(*borderline))
        lines.append(f"  On the other side of the line by mean score: {found.differing:,}.")
        lines += [
            f"  {name}: {round(table.wrong, 1):,} wrong decisions. "
            f"Of the accepted, {round(table.true_accept, 1):,} in and {round(table.missed_accept, 1):,} out; "
            f"of the rejected, {round(table.false_accept, 1):,} in and {round(table.true_reject, 1):,} out."
            for name, table in self.confusions()
        ]
        lines += [
            "  Papers that tie for the mean score's last slots share them.",
            f"  McNemar's test: p = {found.mcnemar_p:.3f}.",
            f"  The ranking expected {found.expected_wrong:.1f} wrong.",
        ]
        for name, auc in (("mean score", found.equal_mean_auc), ("scores", found.equal_scores_auc)):
            figure = "too few to tell" if auc is None else f"{auc:.3f}"
            lines.append(f"  AUC among papers with the same {name}: {figure}.")
        return [*lines, f"  Calibration error: {found.calibration_error:.3f}."]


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
    return RankingEvaluation(
        ranking, compare(ranking.standings, outcome, score_set, scale.cut, scale.borderline)
    )


@lru_cache(maxsize=4)
def _score_sets(venue: Venue, changed_at: datetime) -> dict[int, int]:
    """A number for each paper, which is the same for papers with the same scores."""
    scores = defaultdict(list)
    for paper, score in counted_reviews(venue).order_by("score").values_list("paper_id", "score"):
        scores[paper].append(score)
    numbers: dict[tuple, int] = {}
    return {paper: numbers.setdefault(tuple(given), len(numbers)) for paper, given in scores.items()}
