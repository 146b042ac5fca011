"""What a review offers, in numbers. A form's fixed text and a repeated sentence count for nothing."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from inference.reader.results import Column, Reading
from inference.reader.weights import linear, shipped

# Text that this share of a venue's reviews have in common, on this many papers, comes from its form.
FORM_SHARE, FORM_PAPERS = 1 / 3, 5
# Below this chance a sentence is not a point at all, so that no amount of summary adds up to one.
POINT_FLOOR = 0.25
SUBSTANCE = ("points", "words in points", "critical points", "questions", "pointers", "citations")
STANCE = ("praise", "criticism", "requests", "sweeping claim", "acceptance", "rejection", "last word")


def form_keys(readings: Sequence[Reading], papers: Sequence[int]) -> frozenset[int]:
    """The keys of the sentences that a venue's review form puts there."""
    keys, counts = np.unique(np.concatenate([np.unique(each.keys) for each in readings]), return_counts=True)
    seen_on: dict[int, set[int]] = {int(key): set() for key in keys[counts >= FORM_SHARE * len(readings)]}
    for reading, paper in zip(readings, papers, strict=True) if seen_on else ():
        for key in seen_on.keys() & reading.keys.tolist():
            seen_on[key].add(paper)
    return frozenset(key for key, found in seen_on.items() if len(found) >= FORM_PAPERS)


def own_evidence(reading: Reading, form: frozenset[int] = frozenset()) -> np.ndarray:
    """`Reading.evidence` with chances from 0 to 1, and zeros for what the reviewer did not add."""
    first_places = {key: place for place, key in reversed(list(enumerate(reading.keys.tolist())))}
    own = [place for key, place in first_places.items() if key not in form]
    evidence = np.zeros(reading.evidence.shape, np.float32)
    evidence[own] = reading.evidence[own]
    evidence[:, : Column.WORDS] /= 255
    return evidence


def point_weights(evidence: np.ndarray) -> np.ndarray:
    return (evidence[:, Column.POINT] - POINT_FLOOR).clip(0) / (1 - POINT_FLOOR)


def substance(evidence: np.ndarray) -> np.ndarray:
    """The logarithms of `SUBSTANCE`. Each is a sum over the points, so length by itself earns nothing."""
    points = point_weights(evidence)
    sums = [
        points.sum(),
        points @ evidence[:, Column.WORDS].clip(max=60) / 20,
        points @ evidence[:, Column.CRITICISM],
        points @ evidence[:, Column.REQUEST],
        points @ evidence[:, Column.POINTERS].clip(max=1),
        points @ evidence[:, Column.CITATIONS].clip(max=1),
    ]
    return np.log1p(np.array(sums, np.float32))


def stance(evidence: np.ndarray) -> np.ndarray:
    """`STANCE`: how the review's opinions lean."""
    opinions = evidence[:, Column.PRAISE : Column.REQUEST + 1].sum(axis=0)
    claims = evidence[:, Column.UNSUPPORTED : Column.REJECT + 1].max(axis=0)
    balance = evidence[:, Column.PRAISE] - evidence[:, Column.CRITICISM]
    closing = balance @ 0.6 ** np.arange(len(balance))[::-1]
    return np.array([*opinions / (opinions.sum() + 1), *claims, closing], np.float32)


def chance_too_thin(features: np.ndarray) -> np.ndarray:
    """That a chair would find too little in a review, given its `substance`."""
    return expit(linear("concern", features))


def review_features(reading: Reading) -> np.ndarray:
    """For learning a venue's own standards: `SUBSTANCE`, `STANCE`, four counts and the pooled vector.

    The counts are the logarithms of sentences, words, words of summary and findings. All is zero if not read.
    """
    if reading.not_read:
        return np.zeros(len(SUBSTANCE) + len(STANCE) + 4 + len(shipped("screen")["hidden.bias"]), np.float32)
    evidence = own_evidence(reading)
    words = evidence[:, Column.WORDS]
    counts = np.log1p([len(words), words.sum(), words @ evidence[:, Column.SUMMARY], len(reading.findings)])
    return np.concatenate([substance(evidence), stance(evidence), counts, reading.vector], dtype=np.float32)
