"""Previewing and running an import, for the command, the pages and the API alike."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from django.db import IntegrityError, transaction

from jobs.errors import UserError
from jobs.locks import exclusive
from jobs.progress import Progress, silent
from venues.access import Viewer
from venues.imports.followups import followups
from venues.imports.plan import Plan, remembered
from venues.imports.preview import Preview, describe
from venues.models import Part
from venues.parsers import limits
from venues.parsers.bundle import Bundle
from venues.parsers.choices import Choices
from venues.parsers.containers.sources import Source
from venues.parsers.headers import Reading, parse_columns
from venues.parsers.reading import read_files
from venues.services import reload_for_import

ATTEMPTS = 3
OUT_OF_DATE = "This preview is out of date, so nothing was imported. Check the files again."
CHANGED_MEANWHILE = "Someone changed the venue meanwhile, so nothing was imported. Try again."


def preview_import(
    viewer: Viewer, sources: Sequence[Source], choices: Choices, progress: Progress = silent
) -> Preview:
    """Say what `run_import` would do. A missing choice is the preview's `problem`; bad files raise."""
    with read_for(viewer, sources, choices, progress) as bundle:
        return preview_records(viewer, bundle, choices, progress)


def run_import(
    viewer: Viewer,
    sources: Sequence[Source],
    choices: Choices,
    progress: Progress = silent,
    basis: str = "",
    after_write: Callable[[Preview], object] = lambda preview: None,
) -> Preview:
    """Import everything or, with a UserError, nothing. A venue that is not saved yet is created."""
    with read_for(viewer, sources, choices, progress) as bundle:
        return import_records(viewer, bundle, choices, progress, basis=basis, after_write=after_write)


def preview_records(viewer: Viewer, bundle: Bundle, choices: Choices, progress: Progress = silent) -> Preview:
    """`preview_import` for a joined bundle, whose records may come from anywhere."""
    reload_for_import(viewer.venue)
    return describe(_plan(viewer, bundle, choices, progress))


def import_records(
    viewer: Viewer,
    bundle: Bundle,
    choices: Choices,
    progress: Progress = silent,
    *,
    basis: str = "",
    hold: Callable[[Preview], bool] = lambda preview: False,
    after_write: Callable[[Preview], object] = lambda preview: None,
) -> Preview:
    """`run_import` for a joined bundle. The result's `stored` is false if there was nothing to write.

    Given the `basis_of` a preview that someone approved, it refuses if the venue has changed since. If `hold`
    is true of the preview, that is returned and nothing is written. `after_write` shares the transaction.
    """
    venue = viewer.venue
    with exclusive(f"import-{venue.slug}"):
        for _ in range(ATTEMPTS):
            reload_for_import(venue)
            if basis and basis != basis_of(viewer):
                raise UserError(OUT_OF_DATE)
            planned_at = venue.last_change(*Part)
            plan = _plan(viewer, bundle, choices, progress)
            preview = describe(plan)
            if hold(preview) or not (plan.problem or plan.writes):
                return preview
            # Only now, since on SQLite a transaction holds up every grader.
            try:
                with transaction.atomic():
                    reload_for_import(venue, lock=True)
                    if venue.last_change(*Part) == planned_at:
                        plan.write(progress)
                        for followup in followups:
                            followup(viewer)
                        preview["stored"] = True
                        after_write(preview)
                        return preview
            except IntegrityError as error:
                raise UserError(CHANGED_MEANWHILE) from error
    raise UserError(CHANGED_MEANWHILE)


def basis_of(viewer: Viewer) -> str:
    """Changes when a stored preview no longer holds, or may show what the viewer must not see."""
    state = (viewer.venue.last_change(*Part).timestamp(), sorted(viewer.conflicted_paper_ids))
    return hashlib.sha256(repr(state).encode()).hexdigest()


@contextmanager
def read_for(
    viewer: Viewer, sources: Sequence[Source], choices: Choices, progress: Progress
) -> Iterator[Bundle]:
    """The files' records, read as the venue's earlier imports were."""
    with Bundle(score_hint=next(iter(choices.score), "")) as bundle:
        earlier = remembered(viewer.venue)
        bundle.score_columns = choices.score or earlier.score
        bundle.earlier_fields = sorted({*earlier.for_authors, *earlier.ticked, *earlier.hidden})
        bundle.reading = Reading(choices.encoding, parse_columns(choices.columns), dict(earlier.columns))
        read_files(sources, bundle, progress)
        yield bundle


def _plan(viewer: Viewer, bundle: Bundle, choices: Choices, progress: Progress) -> Plan:
    plan = Plan(viewer, bundle, choices, progress)
    if plan.reviews and sum(not state.removed for state in plan.reviews.after.values()) > limits.MAX_REVIEWS:
        raise UserError(f"The venue would have more than the limit of {limits.MAX_REVIEWS:,} reviews.")
    return plan
