"""`quality` beside the mean grade, and its intervals: on simulated graders, and on two sets of real grades.

An interval can miss the truth because the model is too sure, or because the whole crowd errs alike. Held-out
graders and split crowds test the first alone. Gold reviews are the remedy for the second.
"""

from collections.abc import Iterator

import numpy as np
from scipy.stats import spearmanr

from benchmarks.pgpr_data import BAD_GRADERS, DATA, numbered, rows, simulated_grades
from inference.pgpr.data import Z_90, Floats, Gold, Grades, means
from inference.pgpr.quality import estimate_quality

SEEDS = range(2)
FOLDS, GOLD_REVIEWS = 5, 10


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


def held_out_graders(grades: Grades, n_reviews: int, seed: int) -> float:
    """The share of unseen graders' grades in their 90% predictive intervals, from the exported figures."""
    fold, inside = np.random.default_rng(seed).permutation(grades.n_graders) % FOLDS, []
    for held in (fold[grades.grader] == k for k in range(FOLDS)):
        seen, unseen = grades.where(~held), grades.where(held)
        found = estimate_quality(seen, n_reviews, seed)
        graders, reads = found.graders, 1 - found.graders.p_ignores[seen.grader]
        noise = (1 - graders.p_ignores) / np.maximum(graders.reliability, 1e-3)
        a_grader = np.average((graders.bias**2 + graders.bias_sd**2 + noise)[seen.grader], weights=reads)
        miss = np.abs(unseen.value - found.overall.mean[unseen.review])
        reach = Z_90 * np.sqrt(found.overall.sd[unseen.review] ** 2 + a_grader)
        inside += (miss <= reach)[np.isfinite(miss)].tolist()
    return float(np.mean(inside))


def split_crowd(grades: Grades, n_reviews: int, seed: int) -> float:
    """How often two halves of the graders differ by no more than their sds allow 90% of the time."""
    half = (np.random.default_rng(seed).permutation(grades.n_graders) % 2 == 0)[grades.grader]
    first, second = (estimate_quality(grades.where(each), n_reviews, seed).overall for each in (half, ~half))
    gap = np.abs(first.mean - second.mean) / np.hypot(first.sd, second.sd)
    return float(np.mean(gap[np.isfinite(gap)] <= Z_90))


def with_gold(grades: Grades, truth: Floats, seed: int) -> tuple[float, float]:
    """RMSE and coverage on the other reviews, when the truth of a few random ones is known."""
    chosen = np.sort(np.random.default_rng(seed).choice(len(truth), GOLD_REVIEWS, replace=False))
    is_gold = np.isin(grades.review, chosen)
    given = grades.where(is_gold)
    gold = Gold(truth[chosen], Grades(np.searchsorted(chosen, given.review), given.grader, given.value))
    found = estimate_quality(grades.where(~is_gold), len(truth), seed, gold=gold).overall
    rest = np.isfinite(found.mean)
    covered = (found.low <= truth) & (truth <= found.high)
    return float(np.sqrt(np.mean((found.mean - truth)[rest] ** 2))), float(covered[rest].mean())


def show(name: str, results: list[list[float]]) -> None:
    plain, ours, plain_rank, our_rank, coverage = np.mean(results, axis=0)
    print(
        f"{name:46} RMSE {plain:.3f} -> {ours:.3f} ({ours / plain - 1:+.0%})   "
        f"Spearman {plain_rank:.3f} -> {our_rank:.3f}   coverage {coverage:.1%}"
    )


def real_sets() -> Iterator[tuple[str, list[tuple[Grades, Floats, int]]]]:
    """Each set's runs, with a seed for each."""
    yield "peer_auckland", [(*public("peer_auckland", 0, 14), seed) for seed in range(5)]
    tasks = sorted({row["task"] for row in rows(DATA / "snow_affect" / "truth.csv")})
    sets = [public("snow_affect", -100 if task == "valence" else 0, 100, task) for task in tasks]
    yield "snow_affect, mean of 7 tasks", [(*data, seed) for seed, data in enumerate(sets)]


def main() -> None:
    print("The mean grade -> quality")
    for kind in BAD_GRADERS:
        show(f"simulated; bad: {kind}", [compare(*simulated_grades(kind, seed)[:2], seed) for seed in SEEDS])
    for name, runs in real_sets():
        show(name, [compare(*run) for run in runs])
        held, split = (
            np.mean([test(grades, len(truth), seed) for grades, truth, seed in runs])
            for test in (held_out_graders, split_crowd)
        )
        rmse, coverage = np.mean([with_gold(*run) for run in runs], axis=0)
        print(f"    held-out graders' grades inside: {held:.1%}; halves of the crowd agree: {split:.1%}")
        print(f"    with {GOLD_REVIEWS} gold reviews: RMSE {rmse:.3f}, coverage {coverage:.1%}")


if __name__ == "__main__":
    main()
