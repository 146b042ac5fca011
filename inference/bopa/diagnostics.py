"""Rank-normalised split R-hat and bulk ESS (Vehtari et al. 2021), for many quantities at once.

ArviZ gives the same figures, and the tests hold us to them, but it takes minutes for 30,000 papers.
"""

import math

import numpy as np
from scipy.special import ndtri

from inference.bopa.compiled import kernel


def rhat_and_ess(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """R-hat and ESS for each quantity of chains × draws × quantities."""
    chains, length, count = draws.shape
    half = length // 2
    split = np.concatenate([draws[:, :half], draws[:, length - half :]])
    values = np.ascontiguousarray(split.reshape(-1, count).T, dtype=np.float32)
    size = values.shape[1]
    # Tied values share their mean rank, so the table has half steps.
    normal_score = ndtri((np.arange(2 * size) / 2 + 1 - 3 / 8) / (size + 1 / 4))

    def normalised(rows: np.ndarray) -> np.ndarray:
        scores = np.empty(rows.shape)
        _normalise(rows, np.argsort(rows, axis=1), normal_score, scores)
        return scores.reshape(count, 2 * chains, half)

    middle = np.sort(values, axis=1)[:, size // 2 - 1 : size // 2 + 1].mean(axis=1, keepdims=True)
    bulk, tail = normalised(values), normalised(abs(values - middle))
    rhat = np.maximum(_rhat(*_centre(tail)), _rhat(*(variances := _centre(bulk))))
    ess = np.empty(count)
    _ess(bulk, *variances, ess)
    return rhat, ess


def _centre(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Subtract each chain's mean in place. Returns the within-chain and the pooled variance."""
    _, chains, length = scores.shape
    means = scores.mean(axis=2, keepdims=True)
    scores -= means
    squares = np.einsum("qcd,qcd->q", scores, scores) / chains
    return squares / (length - 1), squares / length + means[:, :, 0].var(axis=1, ddof=1)


def _rhat(within: np.ndarray, pooled: np.ndarray) -> np.ndarray:
    # The floor gives 1 to a constant, and a large but finite figure to chains that are stuck apart.
    return np.sqrt(np.maximum(pooled, 1e-12) / np.maximum(within, 1e-12))


@kernel
def _normalise(values: np.ndarray, order: np.ndarray, normal_score: np.ndarray, out: np.ndarray) -> None:
    size = values.shape[1]
    for row in range(len(values)):
        start = 0
        for end in range(1, size + 1):
            if end == size or values[row, order[row, end]] != values[row, order[row, start]]:
                for k in range(start, end):
                    out[row, order[row, k]] = normal_score[start + end - 1]
                start = end


@kernel
def _ess(centred: np.ndarray, within: np.ndarray, pooled: np.ndarray, out: np.ndarray) -> None:
    """Geyer's initial monotone sequence. It ends within a few lags, so direct sums beat an FFT."""
    count, chains, length = centred.shape
    size = chains * length
    for q in range(count):
        time, previous, even = -1.0, math.inf, 1.0
        for lag in range(1, length - 1 if pooled[q] > 1e-12 else 0):
            covariance = 0.0
            for chain in range(chains):
                early, late = centred[q, chain], centred[q, chain, lag:]
                for k in range(length - lag):
                    covariance += early[k] * late[k]
            correlation = 1 - (within[q] - covariance / size) / pooled[q]
            if lag % 2 == 0:
                even = correlation
            elif even + correlation > 0:
                previous = min(previous, even + correlation)
                time += 2 * previous
            else:
                time += max(even, 0.0)
                break
        out[q] = size / max(time, 1 / math.log10(size)) if pooled[q] > 1e-12 else size
