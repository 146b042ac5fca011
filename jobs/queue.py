"""The Huey queues that wake workers: in SQLite on one machine, in PostgreSQL on several."""

from enum import StrEnum
from functools import cache
from typing import Any

from django.conf import settings
from django.db import connection
from huey import Huey, PostgresHuey, SqliteHuey

from jobs.locks import exclusive


class Lane(StrEnum):
    """Each lane has a worker process of its own, so that slow work never holds up faster work."""

    QUICK = "quick"  # payments and scheduled work; its worker also sends mail, on a thread of its own
    FIT = "fit"  # what a chair waits for: imports and models
    BULK = "bulk"  # what may take hours: encoding text


@cache
def queue(lane: Lane) -> Huey:
    # Huey creates its tables here, which fails if two processes do it at once.
    with exclusive("queue-tables"):
        if connection.vendor == "postgresql":
            # Polling shares one connection; listening would take another for each thread.
            return PostgresHuey(lane.value, results=False, blocking=False, connection=_connect_to_postgresql)
        return SqliteHuey(lane.value, results=False, filename=str(settings.PEERLENS_HOME / "queue.sqlite3"))


def _connect_to_postgresql() -> Any:
    import psycopg

    # Django's own cursor class and adapters would change how Huey's values travel.
    params = connection.get_connection_params()
    return psycopg.connect(**{k: v for k, v in params.items() if k not in ("cursor_factory", "context")})
