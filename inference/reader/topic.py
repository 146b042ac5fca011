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
COMMON = 1.5  # A word in a fifth of all reviews, or more, names no subject.
MIN_TITLE_WORDS = 2
MIN_SUBJECT = 8.0  # The length of a review's vector below which it is about nothing in particular.
# Which of `topic_features` there are, by what a review can be compared with.
CASES = {"title": [0, 1, 2, 3], "reviews": [0, 4, 5, 6], "both": [0, 1, 2, 3, 4, 5, 6]}


def chance_off_topic(
    readings: Sequence[Reading], papers: Sequence[int], about: Mapping[int, str]
) -> np.ndarray:
    features = topic_features(readings, papers, about)
    chance = np.zeros(len(readings))
    for name, found in cases(features).items():
        chance[found] = expit(linear(f"topic.{name}", features[np.ix_(found, CASES[name])]))
    return chance


def cases(features: np.ndarray) -> dict[str, np.ndarray]:
    """One other review is too little: of two that differ, either may be the stray."""
    has_subject = features[:, 0] >= np.log(MIN_SUBJECT)
    title, reviews = ~np.isnan(features[:, 1]), ~np.isnan(features[:, 4])
    return {
        "title": has_subject & title & ~reviews,
        "reviews": has_subject & ~title & reviews & (features[:, 7] > 1),
        "both": has_subject & title & reviews,
    }


def topic_features(
    readings: Sequence[Reading], papers: Sequence[int], about: Mapping[int, str]
) -> np.ndarray:
    """A row for each review: how much it says, three figures for the title, three for the other reviews
    and their number. NaN where there is nothing to compare with."""
    weights = _subject_weights(readings)
    reviews_of = defaultdict(list)
    for index, paper in enumerate(papers):
        reviews_of[paper].append(index)
    features = np.full((len(readings), 8), np.nan, np.float32)
    ids = list(reviews_of)
    for start in range(0, len(ids), PAPERS_AT_ONCE):
        chunk = ids[start : start + PAPERS_AT_ONCE]
        rows = [index for paper in chunk for index in reviews_of[paper]]
        own = np.repeat(np.arange(len(chunk)), [len(reviews_of[paper]) for paper in chunk])
        titles = count_words([about.get(paper, "") for paper in chunk]).sign()
        reviews = weighted(word_matrix([readings[index] for index in rows]), weights)
        features[rows] = _compare(reviews, weighted(titles, weights)[own], own)
    return features


def _subject_weights(readings: Sequence[Reading]) -> np.ndarray:
    frequency = np.zeros(BUCKETS)
    for reading in readings:
        frequency[reading.words] += 1
    usual = np.exp(-shipped("heads")["rarity"][:BUCKETS])
    # A paper's own reviews share its words without making them common.
    share = ((frequency - 3).clip(0) + PRIOR_REVIEWS * usual) / (len(readings) + PRIOR_REVIEWS)
    return (-np.log(share) - COMMON).clip(0, 5).astype(np.float32)


def _compare(reviews: sparse.csr_matrix, titles: sparse.csr_matrix, paper: np.ndarray) -> np.ndarray:
    """Both matrices have a row for each review, and `paper` numbers each review's paper."""
    member = sparse.csr_matrix((np.ones(len(paper), np.float32), (paper, np.arange(len(paper)))))
    size, title_size = _lengths(reviews), _lengths(titles)
    unit = sparse.diags((1 / np.maximum(size, MIN_SUBJECT)).astype(np.float32)) @ reviews
    n_others = np.bincount(paper)[paper] - 1
    together = member @ unit
    overlap = _dots(unit, together[paper]) - _lengths(unit) ** 2
    others_size = np.sqrt((_lengths(together)[paper] ** 2 - 2 * overlap - _lengths(unit) ** 2).clip(1e-4))
    # The share of the review's subject words that any other review uses.
    shared = _dots(unit.power(2), (member @ unit.sign() > 1)[paper])

    covered = _dots(titles.power(2), reviews.sign()) / title_size.clip(1) ** 2
    with_title = [np.sqrt(_dots(unit, titles) / title_size.clip(1)), np.sqrt(covered), np.log1p(title_size)]
    with_others = [np.sqrt(overlap.clip(0) / others_size), np.sqrt(shared), np.log(others_size)]
    has_title = np.asarray((titles > 0).sum(axis=1)).ravel() >= MIN_TITLE_WORDS
    return np.column_stack(
        [
            np.log(size.clip(1)),
            *np.where(has_title, with_title, np.nan),
            *np.where((n_others > 0) & (others_size > 0.5), with_others, np.nan),
            n_others,
        ]
    )


def _dots(first: sparse.csr_matrix, second: sparse.csr_matrix) -> np.ndarray:
    return np.asarray(first.multiply(second).sum(axis=1)).ravel()


def _lengths(matrix: sparse.csr_matrix) -> np.ndarray:
    return np.sqrt(_dots(matrix, matrix))
