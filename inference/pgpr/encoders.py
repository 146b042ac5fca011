"""Sentence vectors from a transformers model: by running it, or by pooling its token vectors."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from inference.pgpr.text import sentence_spans
from inference.pgpr.vectors import FAST_PREFIX, EncodedText

MAX_TOKENS = 128
# On a CPU, batches whose activations fit in the cache are faster than large ones.
BATCH_TOKENS = {"cpu": 1024, "cuda": 32768, "mps": 8192}


class EncoderUnavailable(Exception):
    """The model is neither on this machine nor to be had from the hub."""


class Encoder:
    """`name` is a hub name or a folder. With `fast:` before it, only the model's token vectors are used."""

    def __init__(self, name: str) -> None:
        self.fast = name.startswith(FAST_PREFIX)
        self.tokenizer, model = _load(name.removeprefix(FAST_PREFIX))
        self.device = "cpu" if self.fast else _best_device()
        self.model = model.get_input_embeddings() if self.fast else _for_inference(model, self.device)

    def encode(self, texts: Sequence[str]) -> list[EncodedText]:
        spans = [sentence_spans(text) for text in texts]
        rows: dict[str, int] = {}  # Headings and stock phrases recur, and are encoded once.
        row_of_sentence = [
            rows.setdefault(text[start:end], len(rows))
            for text, found in zip(texts, spans, strict=True)
            for start, end in found
        ]
        vectors = self._vectors(list(rows))[row_of_sentence]
        bounds = pairwise(np.cumsum([0, *map(len, spans)]))
        return [EncodedText.of(found, vectors[a:b]) for found, (a, b) in zip(spans, bounds, strict=True)]

    @torch.inference_mode()
    def _vectors(self, sentences: list[str]) -> NDArray[np.float32]:
        if not sentences:
            return np.zeros((0, 0), np.float32)
        tokens = self.tokenizer(
            sentences,
            truncation=True,
            max_length=min(MAX_TOKENS, self.tokenizer.model_max_length),
            add_special_tokens=not self.fast,
            return_attention_mask=False,
            return_token_type_ids=False,
        )["input_ids"]
        pooled = self._pool_tokens(tokens) if self.fast else self._run_model(tokens)
        return functional.normalize(pooled.float()).numpy()

    def _pool_tokens(self, tokens: list[list[int]]) -> torch.Tensor:
        flat = torch.from_numpy(np.fromiter(chain.from_iterable(tokens), np.int64))
        starts = torch.from_numpy(np.cumsum([0, *map(len, tokens[:-1])]))
        return functional.embedding_bag(flat, self.model.weight, starts, mode="mean")

    def _run_model(self, tokens: list[list[int]]) -> torch.Tensor:
        order, pooled = [], []
        for batch in _batches_by_length(tokens, BATCH_TOKENS[self.device]):
            width = len(tokens[batch[0]])
            padding = [self.tokenizer.pad_token_id or 0] * width
            ids = torch.tensor([(tokens[i] + padding)[:width] for i in batch], device=self.device)
            lengths = torch.tensor([len(tokens[i]) for i in batch], device=self.device)
            mask = torch.arange(width, device=self.device) < lengths[:, None]
            states = self.model(input_ids=ids, attention_mask=mask.long())[0]
            pooled.append((states.float() * mask[..., None]).sum(1).cpu())
            order += batch
        return torch.cat(pooled)[np.argsort(order)]


def _batches_by_length(tokens: list[list[int]], budget: int) -> Iterator[list[int]]:
    """Longest first, so that a batch holds next to no padding."""
    order = sorted(range(len(tokens)), key=lambda i: -len(tokens[i]))
    start = 0
    while start < len(order):
        size = max(budget // max(len(tokens[order[start]]), 1), 1)
        yield order[start : start + size]
        start += size


def _load(name: str) -> tuple[Any, Any]:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from transformers import AutoModel, AutoTokenizer
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()

    def load(local_files_only: bool) -> tuple[Any, Any]:
        options = {"local_files_only": local_files_only, "trust_remote_code": False}
        model = AutoModel.from_pretrained(name, dtype=torch.float32, **options)
        return AutoTokenizer.from_pretrained(name, **options), model

    # A copy on this machine comes first: it needs no network, and it is the one that made the cached vectors.
    try:
        return load(local_files_only=True)
    except Exception as error:  # The hub's client, transformers and safetensors share no base class.
        if Path(name).exists():
            raise EncoderUnavailable(_first_line(error)) from error
    try:
        # One quick question first: without a network, a download retries for half a minute.
        get_hf_file_metadata(hf_hub_url(name, "config.json"), timeout=10)
        return load(local_files_only=False)
    except Exception as error:
        raise EncoderUnavailable(_first_line(error)) from error


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


def _best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def _for_inference(model: Any, device: str) -> Any:
    if model.config.is_encoder_decoder:
        model = model.get_encoder()
    model.eval()
    if device != "cpu":
        return model.to(device)
    if torch.backends.quantized.engine == "none":
        return model
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Deprecated in favour of torchao, which needs a compiler to be fast.
        return torch.ao.quantization.quantize_dynamic(
            model, {torch.nn.Linear: torch.ao.quantization.per_channel_dynamic_qconfig}, inplace=True
        )
