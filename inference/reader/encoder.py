"""MiniLM, fine-tuned: the downloaded weights plus a shipped low-rank change. Imports torch.

The network is spelt out because importing transformers takes as long as reading a thousand reviews.
"""

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import nn
from torch.nn import functional

from inference.int8 import to_int8
from inference.pgpr.vectors import MINILM
from inference.reader.weights import shipped
from inference.transformer import best_device, local_first, summed_states

LAYERS, HEADS = 6, 12
Weights = dict[str, torch.Tensor]


def tuned_weights() -> Weights:
    """Under the names that transformers gives them."""
    weights = local_first(
        MINILM, lambda local: load_file(hf_hub_download(MINILM, "model.safetensors", local_files_only=local))
    )
    change = shipped("encoder")
    for name in weights:
        if f"{name}.change" in change:
            weights[name] = weights[name] + torch.tensor(change[f"{name}.change"])
        elif f"{name}.left" in change:
            weights[name] = weights[name] + torch.tensor(change[f"{name}.left"].T @ change[f"{name}.right"])
    return weights


def _filled(module: nn.Module, weights: Weights, *names: str) -> nn.Module:
    """With the named layers' weights, side by side."""
    state = {part: torch.cat([weights[f"{name}.{part}"] for name in names]) for part in module.state_dict()}
    module.load_state_dict(state)
    return module.requires_grad_(False)


def _linear(weights: Weights, *names: str) -> nn.Module:
    outputs, inputs = weights[f"{names[0]}.weight"].shape
    return _filled(nn.Linear(inputs, outputs * len(names)), weights, *names)


def _norm(weights: Weights, name: str) -> nn.Module:
    return _filled(nn.LayerNorm(len(weights[f"{name}.bias"]), eps=1e-12), weights, name)


class Layer(nn.Module):
    def __init__(self, weights: Weights, name: str) -> None:
        super().__init__()
        self.attend = _linear(
            weights, *(f"{name}.attention.self.{each}" for each in ("query", "key", "value"))
        )
        self.mix = _linear(weights, f"{name}.attention.output.dense")
        self.mix_norm = _norm(weights, f"{name}.attention.output.LayerNorm")
        self.widen = _linear(weights, f"{name}.intermediate.dense")
        self.narrow = _linear(weights, f"{name}.output.dense")
        self.narrow_norm = _norm(weights, f"{name}.output.LayerNorm")

    def forward(self, states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        query, key, value = self.attend(states).float().unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query, key, value, mask[:, None, None])
        states = self.mix_norm(states + self.mix(attended.transpose(1, 2).flatten(2).to(states.dtype)))
        return self.narrow_norm(states + self.narrow(functional.gelu(self.widen(states))))


class TunedMiniLM(nn.Module):
    """Called as a transformers model is, and with the same result."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        places = weights["embeddings.position_embeddings.weight"]
        self.words = nn.Parameter(weights["embeddings.word_embeddings.weight"], requires_grad=False)
        self.places = nn.Parameter(places + weights["embeddings.token_type_embeddings.weight"][0], False)
        self.norm = _norm(weights, "embeddings.LayerNorm")
        self.layers = nn.ModuleList(Layer(weights, f"encoder.layer.{index}") for index in range(LAYERS))

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> tuple[torch.Tensor]:
        states = self.norm(self.words[input_ids] + self.places[: input_ids.shape[1]])
        for layer in self.layers:
            states = layer(states, attention_mask.bool())
        return (states,)


class TunedEncoder:
    """Gives the outputs for tokenized sentences."""

    def __init__(self) -> None:
        self.device = best_device()
        self.model = TunedMiniLM(tuned_weights()).to(self.device)
        if self.device == "cpu":
            to_int8(self.model)

    def __call__(self, tokens: list[list[int]]) -> np.ndarray:
        return outputs_of(mean_states(self.model, tokens, self.device))


def mean_states(model: nn.Module, tokens: list[list[int]], device: str) -> np.ndarray:
    return summed_states(model, tokens, device).numpy() / np.array(
        [[len(each)] for each in tokens], np.float32
    )


def outputs_of(vectors: np.ndarray) -> np.ndarray:
    weights = shipped("encoder")
    return vectors @ weights["head.weight"].T + weights["head.bias"]
