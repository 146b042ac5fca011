"""How well the ranking foresees real committees.

python -m benchmarks.rank_committees decisions     the chance of acceptance, on years that it has not seen
python -m benchmarks.rank_committees esa           one ESA 2018 committee's scores against the other's
python -m benchmarks.rank_committees confidence    whether stated confidence helps the calibrated method
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from benchmarks.rank_accuracy import iclr_reviews, iclr_scores, read
from inference.bopa.decisions import Year, decision_features, learn_committee, p_decision
from inference.bopa.methods import calibrated
from inference.bopa.sampling import Plan
from inference.bopa.scores import ANONYMOUS, Scores
from inference.bopa.standings import share_in_top
from inference.metrics import auc, brier_score, calibration_error

ESA_PLACES = 12
SCALES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "1 to 10": lambda score: score,
    "merged into 5 levels": lambda score: np.ceil(score / 2),
    "merged into 4 levels": lambda score: np.digitize(score, [4, 6, 8]) * 1.0,
}


def decisions(data: Path) -> None:
    """The model's form was chosen on 2017 and 2018 alone."""
    (then, was), (now, outcome) = (iclr_scores(data / f"iclr{year}") for year in (2018, 2019))
    decided, accepted = ~np.isnan(was), outcome == 1
    committee = learn_committee([Year(decision_features(then)[decided], was[decided] == 1)])
    print("| ICLR 2019's scale | Calibration error: p_accept, p_decision | Brier score: the same |")
    for name, rescale in SCALES.items():
        scores, slots = replace(now, value=rescale(now.value), cut=None), int(accepted.sum())
        chances = (
            calibrated(scores, Plan()).p_accept(slots),
            p_decision(decision_features(scores), committee, slots),
        )
        cells = (
            ", ".join(f"{rate(p, accepted):.3f}" for p in chances)
            for rate in (calibration_error, brier_score)
        )
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def esa_scores(data: Path, committee: int, phase: int) -> tuple[Scores, np.ndarray]:
    """With each review's confidence."""
    rows = [[float(value) for value in row.values()] for row in read(data / "esa2018/scores.csv")]
    paper, _, _, _, score, confidence = np.array([row for row in rows if row[1:3] == [committee, phase]]).T
    return Scores(np.unique(paper, return_inverse=True)[1], np.full(len(paper), ANONYMOUS), score), confidence


def esa(data: Path) -> None:
    """Independent reviews predict the other committee's final mean scores, and its best 12 by those."""
    print("| Predicting | Spearman: mean score, ranking | Of the best 12: the same | Brier score: the same |")
    for one, other in ((1, 2), (2, 1)):
        scores, final = esa_scores(data, one, 1)[0], esa_scores(data, other, 3)[0].means()
        posterior, best = calibrated(scores, Plan()), share_in_top(final, ESA_PLACES)
        orders = scores.means(), -posterior.mean_rank()
        chances = share_in_top(scores.means(), ESA_PLACES), posterior.p_accept(ESA_PLACES)
        cells = (
            (f"{spearmanr(order, final)[0]:.3f}" for order in orders),
            (f"{share_in_top(order, ESA_PLACES) @ best:.1f}" for order in orders),
            (f"{np.mean(best * (1 - p) ** 2 + (1 - best) * p**2):.3f}" for p in chances),
        )
        print(f"| Committee {other} from {one} | {' | '.join(map(', '.join, cells))} |", flush=True)


def confidence(data: Path) -> None:
    """Each review's precision is scaled by its confidence over the mean. Intervals resample the papers."""
    for one, other in ((1, 2), (2, 1)):
        final = esa_scores(data, other, 3)[0].means()
        label = f"ESA 2018, committee {other} from {one}, Spearman"
        _gain(label, *esa_scores(data, one, 1), final, lambda merit, truth: spearmanr(merit, truth)[0])
    for year in (2017, 2018, 2019):
        scores, outcome = iclr_scores(data / f"iclr{year}")
        stated = np.array([float(row["confidence"] or "nan") for row in iclr_reviews(data / f"iclr{year}")])
        _gain(f"ICLR {year}, AUC", scores, stated, outcome, lambda merit, truth: auc(merit, truth == 1))


def _gain(
    label: str,
    scores: Scores,
    stated: np.ndarray,
    truth: np.ndarray,
    rate: Callable[[np.ndarray, np.ndarray], float],
) -> None:
    weighted = replace(scores, weight=np.nan_to_num(stated / np.nanmean(stated), nan=1))
    plain, sure = (-calibrated(each, Plan()).mean_rank() for each in (scores, weighted))
    known = np.flatnonzero(~np.isnan(truth))
    samples = np.random.default_rng(0).choice(known, (500, len(known)))
    low, high = np.quantile(
        [rate(sure[s], truth[s]) - rate(plain[s], truth[s]) for s in samples], [0.025, 0.975]
    )
    print(
        f"{label}: {rate(plain[known], truth[known]):.4f} without confidence and "
        f"{rate(sure[known], truth[known]):.4f} with it (difference, 95%: {low:+.4f} to {high:+.4f})",
        flush=True,
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (decisions, esa, confidence)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    args = parser.parse_args()
    parts[args.part](args.data)
