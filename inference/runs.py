"""What all stored runs share."""

import hashlib

import numpy as np

from inference.models.runs import Run
from venues.models import Venue

MAX_SEED = 2**32 - 1


def latest_run(venue: Venue, kind: Run.Kind) -> Run | None:
    return Run.objects.filter(venue=venue, kind=kind).order_by("-pk").first()


def fingerprint(*inputs: np.ndarray) -> str:
    digest = hashlib.sha256()
    for array in inputs:
        digest.update(f"{array.dtype}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).tobytes())
    return digest.hexdigest()
