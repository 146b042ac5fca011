"""`quality` beside the mean grade: on simulated graders, and on two public sets of real grades."""

import numpy as np
from scipy.stats import spearmanr

from benchmarks.pgpr_data import BAD_GRADERS, DATA, numbered, rows, simulated_grades
from inference.pgpr.data import Floats, Grades, means
from inference.pgpr.quality import estimate_quality

SEEDS = range(5)


def compare(grades: Grades, truth: Floats, seed: int) -> list[float]:
    """RMSE of the mean and of quality, their rank correlations with the truth, and coverage."""
    found = estimate_quality(grades, len(truth), seed).overall
    estimates = means(grades.review, grades.value, len(truth)), found.mean
    return [
        *(np.sqrt(np.mean((estimate - truth) ** 2)) for estimate in estimates),
        *(spearmanr(estimate, truth).statistic for estimate in estimates),
        np.mean((found.low <= truth) & (truth <= found.high)),
    ]


def public(name: str, lowest: float, highest: float, task: str | None = None) -> tuple[Grades, Floats]:
    """With the scores mapped to 1 to 4."""
    given, known = (
        [r for r in rows(DATA / name / file) if r.get("task") == task] for file in ("grades.csv", "truth.csv")
    )
    position = {row["item_id"]: index for index, row in enumerate(known)}
    value, truth = (
        np.interp([float(row[column]) for row in table], [lowest, highest], [1, 4])
        for table, column in ((given, "score"), (known, "truth"))
    )
    review = np.array([position[row["item_id"]] for row in given])
    return Grades(review, numbered([row["grader_id"] for row in given]), value), truth


def show(name: str, results: list[list[float]]) -> None:
    plain, ours, plain_rank, our_rank, coverage = np.mean(results, axis=0)
    print(
        f"{name:46} RMSE {plain:.3f} -> {ours:.3f} ({ours / plain - 1:+.0%})   "
        f"Spearman {plain_rank:.3f} -> {our_rank:.3f}   coverage {coverage:.1%}"
    )


def main() -> None:
    print("The mean grade -> quality")
    for kind in BAD_GRADERS:
        show(f"simulated; bad: {kind}", [compare(*simulated_grades(kind, seed)[:2], seed) for seed in SEEDS])
    show("peer_auckland", [compare(*public("peer_auckland", 0, 14), seed) for seed in SEEDS])
    tasks = sorted({row["task"] for row in rows(DATA / "snow_affect" / "truth.csv")})
    sets = [public("snow_affect", -100 if task == "valence" else 0, 100, task) for task in tasks]
    show("snow_affect, mean of 7 tasks", [compare(*data, seed) for data in sets for seed in SEEDS])


if __name__ == "__main__":
    main()
