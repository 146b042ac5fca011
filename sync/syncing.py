"""Bringing a venue up to date with its conference system. Nothing here writes to the other side."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from django.core.files import File
from django.db import transaction
from django.utils import timezone

from jobs.errors import UserError
from jobs.progress import Progress, silent
from sync.agreement import note_merged_decisions, protect_decisions_from_files
from sync.failures import TOKEN_MAIL, failures_recorded, next_by_schedule
from sync.fetching import fetch
from sync.models import Connection
from sync.sessions import turn_of, update
from sync.systems import SYSTEMS
from venues.access import Viewer
from venues.imports.preview import Preview
from venues.imports.service import import_records, preview_import, read_for
from venues.imports.uploads import store_upload
from venues.models import Role, Upload, Venue
from venues.outbox.queueing import withdraw
from venues.parsers.bundle import Bundle
from venues.parsers.cells import listed
from venues.parsers.choices import Choices

Form = dict[str, list[Any]]  # for each field, whether authors cannot see it, and its levels
NOT_APPROVED = "The first fetch has not been imported yet. Preview it on the venue's Connection page."


class Syncer(Viewer):
    """Sees every paper, so that what is merged does not depend on which chair asked."""

    @property
    def name(self) -> str:
        return "sync"


@dataclass(frozen=True)
class Synced:
    preview: Preview
    warnings: list[str]
    held_because: str = ""


def sync(
    connection: Connection,
    progress: Progress = silent,
    choices: Choices | None = None,
    *,
    approve_form: bool = False,
    approve_removal: bool = False,
    save: Callable[[], Connection] | None = None,
) -> Synced:
    """Fetch and merge, unless the changes need a chair. `save` stores a new connection once it has worked."""
    if not (connection.is_approved or approve_form):
        raise UserError(NOT_APPROVED)
    with turn_of(connection), failures_recorded(connection):
        viewer, choices = Syncer(connection.venue, Role.CHAIR), _for_sync(choices)
        with (
            fetch(connection, progress) as fetched,
            read_for(viewer, fetched.sources, choices, progress) as bundle,
        ):
            form = _form_of(bundle)
            form_change = "" if approve_form else _form_change(connection.approved_form or {}, form)

            def reason(preview: Preview) -> str:
                removal = preview["large_removal"] and not approve_removal
                return (
                    form_change
                    or "It would remove more than a tenth of the reviews." * bool(removal)
                    or "The scores do not fit the venue's scale, or a choice is missing."
                    * bool(preview["problem"])
                )

            if connection.agreed_decisions:
                protect_decisions_from_files(connection)
            preview = import_records(
                viewer, bundle, choices, progress, hold=lambda preview: bool(reason(preview))
            )
        if held := reason(preview):
            _fetched(connection, fetched.warnings, held_because=held)
        else:
            stored = save() if save else connection
            _merged(stored, preview, form or stored.approved_form or {}, fetched.warnings)
        return Synced(preview, fetched.warnings, held)


def preview_sync(connection: Connection, choices: Choices, progress: Progress = silent) -> Synced:
    """What `sync` would do, for the command line."""
    with turn_of(connection), fetch(connection, progress) as fetched:
        viewer = Viewer.operator(connection.venue)
        return Synced(preview_import(viewer, fetched.sources, _for_sync(choices), progress), fetched.warnings)


def fetch_for_preview(viewer: Viewer, connection: Connection, progress: Progress = silent) -> Upload:
    """Fetch the venue as if the chair had uploaded it. Importing that upload approves what it holds."""
    with turn_of(connection), failures_recorded(connection), fetch(connection, progress) as fetched:
        with read_for(viewer, fetched.sources, Choices(), progress) as bundle:
            form = _form_of(bundle)
        protect_decisions_from_files(connection)
        files: list[Any] = [File(source.open(), source.name) for source in fetched.sources]
        try:
            upload = store_upload(viewer, files, {"keep_absent_papers": True})
        finally:
            for file in files:
                file.close()
        discard_preview(connection)
        _fetched(connection, fetched.warnings, upload=upload, previewed_form=form)
        return upload


def approve_upload(upload: Upload) -> None:
    """Called once any upload has been imported."""
    for connection in Connection.objects.filter(upload=upload):
        form = connection.previewed_form or connection.approved_form or {}
        _merged(connection, upload.preview, form, connection.warnings)
        if upload.preview["has_conflicts"]:  # a chair's import leaves those papers alone, and a sync does not
            update(connection, next_sync_at=timezone.now())


def postpone(connection: Connection) -> None:
    update(connection, next_sync_at=next_by_schedule(connection))


def discard_preview(connection: Connection) -> None:
    if connection.upload_id:
        Upload.objects.filter(pk=connection.upload_id, imported=False).delete()
        update(connection, upload=None, previewed_form=None)


def _for_sync(choices: Choices | None) -> Choices:
    return replace(choices or Choices(), keep_absent_papers=True)


def _form_of(bundle: Bundle) -> Form:
    """Empty until there are reviews, since only with those does a chair choose the score and its cut."""
    return {
        name: [field.private, [f"{level.symbol} {level.label}" for level in field.levels]]
        for name, field in bundle.fields.items()
        if bundle.reviews
    }


def _form_change(approved: Form, now: Form) -> str:
    if not now or now == approved:
        return ""
    if not approved:
        return "The first reviews have come, so a chair must check the scale and the accepting score."
    both = [name for name in now if name in approved]
    kinds = {
        "new": [name for name in now if name not in approved],
        "gone": [name for name in approved if name not in now],
        "another scale": [name for name in both if now[name][1] != approved[name][1]],
        "other readers": [name for name in both if now[name][0] != approved[name][0]],
    }
    changes = "; ".join(f"{kind}: {listed(names)}" for kind, names in kinds.items() if names)
    return f"The review form has changed ({changes})."


def _fetched(connection: Connection, warnings: list[str], **values: object) -> None:
    due = next_by_schedule(connection) if connection.is_approved else None
    if connection.token_refused:
        withdraw(connection.venue.mail.filter(topic=TOKEN_MAIL))
    update(connection, warnings=warnings, failures=0, token_refused=False, next_sync_at=due, **values)


@transaction.atomic
def _merged(connection: Connection, preview: Preview, form: Form, warnings: list[str]) -> None:
    disputed = {each["id"] for each in connection.disagreements}
    update(
        connection,
        approved_form=form,
        last_success_at=timezone.now(),
        absent_papers=[paper["key"] for paper in preview["possibly_withdrawn"]],
        disagreements=[
            each
            for each in preview["disagreements"]
            if (each["both_changed"] or each["id"] in disputed) and not each["source_taken"]
        ],
    )
    _fetched(connection, warnings, held_because="")
    discard_preview(connection)
    note_merged_decisions(connection)
    _link_back(connection.venue, connection)


def _link_back(venue: Venue, connection: Connection) -> None:
    place = connection.system, SYSTEMS[connection.system].site_url(connection.address)
    if (venue.source_system, venue.source_url) != place:
        venue.source_system, venue.source_url = place
        venue.save(update_fields=["source_system", "source_url"])
