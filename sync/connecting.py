"""Connecting a venue to its conference system, and disconnecting it."""

from django.db import transaction
from django.utils import timezone

from jobs.errors import UserError
from jobs.progress import Progress
from sync import addresses, tokens
from sync.failures import TOKEN_MAIL, next_by_schedule
from sync.models import Connection, Push
from sync.sessions import connection_of, find_connection, update
from sync.syncing import Synced, discard_preview, preview_sync, sync
from sync.systems import SYSTEMS
from venues import audit
from venues.access import Viewer
from venues.models import Venue
from venues.outbox.queueing import withdraw
from venues.parsers.choices import Choices

SCHEDULES = {
    15: "Every 15 minutes",
    60: "Every hour",
    360: "Every 6 hours",
    1440: "Once a day",
    0: "Only when asked",
}
USUAL_MINUTES = 60
LEAST_MINUTES, MOST_MINUTES = 5, 7 * 1440


def connect(viewer: Viewer, system: str, address: str, token: str, every_minutes: int) -> Connection:
    """Store what a chair typed. Nothing is called yet, and a new address syncs only after its preview."""
    new = _unsaved(viewer.venue, system, address, token, every_minutes)
    known = find_connection(viewer.venue)
    # The operator may have connected a host that chairs cannot name, and its token still needs renewing.
    if not (known and _same_place(known, new)):
        addresses.check_typed(SYSTEMS[system].api_url(new.address))
    return _store(viewer, new)


def connect_and_sync(
    venue: Venue,
    system: str,
    address: str,
    token: str,
    every_minutes: int | None,
    choices: Choices,
    progress: Progress,
    *,
    approve_removal: bool = False,
    dry_run: bool = False,
) -> Synced:
    """For the operator. Unless the fetch is imported, a venue keeps the connection that it had, or none."""
    known, viewer = find_connection(venue), Viewer.operator(venue)
    if every_minutes is None:
        every_minutes = known.every_minutes if known else USUAL_MINUTES
    new = _unsaved(venue, system, address, token, every_minutes)
    addresses.check_operators(SYSTEMS[system].api_url(new.address))
    if dry_run:
        return preview_sync(new, choices, progress)
    if known and _same_place(known, new):
        new.agreed_decisions, new.limited_until = known.agreed_decisions, known.limited_until
    return sync(
        new,
        progress,
        choices,
        approve_form=True,
        approve_removal=approve_removal,
        save=lambda: _store(viewer, new),
    )


def set_schedule(viewer: Viewer, every_minutes: int) -> Connection:
    connection = connection_of(viewer.venue)
    update(connection, every_minutes=_checked(every_minutes))
    update(connection, next_sync_at=next_by_schedule(connection) if connection.is_approved else None)
    return connection


@transaction.atomic
def disconnect(viewer: Viewer) -> None:
    """Forget the token. What was imported stays."""
    connection = connection_of(viewer.venue)
    discard_preview(connection)
    connection.delete()
    audit.record(viewer, audit.Action.CHANGED_ACCESS, f"Disconnected from {connection.address}")


def _unsaved(venue: Venue, system: str, address: str, token: str, every_minutes: int) -> Connection:
    kind, token = SYSTEMS[system], tokens.clean_token(token)
    return Connection(
        venue=venue,
        system=system,
        address=kind.clean_address(address),
        encrypted_token=tokens.encrypt(token),
        token_expires_at=kind.expiry_of(token),
        every_minutes=_checked(every_minutes),
    )


def _checked(every_minutes: int) -> int:
    if every_minutes and not LEAST_MINUTES <= every_minutes <= MOST_MINUTES:
        raise UserError(
            f"A schedule is from {LEAST_MINUTES} to {MOST_MINUTES:,} minutes, or 0 to sync only when asked."
        )
    return every_minutes


def _same_place(first: Connection, second: Connection) -> bool:
    return (first.system, first.address) == (second.system, second.address)


@transaction.atomic
def _store(viewer: Viewer, new: Connection) -> Connection:
    Venue.objects.select_for_update(no_key=True).get(pk=viewer.venue.pk)  # two chairs at once take turns
    known = find_connection(viewer.venue)
    audit.record(viewer, audit.Action.CHANGED_ACCESS, f"Connected to {new.address} with a new token")
    if known and _same_place(known, new):
        renewed = {
            name: getattr(new, name) for name in ("encrypted_token", "token_expires_at", "every_minutes")
        }
        due = timezone.now() if known.is_approved and new.every_minutes else None
        withdraw(viewer.venue.mail.filter(topic=TOKEN_MAIL))
        update(known, **renewed, token_refused=False, failures=0, next_sync_at=due)
        # After a restore these may be long out of date, and the original site may have finished them.
        known.pushes.filter(state=Push.State.SENDING).update(
            state=Push.State.FAILED, problem="The venue was connected again."
        )
        return known
    if known:
        discard_preview(known)
        known.delete()
    new.venue = viewer.venue
    new.save()
    return new
