"""Encoders' names, and sentence vectors as they are stored and as the network reads them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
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


@dataclass(frozen=True)
class EncodedText:
    """One text's sentences. Vectors are kept as int8 directions, a quarter of their size as floats."""

    spans: NDArray[np.int32]
    directions: NDArray[np.int8]

    @classmethod
    def of(cls, spans: Sequence[tuple[int, int]], vectors: NDArray[np.float32]) -> Self:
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
        bounds = np.arange(limit + 1) * len(self.spans) // limit
        spans = list(zip(self.spans[bounds[:-1], 0], self.spans[bounds[1:] - 1, 1], strict=True))
        return self.of(spans, np.add.reduceat(self.unit_vectors(), bounds[:-1]))

    def unit_vectors(self) -> NDArray[np.float32]:
        vectors = self.directions.astype(np.float32)
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1)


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
        ends = np.cumsum([0, *(len(text.spans) for text in texts)])
        projected = np.empty((ends[-1], DIMENSIONS), np.float32)
        for text, (start, end) in zip(texts, pairwise(ends), strict=True):
            if end > start:
                projected[start:end] = (text.unit_vectors() - self.centre) @ self.axes
        return projected
