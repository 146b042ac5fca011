"""MiniLM, fine-tuned: the downloaded model plus a shipped low-rank change. Imports torch."""

import numpy as np
import torch

from inference.pgpr.vectors import MINILM
from inference.reader.weights import shipped
from inference.transformer import best_device, for_inference, load_pretrained, summed_states


def tuned_model() -> torch.nn.Module:
    weights, (_, model) = shipped("encoder"), load_pretrained(MINILM)
    model.pooler = None
    for name, parameter in model.requires_grad_(False).named_parameters():
        if f"{name}.change" in weights:
            parameter += torch.tensor(weights[f"{name}.change"])
        elif f"{name}.left" in weights:
            parameter += torch.tensor(weights[f"{name}.left"].T @ weights[f"{name}.right"])
    return model.eval()


class TunedEncoder:
    def __init__(self) -> None:
        self.device = best_device()
        self.model = for_inference(tuned_model(), self.device)

    def vectors(self, tokens: list[list[int]]) -> np.ndarray:
        lengths = np.array([[len(sentence)] for sentence in tokens], np.float32)
        return summed_states(self.model, tokens, self.device).numpy() / lengths

    def __call__(self, tokens: list[list[int]]) -> np.ndarray:
        return outputs_of(self.vectors(tokens))


def outputs_of(vectors: np.ndarray) -> np.ndarray:
    weights = shipped("encoder")
    return vectors @ weights["head.weight"].T + weights["head.bias"]
