"""A worker stops while it reads a copy of the graded venue, and again while it encodes the text."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.ops_failures.trial import (
    PATIENCE,
    Trial,
    await_quiet,
    chair_of,
    fresh,
    new_venue,
    strike_when,
    upload,
)
from benchmarks.ops_venue import VENUE
from desk.attention.reading import READ
from inference.assessment.jobs import ENCODE, start_assessment
from inference.assessment.options import Options
from inference.models.assessment import TextVectors
from inference.models.attention import Flag
from inference.models.reading import ReviewReading, TextReading
from jobs.models import Job
from jobs.queue import Lane
from tests.support.site import wait_for
from venues.models import Venue

# The encoder's last digits depend on which sentences share a batch.
TOLERANCE = 1e-3


def interrupt_reading(trial: Trial, files: list[Path]) -> None:
    kill = partial(trial.kill_workers, Lane.BULK)
    venue = new_venue("copy")
    upload(venue, files[:2])
    job, read = _job_of(venue, READ), TextReading.objects.filter(text__venue=venue)
    strike_when(lambda: fresh(job).is_finished or read.exists(), kill)
    # A text that is read again gets its sentences back.
    kept = read.update(sentences=b"")
    trial.await_resumption(job, "Worker killed during a reading")
    await_quiet(venue)
    again = kept - read.filter(sentences=b"").count()
    trial.report(
        f"{kept} of {read.count()} texts were read before the kill, and {again} of those again",
        0 < kept < read.count() == venue.reviews.count() and not again,
    )
    _compare(trial, venue, Venue.objects.get(slug=VENUE))

    start_assessment(chair_of(venue), Options())
    job, encoded = _job_of(venue, ENCODE), TextVectors.objects.filter(text__venue=venue)
    strike_when(lambda: fresh(job).is_finished or encoded.exists(), kill)
    kept = encoded.count()
    trial.await_resumption(job, "Worker killed while encoding")
    await_quiet(venue)
    trial.report(
        f"{kept} of {encoded.count()} texts were encoded before the kill",
        0 < kept < encoded.count() == venue.reviews.count(),
    )
    runs = Counter(venue.runs.values_list("kind", flat=True))
    # One assessment without text, and the one that the encoding starts.
    trial.report(f"Runs stored: {dict(runs)}", runs == {"reading": 1, "assessment": 2})


def _job_of(venue: Venue, kind: str) -> Job:
    return wait_for(Job.objects.filter(venue_id=venue.pk, kind=kind).first, PATIENCE)


def _compare(trial: Trial, venue: Venue, undisturbed: Venue) -> None:
    for what, collect in [("findings", _findings), ("flags", _flags)]:
        found, expected = collect(venue), collect(undisturbed)
        lost, extra = (expected - found).total(), (found - expected).total()
        trial.report(
            f"Of an undisturbed reading's {expected.total()} {what}, {lost} are lost; {extra} are extra",
            bool(expected) and found == expected,
        )
    gap = np.abs(_figures(venue) - _figures(undisturbed)).max()
    trial.report(f"The reviews' figures differ from that reading's by at most {gap:.1g}", gap < TOLERANCE)


def _findings(venue: Venue) -> Counter[Any]:
    rows = ReviewReading.objects.filter(review__venue=venue).values_list("review__external_id", "findings")
    return Counter(
        (review, each["kind"], each["reason"], each["quote"]) for review, found in rows for each in found
    )


def _flags(venue: Venue) -> Counter[Any]:
    flags = venue.flags.filter(active=True).exclude(kind__in=Flag.FROM_GRADES)
    return Counter(flags.values_list("paper__external_id", "review__external_id", "kind", "quote"))


def _figures(venue: Venue) -> np.ndarray:
    readings = ReviewReading.objects.filter(review__venue=venue).order_by("review__external_id")
    return np.nan_to_num(np.array(readings.values_list("concern", "text_score"), float), nan=-1)
