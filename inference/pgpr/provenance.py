"""Recognising a venue by its reviews, so that its decisions cannot reach it under another name."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

PaperHashes = NDArray[np.uint64]

MIN_MATCHES, MATCHING_SHARE = 5, 0.8
DISTINCTIVE_CHARS = 200


def paper_hashes(reviews: Iterable[tuple[str, float, str, int]]) -> PaperHashes:
    """From reviews' (paper id, score, text's digest, length), two hashes a paper: of id and scores; of texts.

    The first survives edited text, the second new ids and another scale. Short texts make no mark (0).
    """
    papers = defaultdict(list)
    for paper, score, digest, length in reviews:
        papers[paper].append((float(score), digest, length))
    marks = []
    for paper, found in papers.items():
        scores, digests, lengths = (sorted(column) for column in zip(*found, strict=True))
        distinctive = sum(lengths) >= DISTINCTIVE_CHARS
        marks.append((_hash([paper, *scores]), _hash(digests) if distinctive else 0))
    return np.array(marks, np.uint64).reshape(-1, 2)


def same_venue(first: PaperHashes, second: PaperHashes) -> bool:
    """Whether most papers of the smaller venue are in the other. A few match by chance: ids recur."""
    for ours, theirs in zip(first.T, second.T, strict=True):
        matches = np.count_nonzero(np.intersect1d(ours, theirs))
        if matches >= max(MIN_MATCHES, MATCHING_SHARE * min(len(ours), len(theirs))):
            return True
    return False


def _hash(parts: Sequence[object]) -> int:
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=8).digest())
