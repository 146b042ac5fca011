"""What both networks are trained with."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from inference.reader.results import ROLES


def batches(lengths: Sequence[int], size: int, rng: np.random.Generator) -> list[np.ndarray]:
    """In random order, each of similar lengths so that little is padding."""
    order = np.argsort(np.array(lengths) * rng.uniform(0.85, 1.15, len(lengths)))
    groups = order[len(order) % size :].reshape(-1, size)
    return [groups[index] for index in rng.permutation(len(groups))]


def padded(tokens: Sequence[Sequence[int]]) -> torch.Tensor:
    ids = np.zeros((len(tokens), max(map(len, tokens))), np.int64)
    for row, sentence in zip(ids, tokens, strict=True):
        row[: len(sentence)] = sentence
    return torch.from_numpy(ids)


def loss(outputs: torch.Tensor, roles: torch.Tensor, signs: torch.Tensor) -> torch.Tensor:
    """`roles` holds a distribution a row, or zeros; `signs` holds chances, or NaN."""
    role_loss = functional.cross_entropy(outputs[:, : len(ROLES)], roles, reduction="sum")
    sign_loss = functional.binary_cross_entropy_with_logits(
        outputs[:, len(ROLES) :], signs.nan_to_num(), weight=(~signs.isnan()).float(), reduction="sum"
    )
    return (role_loss + sign_loss) / len(outputs)


def role_targets(roles: Sequence[int]) -> np.ndarray:
    return (np.array(roles)[:, None] == np.arange(len(ROLES))).astype(np.float32)
