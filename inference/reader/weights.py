"""The shipped weights. `python -m training.reader` rebuilds them."""

from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

Arrays = dict[str, np.ndarray]
FOLDER = Path(__file__).with_name("trained")
SCALE = ".scale"


def path_of(part: str) -> Path:
    return FOLDER / f"{part}.safetensors"


@cache
def shipped(part: str) -> Arrays:
    return in_floats(load_file(path_of(part)))


def linear(name: str, features: np.ndarray) -> np.ndarray:
    """One of the small linear models that sit on top of the networks."""
    heads = shipped("heads")
    return features @ heads[f"{name}.weight"] + heads[f"{name}.bias"]


def in_bytes(name: str, matrix: np.ndarray) -> Arrays:
    """A matrix as it is stored: a byte a number, and a scale a row."""
    scale = np.abs(matrix).max(axis=1, keepdims=True, initial=1e-9).astype(np.float32) / 127
    return {name: np.ascontiguousarray(np.rint(matrix / scale), np.int8), name + SCALE: scale}


def in_floats(stored: Arrays) -> Arrays:
    return {
        name: array * stored[name + SCALE] if name + SCALE in stored else array
        for name, array in stored.items()
        if not name.endswith(SCALE)
    }
