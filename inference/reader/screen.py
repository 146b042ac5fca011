"""The cheap network that reads every sentence: word-piece vectors, one convolution and one hidden layer.

It was taught by the fine-tuned encoder, and needs neither torch nor a download.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from tokenizers import BertWordPieceTokenizer, Tokenizer

from inference.reader.outputs import MAX_TOKENS, N_OUTPUTS
from inference.reader.weights import shipped

BATCH = 48  # Sentences whose activations fit in the processor's cache.


@cache
def vocabulary() -> dict[str, int]:
    """MiniLM's word pieces, so that both networks read the same tokens."""
    pieces = shipped("screen")["vocabulary"].tobytes().decode().split("\n")
    return {piece: index for index, piece in enumerate(pieces)}


@cache
def _tokenizer() -> Tokenizer:
    tokenizer = Tokenizer.from_str(BertWordPieceTokenizer(vocabulary()).to_str())
    tokenizer.enable_truncation(MAX_TOKENS)
    return tokenizer


def tokenize(sentences: Sequence[str]) -> list[list[int]]:
    return [encoding.ids for encoding in _tokenizer().encode_batch_fast(list(sentences))]


def screen(tokens: Sequence[Sequence[int]]) -> tuple[np.ndarray, np.ndarray]:
    """Each sentence's outputs, and the hidden layer that they came from."""
    weights = shipped("screen")
    hidden = np.empty((len(tokens), len(weights["hidden.bias"])), np.float32)
    lengths = np.array([len(sentence) for sentence in tokens])
    order = np.argsort(lengths, kind="stable")
    for start in range(0, len(order), BATCH):
        batch = order[start : start + BATCH]
        present = np.arange(lengths[batch[-1]]) < lengths[batch, None]
        ids = np.zeros(present.shape, np.intp)
        ids[present] = [token for index in batch for token in tokens[index]]
        hidden[batch] = _hidden(ids.T, present.T)
    outputs = hidden @ weights["output.weight"] + weights["output.bias"]
    return outputs.reshape(-1, N_OUTPUTS), hidden


def _hidden(ids: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Both arguments have a row for each position. A window is a token with its two neighbours."""
    weights = shipped("screen")
    vectors = weights["vectors"][ids]
    windows = np.concatenate([vectors[:-2], vectors[1:-1], vectors[2:]], axis=2)
    found = windows.reshape(-1, windows.shape[2]) @ weights["window.weight"]
    found = found.reshape(*windows.shape[:2], len(weights["window.bias"]))
    found += weights["window.bias"]
    np.maximum(found, 0, out=found)
    found *= present[2:, :, None]
    count = np.maximum(present[2:].sum(axis=0, dtype=np.float32), 1)[:, None]
    pooled = np.concatenate([found.max(axis=0, initial=0), found.sum(axis=0) / count], axis=1)
    return np.maximum(pooled @ weights["hidden.weight"] + weights["hidden.bias"], 0)
