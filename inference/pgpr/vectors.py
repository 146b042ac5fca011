"""Encoders' names, and sentence vectors as they are stored and as the network reads them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save

NO_ENCODER = "none"
FAST_PREFIX = "fast:"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
ALIASES = {"fast": FAST_PREFIX + MINILM, "minilm": MINILM, "scibert": "allenai/scibert_scivocab_uncased"}

DIMENSIONS = 64
PROJECTION_SAMPLE = 20_000
TEXTS_AT_ONCE = 100


@dataclass(frozen=True)
class EncodedText:
    """One text's sentences. Vectors are kept as int8 directions, a quarter of their size as floats."""

    spans: NDArray[np.int32]
    directions: NDArray[np.int8]

    @classmethod
    def of(cls, spans: Sequence[tuple[int, int]] | NDArray[np.int32], vectors: NDArray[np.float32]) -> Self:
        peak = np.abs(vectors).max(axis=1, keepdims=True, initial=1e-9)
        return cls(np.array(spans, np.int32).reshape(-1, 2), np.rint(vectors / peak * 127).astype(np.int8))

    @classmethod
    def empty(cls) -> Self:
        return cls.of([], np.zeros((0, 0), np.float32))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(**load(data))

    def to_bytes(self) -> bytes:
        return save(vars(self))

    def in_passages(self, limit: int) -> "EncodedText":
        """With neighbouring sentences joined, so that at most `limit` remain."""
        if len(self.spans) <= limit:
            return self
        bounds = _passage_bounds(len(self.spans), limit)
        spans = self.spans[bounds[:-1]]
        spans[:, 1] = self.spans[bounds[1:] - 1, 1]
        return self.of(spans, _joining(len(self.spans), limit) @ self.unit_vectors())

    def unit_vectors(self) -> NDArray[np.float32]:
        return _unit(self.directions)


def _unit(directions: NDArray[np.int8]) -> NDArray[np.float32]:
    vectors = directions.astype(np.float32)
    vectors /= np.sqrt(np.maximum(np.einsum("ij,ij->i", vectors, vectors), 1))[:, None]
    return vectors


@cache
def _passage_bounds(sentences: int, passages: int) -> NDArray[np.int64]:
    return np.arange(passages + 1) * sentences // passages


@cache
def _joining(sentences: int, passages: int) -> NDArray[np.float32]:
    """A row for each passage, with ones for its sentences."""
    return np.eye(passages, dtype=np.float32).repeat(np.diff(_passage_bounds(sentences, passages)), axis=1)


@dataclass(frozen=True)
class Projection:
    """The leading principal components of an encoder's vectors, so that any encoder feeds one network."""

    centre: NDArray[np.float32]
    axes: NDArray[np.float32]

    @classmethod
    def fit(cls, texts: Sequence[EncodedText]) -> Self | None:
        """None when there is no sentence to learn from."""
        step = sum(len(text.spans) for text in texts) // PROJECTION_SAMPLE + 1
        sample = [text for text in texts if len(text.spans)][::step]
        if not sample:
            return None
        vectors = np.concatenate([text.unit_vectors() for text in sample])
        centre = vectors.mean(axis=0)
        vectors -= centre
        variances, directions = np.linalg.eigh(vectors.T @ vectors / len(vectors))
        variances, directions = variances[::-1][:DIMENSIONS], directions[:, ::-1][:, :DIMENSIONS]
        axes = np.zeros((len(centre), DIMENSIONS), np.float32)
        # The floor keeps directions that a small sample never took from being blown up.
        axes[:, : len(variances)] = directions / np.sqrt(np.maximum(variances, 0.3 / len(centre)))
        return cls(centre, axes)

    def __call__(self, texts: Sequence[EncodedText]) -> NDArray[np.float32]:
        """The texts' sentences, end to end."""
        directions = [text.directions for text in texts if len(text.spans)]
        projected, end = np.empty((sum(map(len, directions)), DIMENSIONS), np.float32), 0
        for first in range(0, len(directions), TEXTS_AT_ONCE):
            vectors = _unit(np.concatenate(directions[first : first + TEXTS_AT_ONCE]))
            start, end = end, end + len(vectors)
            projected[start:end] = (vectors - self.centre) @ self.axes
        return projected
