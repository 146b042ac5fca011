"""The data that the PGPR benchmarks and tests run on: public ICLR reviews, and simulated graders."""

import csv
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from inference.pgpr.data import Edition, Floats, Grades, Mask, count_texts

DATA = Path(os.environ.get("PEERLENS_SHARED", Path(__file__).resolve().parents[2] / "shared")) / "data"
ICLR_CUT = 5.5


@dataclass(frozen=True)
class Year:
    edition: Edition
    texts: list[str]
    pool: Mask  # The reviews on which Arous et al. report.


def rows(path: Path) -> list[dict[str, str]]:
    if not path.exists() and path.parent.exists():
        return []
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def numbered(values: list[str]) -> np.ndarray:
    return np.unique(values, return_inverse=True)[1]


def iclr(year: int) -> Year:
    folder = DATA / f"iclr{year}"
    reviews = rows(folder / "reviews.csv")
    decisions = {row["paper_id"]: row["decision"].split()[0] for row in rows(folder / "papers.csv")}
    papers, paper = np.unique([row["paper_id"] for row in reviews], return_inverse=True)
    accepted = np.array([{"Accept": 1, "Reject": 0}.get(decisions[key], np.nan) for key in papers])
    position = {row["review_id"]: index for index, row in enumerate(reviews)}
    given = {(row["grader_id"], row["review_id"]): float(row["grade"]) for row in rows(folder / "grades.csv")}
    texts = [row["text"] for row in reviews]
    edition = Edition(
        paper=paper,
        margin=np.array([float(row["score"]) for row in reviews]) - ICLR_CUT,
        confidence=np.array([float(row["confidence"] or "nan") for row in reviews]),
        counts=count_texts(texts),
        grades=Grades(
            np.array([position[review] for _, review in given], np.int64),
            numbered([grader for grader, _ in given]),
            np.array(list(given.values())),
        ),
        slots=int(np.nansum(accepted)),
        accepted=accepted,
        competing=np.array([decisions[key] != "Withdrawn" for key in papers]),
    )
    return Year(
        edition, texts, np.isin(list(position), [row["review_id"] for row in rows(folder / "pool.csv")])
    )


BAD_GRADERS = {
    "none": None,
    "random overall grade": lambda rng, n: rng.uniform(1, 4, n),
    "random whole overall grade": lambda rng, n: rng.integers(1, 5, n),
    "random criteria": lambda rng, n: rng.integers(1, 5, (n, 8)) @ (np.array([2] * 6 + [3] * 2) / 18),
    "always 3": lambda rng, n: np.full(n, 3.0),
}


def simulated_grades(
    kind: str, seed: int, n_reviews: int = 600, centre: float = 2.8
) -> tuple[Grades, Floats, Mask]:
    """Three grades a review and thirty a grader, a third of whom are bad. With the truth, and who is bad."""
    rng = np.random.default_rng(seed)
    n_graders = n_reviews // 10
    quality, bias = np.clip(rng.normal(centre, 0.5, n_reviews), 1, 4), rng.normal(0, 0.3, n_graders)
    # Each of a review's three grades comes from another third of the graders, so nobody grades it twice.
    thirds = np.array_split(rng.permutation(n_graders), 3)
    grader = np.concatenate([rng.permutation(np.resize(third, n_reviews)) for third in thirds])
    review = np.tile(np.arange(n_reviews), 3)
    value = np.clip(quality[review] + bias[grader] + rng.normal(0, 0.4, len(review)), 1, 4)
    bad = np.zeros(n_graders, bool)
    if answer := BAD_GRADERS[kind]:
        bad[: n_graders // 3] = True
        value[bad[grader]] = answer(rng, bad[grader].sum())
    return Grades(review, grader, value), quality, bad
