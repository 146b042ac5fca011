"""Small simulated editions for the tests of PGPR's arithmetic."""

from dataclasses import replace

import numpy as np

from inference.pgpr.data import Edition, Grades, count_texts
from inference.pgpr.vectors import EncodedText


def edition(seed=0, papers=150, line=0.0):
    """Three reviews a paper. Papers whose merit is above `line` are accepted."""
    rng = np.random.default_rng(seed)
    merit, paper = rng.normal(size=papers), np.repeat(np.arange(papers), 3)
    accepted = (merit > line) * 1.0
    return Edition(
        paper=paper,
        margin=np.floor(merit[paper] + rng.normal(size=len(paper))) + 0.5,
        confidence=rng.integers(1, 6, len(paper)) * 1.0,
        counts=rng.poisson([900, 2, 3, 2], (len(paper), 4)) * 1.0,
        slots=int(accepted.sum()),
        accepted=accepted,
    )


def with_telling_text(source, seed=0):
    """One sentence in five gives away the paper's fate; it is the review's third."""
    rng = np.random.default_rng(seed)
    vectors = rng.normal(size=(len(source), 5, 16)).astype(np.float32)
    vectors[:, 2, 0] = 8 * (2 * source.accepted[source.paper] - 1)
    spans = [(n, n + 1) for n in range(5)]
    return replace(source, texts=[EncodedText.of(spans, review) for review in vectors])


def graded(source, truth, seed=0, noise=0.3):
    """Three grades for each review that has a `truth` (1 to 4), from twelve graders."""
    rng = np.random.default_rng(seed)
    review = np.repeat(np.flatnonzero(np.isfinite(truth)), 3)
    grader = np.concatenate([rng.choice(12, 3, replace=False) for _ in range(len(review) // 3)])
    value = (truth[review] + rng.normal(0, noise, len(review))).clip(1, 4)
    return replace(source, grades=Grades(review, grader, value))


def of_texts(texts, grades=None):
    size = len(texts)
    margin = np.resize([1.5, -0.5], size)
    return Edition(
        np.arange(size) // 3, margin, np.full(size, np.nan), count_texts(texts), grades or Grades.none()
    )


def accuracy(probability, source):
    return np.mean((probability > 0.5) == source.labels)
