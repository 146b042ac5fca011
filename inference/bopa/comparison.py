"""A ranking against the decisions and beside the mean score: sections 3.1 to 3.5 of Joachims and Raman.

Both take their top `slots` of all ranked papers, and are judged on those that were accepted or rejected.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr

from inference.bopa.standings import Standings, expected_wrong

MIN_GROUP = 10  # papers with one mean score, for an AUC among them
CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Confusion:
    true_accept: int
    missed_accept: int
    false_accept: int
    true_reject: int

    @classmethod
    def of(cls, predicted: np.ndarray, accepted: np.ndarray) -> "Confusion":
        return cls(*(int((a & p).sum()) for a in (accepted, ~accepted) for p in (predicted, ~predicted)))

    @property
    def wrong(self) -> int:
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
    above_cut_by_mean: float  # 3.1; a mean on the cut counts as half
    differing: int  # 3.2
    ranking: Confusion  # 3.3
    mean_score: Confusion  # with one seeded draw of its ties
    mean_score_wrong: float  # averaged over all ways to break them
    mcnemar_p: float
    expected_wrong: float
    equal_mean_groups: list[EqualMeanGroup]  # 3.4
    equal_mean_auc: float | None
    equal_scores_auc: float | None
    calibration: list[CalibrationBin]  # 3.5
    calibration_error: float


def compare(standings: Standings, outcome: np.ndarray, score_set: np.ndarray, cut: float) -> Comparison:
    """`outcome` is 1, 0 or NaN for each paper, and `score_set` is equal for papers with the same scores."""
    decided = ~np.isnan(outcome)
    accepted = outcome[decided] == 1
    tie_break = np.random.default_rng(0).random(len(standings))
    by_mean = (np.argsort(np.lexsort((tie_break, -standings.mean_score))) < standings.slots)[decided]
    by_ranking = standings.above_line()[decided]
    p_accept, mean = standings.p_accept[decided], standings.mean_score[decided]
    groups = _auc_within(mean, p_accept, accepted)
    bins = calibration(p_accept, accepted)
    return Comparison(
        decided=len(accepted),
        accepted=int(accepted.sum()),
        above_cut_by_mean=float((np.sign(standings.mean_score - cut) + 1).sum() / 2),
        differing=int((by_mean != by_ranking).sum()),
        ranking=Confusion.of(by_ranking, accepted),
        mean_score=Confusion.of(by_mean, accepted),
        mean_score_wrong=float(abs(standings.p_by_mean_score()[decided] - accepted).sum()),
        mcnemar_p=mcnemar(by_ranking == accepted, by_mean == accepted),
        expected_wrong=expected_wrong(p_accept),
        equal_mean_groups=groups,
        equal_mean_auc=_weighted_auc(groups),
        equal_scores_auc=_weighted_auc(_auc_within(score_set[decided], p_accept, accepted)),
        calibration=bins,
        calibration_error=sum(b.papers * abs(b.predicted - b.observed) for b in bins) / len(accepted),
    )


def mcnemar(first_right: np.ndarray, second_right: np.ndarray) -> float:
    """The exact two-sided p-value."""
    only_first, only_second = (
        int((first_right & ~second_right).sum()),
        int((second_right & ~first_right).sum()),
    )
    return min(1.0, 2 * float(bdtr(min(only_first, only_second), only_first + only_second, 0.5)))


def calibration(p_accept: np.ndarray, accepted: np.ndarray) -> list[CalibrationBin]:
    which = np.minimum((p_accept * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    bins, z = [], 1.96
    for members in (which == k for k in np.unique(which)):
        n, observed = int(members.sum()), float(accepted[members].mean())
        centre = (observed * n + z * z / 2) / (n + z * z)
        margin = z * (observed * (1 - observed) * n + z * z / 4) ** 0.5 / (n + z * z)
        bins.append(
            CalibrationBin(n, float(p_accept[members].mean()), observed, centre - margin, centre + margin)
        )
    return bins


def _auc_within(key: np.ndarray, p_accept: np.ndarray, accepted: np.ndarray) -> list[EqualMeanGroup]:
    values, counts = np.unique(key, return_counts=True)
    groups = []
    for value in values[counts >= MIN_GROUP]:
        members = key == value
        ins, outs = p_accept[members & accepted], np.sort(p_accept[members & ~accepted])
        if len(ins) and len(outs):
            beaten = (np.searchsorted(outs, ins, "left") + np.searchsorted(outs, ins, "right")) / 2
            groups.append(EqualMeanGroup(float(value), int(members.sum()), float(beaten.mean() / len(outs))))
    return groups


def _weighted_auc(groups: list[EqualMeanGroup]) -> float | None:
    return sum(g.auc * g.papers for g in groups) / sum(g.papers for g in groups) if groups else None
