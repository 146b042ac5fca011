"""Whether a review shares its subject with the paper's title and abstract, and with the other reviews."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse
from scipy.special import expit

from inference.reader.results import Reading
from inference.reader.terms import BUCKETS, count_words, weighted, word_matrix
from inference.reader.weights import linear, shipped

PAPERS_AT_ONCE = 500
PRIOR_REVIEWS = 100  # What the shipped word frequencies count for, beside the venue's.
COMMON = 1.2  # A word in three reviews of ten, or more, names no subject.
MIN_TITLE_WORDS = 2
MIN_SUBJECT = 12.0  # The length of a review's vector below which it is about nothing in particular.
# The columns of `topic_features`, and which of them there are, by what a review can be compared with.
SIZE, N_OTHERS, TITLE, OTHERS = 0, 1, [2, 3, 4], [5, 6, 7, 8, 9, 10, 11]
CASES = {"title": [SIZE, *TITLE], "reviews": [SIZE, *OTHERS], "both": [SIZE, *TITLE, *OTHERS]}


def chance_off_topic(
    readings: Sequence[Reading], papers: Sequence[int], about: Mapping[int, str]
) -> np.ndarray:
    features = topic_features(readings, papers, about)
    chance = np.zeros(len(readings))
    for case, columns in CASES.items():  # The last that applies knows most.
        found = comparable(features, case)
        chance[found] = expit(linear(f"topic.{case}", features[found][:, columns]))
    return chance


def comparable(features: np.ndarray, case: str) -> np.ndarray:
    """One other review is too little by itself: of two that differ, either may be the stray."""
    known = ~np.isnan(features[:, CASES[case]]).any(axis=1) & (features[:, SIZE] >= np.log(MIN_SUBJECT))
    return known & (features[:, N_OTHERS] > 1) if case == "reviews" else known


def topic_features(
    readings: Sequence[Reading], papers: Sequence[int], about: Mapping[int, str]
) -> np.ndarray:
    """A row for each review, with NaN where there is nothing to compare it with."""
    weights = _subject_weights(readings)
    reviews_of = defaultdict(list)
    for index, paper in enumerate(papers):
        reviews_of[paper].append(index)
    features = np.full((len(readings), OTHERS[-1] + 1), np.nan, np.float32)
    ids = list(reviews_of)
    for start in range(0, len(ids), PAPERS_AT_ONCE):
        chunk = ids[start : start + PAPERS_AT_ONCE]
        rows = [index for paper in chunk for index in reviews_of[paper]]
        own = np.repeat(np.arange(len(chunk)), [len(reviews_of[paper]) for paper in chunk])
        titles = count_words([about.get(paper, "") for paper in chunk]).sign()
        features[rows] = _compare(word_matrix([readings[index] for index in rows]), titles[own], own, weights)
    return features


def _subject_weights(readings: Sequence[Reading]) -> np.ndarray:
    frequency = np.zeros(BUCKETS)
    for reading in readings:
        frequency[reading.words] += 1
    usual = np.exp(-shipped("heads")["rarity"][:BUCKETS])
    # A paper's own reviews share its words without making them common.
    share = ((frequency - 3).clip(0) + PRIOR_REVIEWS * usual) / (len(readings) + PRIOR_REVIEWS)
    return (2 * (-np.log(share) - COMMON).clip(0, 5) ** 0.6).astype(np.float32)


def _compare(
    counts: sparse.csr_matrix, in_title: sparse.csr_matrix, paper: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Both matrices have a row for each review, and `paper` numbers each review's paper."""
    member = sparse.csr_matrix((np.ones(len(paper), np.float32), (paper, np.arange(len(paper)))))
    reviews, titles, used = weighted(counts, weights), weighted(in_title, weights), counts.sign()
    size, title_size = _lengths(reviews), _lengths(titles).clip(1)
    unit = sparse.diags((1 / size.clip(MIN_SUBJECT)).astype(np.float32)) @ reviews
    with_title = [
        np.sqrt(_dots(unit, titles) / title_size),
        np.sqrt(_dots(titles.power(2), used)) / title_size,
        np.log(title_size),
    ]

    others = (member @ unit)[paper] - unit
    others_size = _lengths(others).clip(0.01)
    sources = (member @ used)[paper] - used + in_title
    # The paper's key words are those that two other sources use, and the review's are those it repeats.
    key, repeated = (weighted((each > 1.5).astype(np.float32), weights**2) for each in (sources, counts))
    with_others = [
        np.sqrt(_dots(unit, others).clip(0) / others_size),
        np.sqrt(_dots(unit.power(2), sources.sign())),
        np.log(others_size),
        *_share_found(key, used),
        *_share_found(repeated, sources.sign()),
    ]
    return np.column_stack(
        [
            np.log(size.clip(1)),
            np.bincount(paper)[paper] - 1,
            *np.where(_sums(titles > 0) >= MIN_TITLE_WORDS, with_title, np.nan),
            *np.where(others_size > 0.9, with_others, np.nan),
        ]
    )


def _share_found(wanted: sparse.csr_matrix, present: sparse.csr_matrix) -> list[np.ndarray]:
    """With how much there was to find."""
    return [np.sqrt(_dots(wanted, present) / (_sums(wanted) + 10)), np.log1p(_sums(wanted))]


def _sums(matrix: sparse.csr_matrix) -> np.ndarray:
    return np.asarray(matrix.sum(axis=1)).ravel()


def _dots(first: sparse.csr_matrix, second: sparse.csr_matrix) -> np.ndarray:
    return _sums(first.multiply(second))


def _lengths(matrix: sparse.csr_matrix) -> np.ndarray:
    return np.sqrt(_dots(matrix, matrix))
