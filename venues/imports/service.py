"""Previewing and running an import, for the command, the pages and the API alike."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.db import IntegrityError, transaction

from jobs.errors import UserError
from jobs.locks import exclusive
from jobs.progress import Progress, silent
from venues.access import Viewer
from venues.imports.plan import Plan
from venues.imports.preview import Preview, describe
from venues.parsers import limits
from venues.parsers.bundle import Bundle
from venues.parsers.choices import Choices
from venues.parsers.containers.sources import Source
from venues.parsers.reading import read_files


def preview_import(
    viewer: Viewer, sources: Sequence[Source], choices: Choices, progress: Progress = silent
) -> Preview:
    """Say what `run_import` would do. A missing choice is the preview's `problem`; bad files raise."""
    with _read(sources, choices, progress) as bundle:
        return describe(_plan(viewer, bundle, choices, progress))


def run_import(
    viewer: Viewer, sources: Sequence[Source], choices: Choices, progress: Progress = silent
) -> Preview:
    """Import everything or, with a UserError, nothing. A venue that is not saved yet is created."""
    venue = viewer.venue
    with _read(sources, choices, progress) as bundle, exclusive(f"import-{venue.slug}"):
        if venue.pk:
            venue.refresh_from_db()
        plan = _plan(viewer, bundle, choices, progress)
        preview = describe(plan)
        # Only now, since on SQLite a transaction holds up every grader.
        try:
            with transaction.atomic():
                plan.write(progress)
        except IntegrityError as error:
            raise UserError(
                "Someone changed the venue meanwhile, so nothing was imported. Try again."
            ) from error
        return preview


@contextmanager
def _read(sources: Sequence[Source], choices: Choices, progress: Progress) -> Iterator[Bundle]:
    with Bundle(score_hint=next(iter(choices.score), "")) as bundle:
        read_files(sources, bundle, progress)
        yield bundle


def _plan(viewer: Viewer, bundle: Bundle, choices: Choices, progress: Progress) -> Plan:
    plan = Plan(viewer, bundle, choices, progress)
    if plan.reviews and sum(not state.removed for state in plan.reviews.after.values()) > limits.MAX_REVIEWS:
        raise UserError(f"The venue would have more than the limit of {limits.MAX_REVIEWS:,} reviews.")
    return plan
