"""Hashed counts of words and of pairs of words, from which a venue's scores and topics are learned."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from inference.reader.results import Reading

BUCKETS = 2**16
_STEM = re.compile(r"([^\W\d_]{1,6})\w*")  # "Quantised" and "quantization" are one word.


class Terms(NamedTuple):
    words: np.ndarray
    word_counts: np.ndarray
    pairs: np.ndarray


def count_words(texts: Sequence[str]) -> sparse.csr_matrix:
    return _hashed(map(_stems, texts))


def count_terms(texts: Sequence[str]) -> Iterator[Terms]:
    if not texts:
        return
    stems = [_stems(text) for text in texts]
    words, pairs = _hashed(stems), _hashed(map(" ".join, pairwise(each)) for each in stems)
    for (start, end), in_pairs in zip(pairwise(words.indptr), pairwise(pairs.indptr), strict=True):
        yield Terms(
            words.indices[start:end].astype(np.uint16),
            words.data[start:end].clip(max=255).astype(np.uint8),
            pairs.indices[slice(*in_pairs)].astype(np.uint16),
        )


def _hashed(rows: Iterable[Iterable[str]]) -> sparse.csr_matrix:
    from sklearn.feature_extraction import FeatureHasher  # Slow to import, and most pages never need it.

    return FeatureHasher(BUCKETS, input_type="string", dtype=np.float32, alternate_sign=False).transform(rows)


def _stems(text: str) -> list[str]:
    return [stem.removesuffix("s") if len(stem) > 3 else stem for stem in _STEM.findall(text.lower())]


def word_matrix(readings: Sequence[Reading]) -> sparse.csr_matrix:
    """A row for each reading, holding one plus the logarithm of each word's count."""
    matrix = _present([reading.words for reading in readings])
    matrix.data += np.log(np.concatenate([reading.word_counts for reading in readings]), dtype=np.float32)
    return matrix


def term_matrix(readings: Sequence[Reading]) -> sparse.csr_matrix:
    """`word_matrix`, then a one for each pair of words that occurs."""
    return sparse.hstack([word_matrix(readings), _present([each.pairs for each in readings])], format="csr")


def _present(rows: list[np.ndarray]) -> sparse.csr_matrix:
    columns = np.concatenate(rows, dtype=np.int32)
    ends = np.cumsum([0, *map(len, rows)])
    return sparse.csr_matrix((np.ones(len(columns), np.float32), columns, ends), (len(rows), BUCKETS))


def weighted(matrix: sparse.csr_matrix, weights: np.ndarray) -> sparse.csr_matrix:
    """With each column multiplied by its weight."""
    return sparse.csr_matrix(
        (matrix.data * weights[matrix.indices], matrix.indices, matrix.indptr), matrix.shape
    )
