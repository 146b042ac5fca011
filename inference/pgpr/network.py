"""The Mix-model: attention over a review's sentences beside a linear layer on its counted features."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor
from torch.nn import functional

from inference.pgpr.data import Edition, Floats, Mask
from inference.pgpr.features import FEATURES, counted_features
from inference.pgpr.vectors import DIMENSIONS, EncodedText, Projection

CHANNELS, LINEAR_UNITS, HIDDEN_UNITS = 4, 6, 10

Weights = dict[str, Tensor]

# Each weight's shape, and the sd of the normal prior that holds it near where training started.
LAYERS: dict[str, tuple[tuple[int, ...], float]] = {
    "query": ((DIMENSIONS,), 0.1),
    "value": ((DIMENSIONS, CHANNELS), 0.15),
    "linear": ((len(FEATURES), LINEAR_UNITS), 0.1),
    "hidden": ((LINEAR_UNITS + 2 * CHANNELS, HIDDEN_UNITS), 0.1),
    "hidden_bias": ((HIDDEN_UNITS,), 0.1),
    "output": ((HIDDEN_UNITS,), 0.1),
    "direct": ((len(FEATURES),), 0.05),
    "bias": ((1,), 0.1),
}
TEXT_LAYERS = ("query", "value")
# What the scores say of the paper may move freely; the review's own traits have to earn their weight.
FREE_FEATURES, FREE_SD = [name.startswith(("paper_", "side_")) for name in FEATURES], 1.5
# Before any history: a paper is accepted when its mean score clears the last slot or, since venues are
# selective, clears the cut by a quarter of the scores' spread.
FIRST_GUESS = {"paper_mean": 4.0, "paper_standing": 4.0, "side_without_slots": -1.0}


@dataclass(frozen=True)
class Inputs:
    """The reviews of one or more editions, end to end."""

    features: Tensor  # (2, reviews, features): without knowing the slots, and knowing them.
    side: Tensor
    paper: Tensor
    sentence_review: Tensor
    sentences: Tensor

    @classmethod
    def of(cls, editions: Sequence[Edition], projection: Projection | None) -> Self:
        features = [
            np.stack([counted_features(edition, slots) for slots in (None, edition.slots)])
            for edition in editions
        ]
        unread = [EncodedText.empty()]
        texts = [text for e in editions for text in (e.texts if e.texts and projection else unread * len(e))]
        first_paper = np.cumsum([0] + [edition.n_papers for edition in editions[:-1]])
        return cls(
            _tensor(np.concatenate(features, axis=1)),
            _tensor(np.concatenate([edition.side for edition in editions])),
            torch.from_numpy(
                np.concatenate([e.paper + n for e, n in zip(editions, first_paper, strict=True)])
            ),
            torch.from_numpy(np.repeat(np.arange(len(texts)), [len(text.spans) for text in texts])),
            torch.from_numpy(projection(texts)) if projection else torch.zeros(0, DIMENSIONS),
        )

    def __len__(self) -> int:
        return len(self.side)

    def text_only(self) -> Self:
        return replace(self, features=torch.zeros_like(self.features), side=torch.zeros_like(self.side))


def first_weights(seed: int) -> Weights:
    """A network that goes by the scores alone. Its hidden units are random, and weigh nothing yet."""
    generator = torch.Generator().manual_seed(seed)
    weights = {name: torch.zeros(shape) for name, (shape, _) in LAYERS.items()}
    for name in ("linear", "hidden"):
        weights[name].normal_(std=len(weights[name]) ** -0.5, generator=generator)
    weights["direct"] = torch.tensor([FIRST_GUESS.get(name, 0.0) for name in FEATURES])
    return weights


def read_sentences(weights: Weights, inputs: Inputs) -> Tensor:
    """What each sentence adds to its review's summary: its value times its share of the attention."""
    projected = inputs.sentences @ torch.column_stack([weights["query"], weights["value"]])
    attention = projected[:, :1].clamp(-10, 10).exp()
    total = _sum_by(inputs.sentence_review, attention, len(inputs)).index_select(0, inputs.sentence_review)
    return projected[:, 1:] * (attention / total)


def summarise(read: Tensor, inputs: Inputs) -> tuple[Tensor, Tensor]:
    """Each review's own summary, and the mean of its paper's, signed by its side like the scores."""
    own = _sum_by(inputs.sentence_review, read, len(inputs))
    return own, _sum_by(inputs.paper, own, len(inputs)).index_select(0, inputs.paper) * paper_share(inputs)


def paper_share(inputs: Inputs) -> Tensor:
    return (inputs.side / torch.bincount(inputs.paper)[inputs.paper])[:, None]


def head(weights: Weights, features: Tensor, own: Tensor, paper: Tensor) -> Tensor:
    """The log-odds of agreeing. A direct path round the tanh units keeps the network sound on little data."""
    text = torch.column_stack([own, paper]).expand(*features.shape[:-1], -1)
    mixed = torch.cat([features @ weights["linear"], text], dim=-1)
    hidden = torch.tanh(mixed @ weights["hidden"] + weights["hidden_bias"])
    direct = features @ weights["direct"] + paper[:, 0] + own[:, 1]
    return hidden @ weights["output"] + direct + weights["bias"]


def _logits(weights: Weights, inputs: Inputs) -> Tensor:
    if not len(inputs.sentences):
        silence = torch.zeros(len(inputs), CHANNELS)
        return head(weights, inputs.features, silence, silence)
    return head(weights, inputs.features, *summarise(read_sentences(weights, inputs), inputs))


def predict(weights: Weights, inputs: Inputs) -> Floats:
    """(2, reviews): the chance of agreeing, without knowing the slots and knowing them."""
    with one_thread():
        return torch.sigmoid(_logits(weights, inputs).double()).numpy()


def train(
    anchor: Weights,
    inputs: Inputs,
    target: Floats,
    weight: Floats,
    start: Weights | None = None,
    steps: int = 100,
) -> Weights:
    """The most probable weights under a prior centred on `anchor`, by L-BFGS on the cross-entropy.

    `target` is (2, reviews), from 0 to 1. The search runs in units of the prior's sd, which conditions it.
    """
    scale = {name: torch.full(shape, sd) for name, (shape, sd) in LAYERS.items()}
    scale["direct"][FREE_FEATURES] = FREE_SD
    centre, unit = _flat(anchor), _flat(scale)
    targets, halves = _tensor(target), _tensor(weight / 2)

    def loss_and_gradient(point: Floats) -> tuple[float, Floats]:
        shift = _tensor(point).requires_grad_()
        logits = _logits(_shaped(centre + shift * unit), inputs)
        misfit = functional.binary_cross_entropy_with_logits(logits, targets, halves, reduction="none")
        loss = misfit.double().sum() + shift.double().square().sum() / 2
        return loss.item(), torch.autograd.grad(loss, shift)[0].double().numpy()

    first = ((_flat(start or anchor) - centre) / unit).double().numpy()
    with one_thread():
        found = minimize(
            loss_and_gradient, first, jac=True, method="L-BFGS-B", options={"maxiter": steps, "ftol": 1e-6}
        )
    return _shaped(centre + _tensor(found.x) * unit)


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums then run in one order on every machine, and these tensors are too small to gain from more."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _sum_by(group: Tensor, rows: Tensor, size: int) -> Tensor:
    # One column at a time: torch adds scalars by index many times faster than it adds short rows.
    return torch.column_stack([torch.zeros(size).index_add(0, group, column) for column in rows.T])


def _flat(weights: Weights) -> Tensor:
    return torch.cat([weights[name].ravel() for name in LAYERS])


def _shaped(flat: Tensor) -> Weights:
    pieces = flat.split([int(np.prod(shape)) for shape, _ in LAYERS.values()])
    return {name: piece.view(LAYERS[name][0]) for name, piece in zip(LAYERS, pieces, strict=True)}


def _tensor(values: Floats | Mask) -> Tensor:
    return torch.from_numpy(np.array(values, np.float32))
