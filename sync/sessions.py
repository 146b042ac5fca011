"""A turn at a venue's conference system. A sync and a push never overlap, and each honours earlier limits."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import ObjectDoesNotExist

from jobs.errors import UserError
from jobs.locks import exclusive
from jobs.progress import Progress
from sync import tokens
from sync.calls import Caller
from sync.models import Connection
from sync.systems import SYSTEMS
from sync.systems.interface import System
from venues.models import Venue


def connection_of(venue: Venue) -> Connection:
    if connection := find_connection(venue):
        return connection
    raise UserError(
        f"{venue.name} is not connected to a conference system. Connect it on its Connection page, or with "
        "`peerlens connect`."
    )


def find_connection(venue: Venue) -> Connection | None:
    connection = Connection.objects.filter(venue_id=venue.pk or 0).first()
    if connection:
        connection.venue = venue
    return connection


@contextmanager
def turn_of(connection: Connection) -> Iterator[None]:
    """Or a fetch from before a push could be merged after it, and bring back the old decisions."""
    with exclusive(f"sync-{connection.venue.slug}"):
        try:
            if connection.pk:
                connection.refresh_from_db()
        except ObjectDoesNotExist:
            raise UserError("The venue has been disconnected.") from None
        yield


@contextmanager
def open_system(connection: Connection, progress: Progress) -> Iterator[System]:
    kind, token = SYSTEMS[connection.system], tokens.decrypt(connection.encrypted_token)
    caller = Caller(kind.name, kind.api_url(connection.address), token, progress, connection.limited_until)
    try:
        with caller:
            yield kind(connection.address, caller)
    finally:
        if caller.limited_until != connection.limited_until:
            update(connection, limited_until=caller.limited_until)


def update(connection: Connection, **values: object) -> None:
    """Sets only these fields, and does not bring back a connection that was removed meanwhile."""
    for name, value in values.items():
        setattr(connection, name, value)
    Connection.objects.filter(pk=connection.pk or 0).update(**values)
