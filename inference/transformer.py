"""Loading a transformers encoder and running it quickly, for PGPR and the reader alike. Imports torch."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from huggingface_hub import get_hf_file_metadata, hf_hub_url

from inference.int8 import to_int8

# On a CPU, batches whose activations fit in the cache are faster than large ones.
BATCH_TOKENS = {"cpu": 1024, "cuda": 32768, "mps": 8192}
Loaded = TypeVar("Loaded")


class EncoderUnavailable(Exception):
    """The model is neither on this machine nor to be had from the hub."""


def load_pretrained(name: str) -> tuple[Any, Any]:
    """The tokenizer and the model of a hub name or a folder."""
    from transformers import AutoModel, AutoTokenizer
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()

    def load(local_files_only: bool) -> tuple[Any, Any]:
        options = {"local_files_only": local_files_only, "trust_remote_code": False}
        model = AutoModel.from_pretrained(name, dtype=torch.float32, **options)
        return AutoTokenizer.from_pretrained(name, **options), model

    return local_first(name, load)


def local_first(name: str, load: Callable[[bool], Loaded]) -> Loaded:
    """`load` is told whether to keep to this machine's files."""
    # A copy on this machine comes first: it needs no network, and it is the one that made the cached vectors.
    try:
        return load(True)
    except Exception as error:  # The hub's client, transformers and safetensors share no base class.
        if Path(name).exists():
            raise EncoderUnavailable(_first_line(error)) from error
    try:
        # One quick question first: without a network, a download retries for half a minute.
        get_hf_file_metadata(hf_hub_url(name, "config.json"), timeout=10)
        return load(False)
    except Exception as error:
        raise EncoderUnavailable(_first_line(error)) from error


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


def best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def for_inference(model: Any, device: str) -> Any:
    if model.config.is_encoder_decoder:
        model = model.get_encoder()
    model.eval()
    if device != "cpu":
        return model.to(device)
    to_int8(model)
    return model


@torch.inference_mode()
def summed_states(model: Any, tokens: list[list[int]], device: str) -> torch.Tensor:
    """The sum of the last layer's states over each sentence's tokens."""
    order, pooled = [], []
    for batch in _batches_by_length(tokens, BATCH_TOKENS[device]):
        width = len(tokens[batch[0]])
        padding = [0] * width
        ids = torch.tensor([(tokens[i] + padding)[:width] for i in batch], device=device)
        lengths = torch.tensor([len(tokens[i]) for i in batch], device=device)
        mask = torch.arange(width, device=device) < lengths[:, None]
        states = model(input_ids=ids, attention_mask=mask.long())[0]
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
