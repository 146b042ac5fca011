"""Teaches the screen to answer as the fine-tuned encoder does."""

import logging

import numpy as np
import torch
from scipy.special import expit, softmax
from sklearn.decomposition import PCA
from torch import nn
from torch.nn import functional
from transformers import AutoTokenizer

from inference.pgpr.vectors import MINILM
from inference.reader.encoder import TunedMiniLM, mean_states, outputs_of, tuned_weights
from inference.reader.outputs import MAX_TOKENS, N_OUTPUTS, SENTENCE_KINDS, SIGN
from inference.reader.results import ROLES
from inference.reader.weights import Arrays, in_bytes
from training.reader import data
from training.reader.losses import batches, loss, padded
from training.reader.variants import cut_short, joined, vary

SOURCE, WIDTH, FILTERS, HIDDEN, IMITATED = 256, 96, 192, 96, 48
EPOCHS, BATCH, LEARNING_RATE = 5, 128, 3e-3
ORDINARY, CUT = 36_000, 2000
COPIES = 3  # Of each sentence that shows a kind, with some of its words swapped for others.
NEIGHBOURS = 12

log = logging.getLogger(__name__)


def lessons(seed: int) -> Arrays:
    """The encoder's vector for each word piece alone, and its answers on many sentences."""
    rng = np.random.default_rng(seed)
    tokenizer, model = AutoTokenizer.from_pretrained(MINILM), TunedMiniLM(tuned_weights())
    given = model.words.clone()
    model.bfloat16()

    def encode(tokens: list[list[int]]) -> np.ndarray:
        return mean_states(model, tokens, "cpu")

    def tokenize(texts: list[str]) -> list[list[int]]:
        return tokenizer(texts, truncation=True, max_length=MAX_TOKENS).input_ids

    alone = encode([[tokenizer.cls_token_id, piece, tokenizer.sep_token_id] for piece in range(len(given))])
    both = np.hstack([each / each.std() for each in (alone - alone.mean(0), (given - given.mean(0)).numpy())])
    pieces = PCA(SOURCE, random_state=seed).fit_transform(both.astype(np.float32))

    # Reviews whose sentences are labelled are left out, since the model of context is fitted to them.
    kept_out = {each.text for review in data.labelled_reviews().values() for each in review}
    real = [text for text in data.sentences() if text not in kept_out]
    real = [real[index] for index in rng.permutation(len(real))[:ORDINARY]]
    examples, kinds = [*data.written(), *data.passages()], [SIGN[kind] for kind in SENTENCE_KINDS]
    written = [each.text for each in examples]
    showing = [each.text for each in examples if (each.signs[kinds] == 1).any()]
    short = [text for text in real if 30 < len(text) < 110]
    tokens = tokenize([*dict.fromkeys([*real, *(each.text for each in data.f1000()[::2]), *written])])
    tokens += tokenize([joined(text, short[rng.integers(len(short))], rng) for text in showing])
    whole = [text for text in real if text.endswith(".") and text.count(" ") > 7]
    tokens += tokenize(
        [cut_short(text, rng) for text in whole[:CUT]] + [t[:-1] for t in whole[CUT : 2 * CUT]]
    )
    similar = _similar_words(given, tokenizer.get_vocab())
    tokens += [
        _reworded(each, similar, rng) for each in tokenize([vary(t, rng) for t in written + showing * COPIES])
    ]
    log.info("The encoder labels %d sentences", len(tokens))
    vectors = encode(tokens).astype(np.float32)
    return {
        "pieces": pieces / pieces.std(),
        "tokens": padded(tokens).numpy().astype(np.int16),
        "outputs": outputs_of(vectors),
        "imitated": PCA(IMITATED, whiten=True, random_state=seed).fit_transform(vectors),
    }


def _similar_words(vectors: torch.Tensor, vocabulary: dict[str, int]) -> dict[int, list[int]]:
    words = torch.tensor(sorted(i for word, i in vocabulary.items() if word.isalpha() and len(word) > 3))
    unit = functional.normalize(vectors[words] - vectors[words].mean(0)).bfloat16()
    nearest = torch.cat(
        [(part @ unit.T).float().topk(NEIGHBOURS + 1).indices[:, 1:] for part in unit.split(1024)]
    )
    return dict(zip(words.tolist(), words[nearest].tolist(), strict=True))


def _reworded(tokens: list[int], similar: dict[int, list[int]], rng: np.random.Generator) -> list[int]:
    return [
        similar[t][rng.integers(NEIGHBOURS)] if t in similar and rng.random() < 0.25 else t for t in tokens
    ]


class Screen(nn.Module):
    """`inference.reader.screen`, trainable. A word that training never meets keeps its place among the
    others, since all are projected from the encoder's vectors."""

    def __init__(self, pieces: torch.Tensor) -> None:
        super().__init__()
        self.pieces = pieces
        self.project = nn.Linear(SOURCE, WIDTH, bias=False)
        self.own = nn.Embedding.from_pretrained(torch.zeros(len(pieces), WIDTH), freeze=False, sparse=True)
        self.window = nn.Linear(3 * WIDTH, FILTERS)
        self.hidden = nn.Linear(2 * FILTERS, HIDDEN)
        self.output = nn.Linear(HIDDEN, N_OUTPUTS)
        self.imitate = nn.Linear(HIDDEN, IMITATED)
        nn.init.constant_(self.output.bias[len(ROLES) :], -4)

    def vectors(self, ids: torch.Tensor) -> torch.Tensor:
        return self.project(self.pieces[ids]) + self.own(ids)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        distinct, places = ids.unique(return_inverse=True)
        vectors = functional.embedding(places, functional.dropout(self.vectors(distinct), 0.1, self.training))
        windows = torch.cat([vectors[:, :-2], vectors[:, 1:-1], vectors[:, 2:]], dim=2)
        present = (ids[:, 2:] > 0)[..., None]
        found = self.window(windows).relu() * present
        pooled = torch.cat([found.max(1).values, found.sum(1) / present.sum(1).clamp(min=1)], dim=1)
        return self.hidden(pooled).relu()


def distil(taught: Arrays, seed: int) -> Arrays:
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    tokens, imitated = torch.tensor(taught["tokens"]), torch.tensor(taught["imitated"])
    lengths = (taught["tokens"] > 0).sum(axis=1)
    roles = torch.tensor(softmax(taught["outputs"][:, : len(ROLES)], axis=1))
    signs = torch.tensor(expit(taught["outputs"][:, len(ROLES) :]))
    rare = torch.tensor([len(ROLES) + SIGN[name] for name in ("accept", "reject", *SENTENCE_KINDS)])
    log_odds = torch.tensor(taught["outputs"])[:, rare]

    model = Screen(torch.tensor(taught["pieces"]))
    dense = [value for name, value in model.named_parameters() if name != "own.weight"]
    optimisers = [torch.optim.AdamW(dense, fused=True), torch.optim.SparseAdam(model.own.parameters())]
    steps = EPOCHS * (len(tokens) // BATCH)
    schedules = [
        torch.optim.lr_scheduler.OneCycleLR(
            each, LEARNING_RATE, steps, pct_start=0.05, anneal_strategy="linear", cycle_momentum=False
        )
        for each in optimisers
    ]
    for epoch in range(EPOCHS):
        losses = []
        for batch in batches(lengths.tolist(), BATCH, rng):
            hidden = model(tokens[batch, : lengths[batch].max()].long())
            outputs = model.output(hidden)
            value = loss(outputs, roles[batch], signs[batch])
            # Chances near zero say little, so the log-odds and the encoder's vector are imitated too.
            value += 0.15 * functional.smooth_l1_loss(outputs[:, rare], log_odds[batch])
            value += 0.7 * functional.mse_loss(model.imitate(hidden), imitated[batch])
            value.backward()
            for optimiser, schedule in zip(optimisers, schedules, strict=True):
                optimiser.step()
                schedule.step()
                optimiser.zero_grad()
            losses.append(value.item())
        log.info("Screen, epoch %d: loss %.3f", epoch + 1, np.mean(losses))
    return _arrays(model)


@torch.no_grad()
def _arrays(model: Screen) -> Arrays:
    vocabulary = AutoTokenizer.from_pretrained(MINILM).get_vocab()
    arrays = in_bytes("vectors", model.vectors(torch.arange(len(vocabulary))).numpy())
    arrays["vocabulary"] = np.frombuffer("\n".join(sorted(vocabulary, key=vocabulary.get)).encode(), np.uint8)
    for name in ("window", "hidden", "output"):
        layer = model.get_submodule(name)
        arrays |= {f"{name}.weight": layer.weight.T.contiguous().numpy(), f"{name}.bias": layer.bias.numpy()}
    return arrays
