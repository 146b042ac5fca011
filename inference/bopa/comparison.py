"""A ranking against the decisions and beside the mean score: sections 3.1 to 3.5 of Joachims and Raman.

Both take their top `slots` of all ranked papers, and are judged on those that were accepted or rejected.
Papers that tie for the mean score's last slots share them, so its counts need not be whole.
"""

from dataclasses import dataclass

import numpy as np
import scipy  # its modules load on first use, which spares every command half a second

from inference.bopa.standings import Standings, expected_wrong
from inference.metrics import auc, calibration_bins, calibration_error, clears_cut

MIN_GROUP = 10  # papers with one mean score, for an AUC among them


@dataclass(frozen=True)
class Confusion:
    true_accept: float
    missed_accept: float
    false_accept: float
    true_reject: float

    @classmethod
    def of(cls, predicted: np.ndarray, accepted: np.ndarray) -> "Confusion":
        """`predicted` is each paper's share of a slot."""
        cells = (float(p[a].sum()) for a in (accepted, ~accepted) for p in (predicted, 1 - predicted))
        return cls(*(int(cell) if cell.is_integer() else cell for cell in (round(c, 9) for c in cells)))

    @property
    def wrong(self) -> float:
        return self.missed_accept + self.false_accept


@dataclass(frozen=True)
class EqualMeanGroup:
    mean_score: float
    papers: int
    auc: float


@dataclass(frozen=True)
class CalibrationBin:
    papers: int
    predicted: float
    observed: float
    low: float  # Wilson's 95% interval for `observed`
    high: float


@dataclass(frozen=True)
class Comparison:
    decided: int
    accepted: int
    above_cut_by_mean: float  # 3.1
    differing: int  # 3.2: `Standings.disagrees_with_mean`, decided or not
    ranking: Confusion  # 3.3
    mean_score: Confusion
    mean_score_wrong: float
    mcnemar_p: float  # without the papers that tie for the mean score's last slots
    expected_wrong: float
    equal_mean_groups: list[EqualMeanGroup]  # 3.4
    equal_mean_auc: float | None
    equal_scores_auc: float | None
    calibration: list[CalibrationBin]  # 3.5
    calibration_error: float


def compare(
    standings: Standings, outcome: np.ndarray, score_set: np.ndarray, cut: float, borderline: bool = False
) -> Comparison:
    """`outcome` is 1, 0 or NaN for each paper, and `score_set` is equal for papers with the same scores.

    `cut` is the lowest score that recommends acceptance or, with `borderline`, the one that is neutral.
    """
    decided = ~np.isnan(outcome)
    accepted = outcome[decided] == 1
    by_mean = standings.p_by_mean_score()[decided]
    untied = (by_mean == 0) | (by_mean == 1)
    mean_score = Confusion.of(by_mean, accepted)
    by_ranking = standings.above_line()[decided]
    p_accept, mean = standings.p_accept[decided], standings.mean_score[decided]
    groups = _auc_within(mean, p_accept, accepted)
    return Comparison(
        decided=len(accepted),
        accepted=int(accepted.sum()),
        above_cut_by_mean=int(clears_cut(standings.mean_score, cut, borderline).sum()),
        differing=int(standings.disagrees_with_mean().sum()),
        ranking=Confusion.of(by_ranking, accepted),
        mean_score=mean_score,
        mean_score_wrong=mean_score.wrong,
        mcnemar_p=mcnemar((by_ranking == accepted)[untied], (by_mean == accepted)[untied]),
        expected_wrong=expected_wrong(p_accept),
        equal_mean_groups=groups,
        equal_mean_auc=_weighted_auc(groups),
        equal_scores_auc=_weighted_auc(_auc_within(score_set[decided], p_accept, accepted)),
        calibration=calibration(p_accept, accepted),
        calibration_error=calibration_error(p_accept, accepted),
    )


def mcnemar(first_right: np.ndarray, second_right: np.ndarray) -> float:
    """The exact two-sided p-value."""
    only_first, differing = int((first_right & ~second_right).sum()), int((first_right != second_right).sum())
    return float(scipy.stats.binomtest(only_first, differing).pvalue) if differing else 1.0


def calibration(p_accept: np.ndarray, accepted: np.ndarray) -> list[CalibrationBin]:
    return [
        CalibrationBin(
            n,
            predicted,
            observed,
            *scipy.stats.binomtest(round(observed * n), n).proportion_ci(method="wilson"),
        )
        for predicted, observed, n in calibration_bins(p_accept, accepted)
    ]


def _auc_within(key: np.ndarray, p_accept: np.ndarray, accepted: np.ndarray) -> list[EqualMeanGroup]:
    values, counts = np.unique(key, return_counts=True)
    groups = []
    for value in values[counts >= MIN_GROUP]:
        members = key == value
        if 0 < accepted[members].mean() < 1:
            groups.append(
                EqualMeanGroup(float(value), int(members.sum()), auc(p_accept[members], accepted[members]))
            )
    return groups


def _weighted_auc(groups: list[EqualMeanGroup]) -> float | None:
    return sum(g.auc * g.papers for g in groups) / sum(g.papers for g in groups) if groups else None
