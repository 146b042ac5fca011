"""What all stored runs share."""

import hashlib

import numpy as np

from grading.grades import grades_changed_at
from inference.models.runs import Run
from venues.models import Venue


def latest_run(venue: Venue, kind: Run.Kind) -> Run | None:
    return Run.objects.filter(venue=venue, kind=kind).order_by("-pk").first()


def stale_reason(run: Run, *, uses_grades: bool) -> str:
    """Why the run no longer reflects the venue, for `parts/stale.html`; empty if it does."""
    if run.venue.changed_at > run.started_at:
        return "Papers or reviews have changed since this run."
    graded_at = grades_changed_at(run.venue) if uses_grades else None
    if graded_at and graded_at > run.started_at:
        return "Grades have changed since this run."
    return ""


def fingerprint(*inputs: np.ndarray) -> str:
    digest = hashlib.sha256()
    for array in inputs:
        digest.update(f"{array.dtype}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).tobytes())
    return digest.hexdigest()
