"""A trained model as one safetensors file: numbers and a JSON description, no code and no review text."""

import json
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.numpy import load, save

from inference.pgpr.model import Model
from inference.pgpr.network import LAYERS
from inference.pgpr.provenance import PaperHashes
from inference.pgpr.relevance import LEVELS
from inference.pgpr.text_quality import N_INPUTS, TextQuality
from inference.pgpr.vectors import DIMENSIONS, NO_ENCODER, Projection
from jobs.errors import UserError

FORMAT = "peerlens-pgpr-1"


@dataclass(frozen=True)
class Source:
    """A venue whose decisions a model has learned from."""

    name: str
    marks: PaperHashes


@dataclass(frozen=True)
class TrainedModel:
    model: Model
    encoder: str
    sources: list[Source]
    text_quality: TextQuality | None = None
    standards: dict[str, np.ndarray] = field(default_factory=dict)  # The arrays of `concern.standards`.

    def for_encoder(self, encoder: str) -> "TrainedModel":
        """What was learned from one encoder's vectors means nothing to another's, and is dropped."""
        if self.encoder in (encoder, NO_ENCODER):
            return self
        return replace(self, model=self.model.without_text(), encoder=NO_ENCODER, text_quality=None)

    def to_bytes(self) -> bytes:
        arrays = {f"weights.{name}": tensor.numpy() for name, tensor in self.model.weights.items()}
        arrays |= {f"source.{index}": source.marks for index, source in enumerate(self.sources)}
        arrays |= {f"standards.{name}": array for name, array in self.standards.items()}
        arrays["relevance"] = self.model.relevance
        about: dict[str, Any] = {
            "format": FORMAT,
            "encoder": self.encoder,
            "papers": self.model.papers,
            "graded_papers": self.model.graded_papers,
            "sources": [source.name for source in self.sources],
        }
        if projection := self.model.projection:
            arrays |= {"projection.centre": projection.centre, "projection.axes": projection.axes}
        if self.text_quality:
            about["text_quality"] = dict(vars(self.text_quality))
            arrays["text_quality"] = about["text_quality"].pop("coefficients")
        arrays["about"] = np.frombuffer(json.dumps(about).encode(), np.uint8)
        return save({name: np.ascontiguousarray(array) for name, array in arrays.items()})

    @classmethod
    def from_bytes(cls, data: bytes) -> "TrainedModel":
        try:
            return _parse(load(data))
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            raise UserError(
                "This is not a model saved by this version of Peerlens, or it is damaged."
            ) from error


def _parse(arrays: dict[str, np.ndarray]) -> TrainedModel:
    def checked(name: str, shape: tuple[int, ...], kind: type = np.float32) -> Any:
        if arrays[name].shape != shape or not np.isfinite(arrays[name]).all():
            raise ValueError(name)
        return arrays[name].astype(kind)

    about = json.loads(arrays["about"].tobytes())
    if about["format"] != FORMAT or not 0 < about["papers"] < 1e9:
        raise ValueError("about")
    weights = {
        name: torch.from_numpy(checked(f"weights.{name}", shape)) for name, (shape, _) in LAYERS.items()
    }
    projection = text_quality = None
    if "projection.centre" in arrays:
        width = len(arrays["projection.centre"])
        projection = Projection(
            checked("projection.centre", (width,)), checked("projection.axes", (width, DIMENSIONS))
        )
    if "text_quality" in arrays:
        text_quality = TextQuality(checked("text_quality", (N_INPUTS,), np.float64), **about["text_quality"])
    sources = [
        Source(str(name), arrays[f"source.{index}"].astype(np.uint64).reshape(-1, 2))
        for index, name in enumerate(about["sources"])
    ]
    model = Model(weights, about["papers"], projection)
    if "relevance" in arrays:  # Release 1.0.0 learned nothing from grades.
        belief = checked("relevance", LEVELS.shape, np.float64)
        if belief.min() < 0 or not np.isclose(belief.sum(), 1) or not 0 <= about["graded_papers"] < 1e9:
            raise ValueError("relevance")
        model = replace(model, graded_papers=about["graded_papers"], relevance=belief)
    standards = {name.split(".")[1]: arrays[name] for name in sorted(arrays) if name.startswith("standards.")}
    return TrainedModel(model, str(about["encoder"]), sources, text_quality, standards)
