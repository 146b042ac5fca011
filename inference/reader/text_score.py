"""The score that a text suggests. The shipped model is the start, and the venue's own scores correct it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from inference.reader.results import Levels, Reading
from inference.reader.terms import term_matrix, weighted
from inference.reader.weights import linear, shipped

FOLDS = 5
CHUNK = 4000
MIN_FOR_WORDS = 150  # Fewer scored reviews teach nothing about a venue's wording.
MAX_FOR_WORDS = 15_000
RIDGE = 2.0
# The shipped start counts for as many reviews as these, in a venue's mean, slope and spread.
PRIOR_REVIEWS = np.array([4.0, 8.0])
PRIOR_SPREAD_REVIEWS = 15
UNEXPLAINED = 0.75  # Of the scores' standard deviation, what the shipped model leaves.
PLAINLY_WRONG = 1.8  # A score this many standard deviations from the shipped model's teaches nothing.
TRIMMED = 0.88  # What is left of a normal spread when values beyond two standard deviations are dropped.


@dataclass(frozen=True)
class TextScores:
    mean: np.ndarray
    spread: float  # The standard deviation of real scores around `mean`.


def unit_terms(readings: Sequence[Reading], rarity: np.ndarray) -> sparse.csr_matrix:
    terms = weighted(term_matrix(readings), rarity)
    lengths = np.sqrt(np.asarray(terms.power(2).sum(axis=1)).ravel())
    terms.data /= np.repeat(lengths + 10, np.diff(terms.indptr))
    return terms


def dense_features(readings: Sequence[Reading], stances: np.ndarray) -> np.ndarray:
    return np.hstack([stances, np.stack([reading.vector for reading in readings])], dtype=np.float32)


def leanings(readings: Sequence[Reading], stances: np.ndarray) -> np.ndarray:
    """By the shipped model, in standard deviations from a usual score."""
    heads, parts = shipped("heads"), []
    for start in range(0, len(readings), CHUNK):
        chunk = readings[start : start + CHUNK]
        from_terms = unit_terms(chunk, heads["rarity"]) @ heads["leaning.terms"]
        parts.append(from_terms + linear("leaning", dense_features(chunk, stances[start : start + CHUNK])))
    return np.concatenate(parts)


def usual_spread(levels: Levels) -> float:
    """Of scores on such a scale: 1.4 from 1 to 10, and 0.9 from 1 to 4."""
    span = levels.values[-1] - levels.values[0]
    return 0.09 * span + 0.6 * span / (len(levels.values) - 1)


def without_venue(leaning: np.ndarray, levels: Levels) -> TextScores:
    return TextScores(levels.boundary + usual_spread(levels) * leaning, UNEXPLAINED * usual_spread(levels))


def within_venue(
    readings: Sequence[Reading], leaning: np.ndarray, scores: np.ndarray, papers: np.ndarray, levels: Levels
) -> TextScores:
    """Cross-fitted: no paper's scores enter its own reviews' figures. `scores` is NaN where there is none."""
    unit = usual_spread(levels)
    target = (scores - levels.boundary) / unit
    scored = ~np.isnan(target)
    fold = np.unique(papers, return_inverse=True)[1] % FOLDS
    design = np.column_stack([np.ones(len(leaning)), leaning])
    mean = np.empty(len(leaning))
    for held in range(FOLDS):
        known = np.flatnonzero(scored & (fold != held))
        if len(known):
            gap = target[known] - leaning[known]
            known = known[np.abs(gap - np.median(gap)) < PLAINLY_WRONG]
        x, surprise = design[known], target[known] - leaning[known]
        start = leaning + design @ np.linalg.solve(x.T @ x + np.diag(PRIOR_REVIEWS), x.T @ surprise)
        wanted = np.flatnonzero(fold == held)
        mean[wanted] = start[wanted] + _from_wording(readings, known, target - start, wanted)
    return TextScores(levels.boundary + unit * mean, unit * _spread((target - mean)[scored]))


def _spread(errors: np.ndarray) -> float:
    """Without the scores that are plainly wrong, which are the ones to be found."""
    spread = UNEXPLAINED
    for _ in range(3):
        usual = errors[np.abs(errors) < 2 * spread] / TRIMMED
        squares = usual @ usual + PRIOR_SPREAD_REVIEWS * UNEXPLAINED**2
        spread = max(float(np.sqrt(squares / (len(usual) + PRIOR_SPREAD_REVIEWS))), UNEXPLAINED / 2)
    return spread


def _from_wording(
    readings: Sequence[Reading], known: np.ndarray, residual: np.ndarray, wanted: np.ndarray
) -> np.ndarray:
    from sklearn.linear_model import Ridge

    if len(known) < MIN_FOR_WORDS or not len(wanted):
        return np.zeros(len(wanted))
    known = known[:: -(-len(known) // MAX_FOR_WORDS)]
    rarity = shipped("heads")["rarity"]
    ridge = Ridge(RIDGE, solver="sparse_cg", tol=1e-2)
    ridge.fit(
        unit_terms([readings[i] for i in known], rarity), residual[known].clip(-2, 2).astype(np.float32)
    )
    chunks = np.array_split(wanted, len(wanted) // CHUNK + 1)
    return np.concatenate([ridge.predict(unit_terms([readings[i] for i in each], rarity)) for each in chunks])
