"""Fine-tunes MiniLM on every labelled sentence, and keeps a low-rank form of what changed."""

import logging
from dataclasses import replace

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer, get_linear_schedule_with_warmup

from inference.pgpr.vectors import MINILM
from inference.reader.encoder import tuned_weights
from inference.reader.outputs import MAX_TOKENS, N_OUTPUTS, SENTENCE_KINDS, SIGN
from inference.reader.results import ROLES
from inference.reader.weights import Arrays, in_bytes, shipped
from training.reader import data
from training.reader.losses import batches, loss, padded, role_targets
from training.reader.variants import cut_short, joined, vary

# Epochs and learning rate. The second round adds the real sentences that the first one ranked high.
ROUNDS = {1: (2, 1.5e-4), 2: (1, 1.2e-4)}
BATCH = 32
RANK = 64
# Drawn afresh in each epoch.
F1000, PRAISE, ORDINARY, CUT = 1500, 300, 1500, 900

log = logging.getLogger(__name__)


def epoch_examples(round_: int, rng: np.random.Generator) -> list[data.Example]:
    def draw(items: list, count: int) -> list:
        return [items[index] for index in rng.permutation(len(items))[:count]]

    passages, written = data.passages(round_), data.written()
    read = {each.text for each in passages}
    ordinary = [text for text in data.sentences() if text not in read]
    short = [text for text in ordinary if 30 < len(text) < 110]
    kinds = [SIGN[kind] for kind in SENTENCE_KINDS]
    clauses = [
        replace(
            data.unlabelled(joined(each.text, short[rng.integers(len(short))], rng)),
            signs=np.where(np.isin(np.arange(len(SIGN)), kinds), each.signs, np.nan).astype(np.float32),
        )
        for each in draw(written, len(written) // 8)
    ]
    others = [
        *(each for review in data.labelled_reviews().values() for each in review),
        *draw(data.f1000(), F1000),
        *draw(list(data.plain_praise()), PRAISE),
        *map(data.unlabelled, draw(ordinary, ORDINARY)),
    ]
    # A passage was read for the kinds, so its label overrules the assumption that a sentence shows none.
    others = [each for each in others if each.text not in read]
    if round_ > 1:
        # The first round is too unsure of the rare kinds, and most of all of their real wording.
        shown = [
            [each for each in source if (each.signs[kinds] == 1).any()] for source in (written, passages)
        ]
        others += shown[0] + 4 * shown[1]
    whole = [text for text in ordinary if text.endswith(".") and text.count(" ") > 7]
    unknown = ("point", "unsupported", "accept", "reject", "broken")
    cut = [data.example(cut_short(text, rng), None, {"unfinished": 1}, unknown) for text in draw(whole, CUT)]
    return cut + [
        replace(each, text=vary(each.text, rng)) for each in (*written, *clauses, *passages, *others)
    ]


def fine_tune(round_: int, seed: int) -> Arrays:
    """The second round starts from the shipped encoder, which the first has just written."""
    n_epochs, learning_rate = ROUNDS[round_]
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed + round_ - 1)
    tokenizer = AutoTokenizer.from_pretrained(MINILM)
    # On a CPU, dropout and the fused attention's gradient would each take longer than all the rest.
    without_dropout = {"attention_probs_dropout_prob": 0.0, "hidden_dropout_prob": 0.0}
    model = AutoModel.from_pretrained(
        MINILM, add_pooling_layer=False, attn_implementation="eager", **without_dropout
    )
    model.embeddings.requires_grad_(False)
    before = {name: value.detach().clone() for name, value in model.named_parameters() if value.requires_grad}
    head = torch.nn.Linear(model.config.hidden_size, N_OUTPUTS)
    torch.nn.init.constant_(head.bias[len(ROLES) :], -3)

    if round_ > 1:
        model.load_state_dict(tuned_weights(), strict=False)
        head.load_state_dict(
            {part: torch.tensor(shipped("encoder")[f"head.{part}"]) for part in ("weight", "bias")}
        )

    epochs = [epoch_examples(round_, rng) for _ in range(n_epochs)]
    steps = sum(len(examples) // BATCH for examples in epochs)
    groups = [{"params": model.encoder.parameters()}, {"params": head.parameters(), "lr": 2e-3}]
    optimiser = torch.optim.AdamW(groups, learning_rate, weight_decay=0, fused=True)
    schedule = get_linear_schedule_with_warmup(optimiser, steps // 15, steps)
    model.train()
    for epoch, examples in enumerate(epochs):
        tokens = tokenizer([each.text for each in examples], truncation=True, max_length=MAX_TOKENS).input_ids
        roles = torch.from_numpy(role_targets([each.role for each in examples]))
        signs = torch.from_numpy(np.stack([each.signs for each in examples]))
        losses = []
        for batch in batches(list(map(len, tokens)), BATCH, rng):
            ids = padded([tokens[index] for index in batch])
            mask = (ids > 0)[..., None]
            with torch.autocast("cpu", torch.bfloat16):
                states = model(input_ids=ids, attention_mask=(ids > 0).long())[0]
            value = loss(head((states.float() * mask).sum(1) / mask.sum(1)), roles[batch], signs[batch])
            value.backward()
            torch.nn.utils.clip_grad_norm_(model.encoder.parameters(), 2.0, foreach=True)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            losses.append(value.item())
        log.info("Encoder, epoch %d: %d sentences, loss %.3f", epoch + 1, len(examples), np.mean(losses))

    arrays = {"head.weight": head.weight.detach().numpy(), "head.bias": head.bias.detach().numpy()}
    for name, old in before.items():
        change = model.get_parameter(name).detach() - old
        if change.dim() == 1:
            arrays[f"{name}.change"] = change.numpy()
        else:
            left, sizes, right = torch.linalg.svd(change, full_matrices=False)
            arrays |= in_bytes(f"{name}.left", (left[:, :RANK] * sizes[:RANK]).T.numpy())
            arrays |= in_bytes(f"{name}.right", right[:RANK].numpy())
    return arrays
