"""Sentence vectors from a transformers model: by running it, or by pooling its token vectors."""

from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from inference.pgpr.text import sentence_spans
from inference.pgpr.vectors import FAST_PREFIX, EncodedText
from inference.transformer import best_device, for_inference, load_pretrained, summed_states

MAX_TOKENS = 128


class Encoder:
    """`name` is a hub name or a folder. With `fast:` before it, only the model's token vectors are used."""

    def __init__(self, name: str) -> None:
        self.fast = name.startswith(FAST_PREFIX)
        self.tokenizer, model = load_pretrained(name.removeprefix(FAST_PREFIX))
        self.device = "cpu" if self.fast else best_device()
        self.model = model.get_input_embeddings() if self.fast else for_inference(model, self.device)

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
        pooled = self._pool_tokens(tokens) if self.fast else summed_states(self.model, tokens, self.device)
        return functional.normalize(pooled.float()).numpy()

    def _pool_tokens(self, tokens: list[list[int]]) -> torch.Tensor:
        flat = torch.from_numpy(np.fromiter(chain.from_iterable(tokens), np.int64))
        starts = torch.from_numpy(np.cumsum([0, *map(len, tokens[:-1])]))
        return functional.embedding_bag(flat, self.model.weight, starts, mode="mean")
