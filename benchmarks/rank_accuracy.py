"""The ranking beside the mean score: on simulated venues, on ICLR's decisions and on tutors' grades.

python -m benchmarks.rank_accuracy simulated
python -m benchmarks.rank_accuracy real ../shared/data
"""

import argparse
import csv
from pathlib import Path

import numpy as np
from scipy.stats import kendalltau, spearmanr

from benchmarks.rank_venues import KDD_SLOTS, MODELS, simulate
from inference.bopa.comparison import compare
from inference.bopa.methods import bopa, calibrated
from inference.bopa.sampling import Plan
from inference.bopa.scores import ANONYMOUS, Scores
from inference.bopa.standings import Standings

METHODS = {"calibrated": calibrated, "bopa": bopa}
OUTCOMES = {"Accept": 1, "Reject": 0}


def ranks_of(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Ranks from the highest value, with ties broken at random."""
    return np.argsort(np.lexsort((rng.random(len(values)), -values))) + 1


def simulated(venues: int, methods: list[str]) -> None:
    print(
        "| Simulated reviewers | Method | Kendall tau | Wrong decisions | 90% intervals cover | Converged |"
    )
    for name, model in MODELS.items():
        rows: dict[str, list[list[float]]] = {label: [] for label in ["mean score", *methods]}
        for seed in range(1000, 1000 + venues):
            scores, quality = simulate(model, seed)
            rng = np.random.default_rng(seed)
            truth = ranks_of(quality, rng)
            found = {"mean score": (ranks_of(scores.means(), rng), np.nan, np.nan)}
            for label in methods:
                posterior = METHODS[label](scores, Plan())
                low, high = posterior.quantiles([0.05, 0.95]).T
                covered = ((low <= truth) & (truth <= high)).mean()
                found[label] = posterior.rank(), covered, posterior.convergence.reached
            for label, (rank, *rest) in found.items():
                wrong = ((rank <= KDD_SLOTS) != (truth <= KDD_SLOTS)).sum()
                rows[label].append([kendalltau(rank, truth)[0], wrong, *rest])
        for label, figures in rows.items():
            tau, wrong, covered, converged = np.mean(figures, axis=0)
            sampled = "|" if np.isnan(covered) else f"{covered:.1%} | {converged:.0%}"
            print(
                f"| {name} | {label} | {tau:.3f} | {wrong:.1f} | {sampled} |",
                flush=True,
            )


def read(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def iclr_reviews(folder: Path) -> list[dict[str, str]]:
    withdrawn = {row["paper_id"] for row in read(folder / "papers.csv") if row["decision"] == "Withdrawn"}
    return [row for row in read(folder / "reviews.csv") if row["paper_id"] not in withdrawn]


def iclr_scores(folder: Path) -> tuple[Scores, np.ndarray]:
    """A year's scores, and whether each paper was accepted (NaN for neither)."""
    decision = {row["paper_id"]: row["decision"].split()[0] for row in read(folder / "papers.csv")}
    reviews = iclr_reviews(folder)
    ids, paper = np.unique([row["paper_id"] for row in reviews], return_inverse=True)
    scores = Scores(
        paper, np.full(len(paper), ANONYMOUS), np.array([float(r["score"]) for r in reviews]), 5.5
    )
    return scores, np.array([OUTCOMES.get(decision[key], np.nan) for key in ids])


def iclr(folder: Path) -> None:
    scores, outcome = iclr_scores(folder)
    for label, method in METHODS.items():
        results = []
        for seed in range(5):  # papers with the same scores are ordered by chance alone
            standings = Standings.of(
                method(scores, Plan(seed)), scores, int(np.nansum(outcome)), np.arange(len(outcome))
            )
            results.append(compare(standings, outcome[standings.paper], standings.mean_score, 5.5))
        wrong = [result.ranking.wrong for result in results]
        print(
            f"{folder.name} {label}: {np.mean(wrong):.1f} wrong of {results[0].decided} (seeds: {wrong}), "
            f"mean score {results[0].mean_score_wrong:.1f}, "
            f"calibration error {np.mean([result.calibration_error for result in results]):.3f}"
        )


def peer_auckland(folder: Path) -> None:
    grades = read(folder / "grades.csv")
    ids, item = np.unique([row["item_id"] for row in grades], return_inverse=True)
    grader = np.unique([row["grader_id"] for row in grades], return_inverse=True)[1]
    scores = Scores(item, grader, np.array([float(row["score"]) for row in grades]))
    tutors = {row["item_id"]: float(row["truth"]) for row in read(folder / "truth.csv")}
    truth = [tutors[key] for key in ids]
    print(f"peer_auckland mean score: Spearman {spearmanr(scores.means(), truth)[0]:.3f}")
    for label, method in METHODS.items():
        print(f"peer_auckland {label}: Spearman {spearmanr(-method(scores, Plan()).rank(), truth)[0]:.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["simulated", "real"])
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--venues", type=int, default=20)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=["calibrated"])
    args = parser.parse_args()
    if args.part == "simulated":
        simulated(args.venues, args.methods)
    else:
        iclr(args.data / "iclr2018")
        iclr(args.data / "iclr2019")
        peer_auckland(args.data / "peer_auckland")
