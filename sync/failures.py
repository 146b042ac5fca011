"""Recording why a fetch failed, when to try again, and telling the chairs of a token that no longer works."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from jobs.errors import UserError
from sync.errors import RateLimited, SystemProblem, TokenRefused, Unavailable
from sync.models import Connection
from sync.sessions import update
from sync.systems import SYSTEMS
from venues.models import Role
from venues.outbox import SignIn, queue_mail

TOKEN_MAIL = "sync-token"  # its topic in the outbox


@contextmanager
def failures_recorded(connection: Connection) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        record_failure(connection, error)
        raise


@transaction.atomic
def record_failure(connection: Connection, error: UserError) -> None:
    if not Connection.objects.filter(pk=connection.pk or 0).exists():
        return
    plain = isinstance(error, SystemProblem)
    update(
        connection,
        last_error=str(error)
        if plain
        else f"What {SYSTEMS[connection.system].name} sent cannot be imported.",
        last_error_detail="" if plain else str(error),
        last_error_at=timezone.now(),
        failures=connection.failures + 1,
        next_sync_at=_next_attempt(connection, error) if connection.is_approved else None,
    )
    # A chair who is just connecting sees the refusal at once.
    if isinstance(error, TokenRefused) and connection.is_approved and not connection.token_refused:
        update(connection, token_refused=True)
        _tell_the_chairs(connection)


def next_by_schedule(connection: Connection) -> datetime | None:
    return timezone.now() + timedelta(minutes=connection.every_minutes) if connection.every_minutes else None


def _next_attempt(connection: Connection, error: UserError) -> datetime | None:
    if isinstance(error, RateLimited):
        return error.until
    scheduled = next_by_schedule(connection)
    if scheduled and isinstance(error, Unavailable):
        return min(scheduled, timezone.now() + timedelta(minutes=2 ** min(connection.failures, 12)))
    return scheduled


def _tell_the_chairs(connection: Connection) -> None:
    venue, name = connection.venue, SYSTEMS[connection.system].name
    for chair in venue.members.filter(role=Role.CHAIR).exclude(email=""):
        queue_mail(
            chair,
            f"{venue.name}: {name} needs a new token",
            "sync/token_mail.txt",
            {"venue": venue, "system": name, "connection": connection},
            purpose=f"{name} needs a new token",
            topic=TOKEN_MAIL,
            sign_in=SignIn(reverse("sync:connection", args=[venue.slug])),
        )
