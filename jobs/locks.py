"""Named locks that hold across a site's machines, and end with the process that holds them."""

import hashlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from django.conf import settings
from django.db import connection
from filelock import FileLock, Timeout

# Without these, PostgreSQL would keep the locks of a machine that lost power for two hours.
NOTICE_LOST_MACHINES = (
    "SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3"
)


def exclusive(name: str, *, wait: bool = True) -> AbstractContextManager[bool]:
    """Hold a lock for a block, which is told whether it got it. It always does if it waits."""
    return _advisory_lock(name, wait) if connection.vendor == "postgresql" else _file_lock(name, wait)


@contextmanager
def _advisory_lock(name: str, wait: bool) -> Iterator[bool]:
    key = int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest(), signed=True)
    with connection.cursor() as cursor:
        cursor.execute(NOTICE_LOST_MACHINES)
        cursor.execute("SELECT pg_advisory_lock(%s)" if wait else "SELECT pg_try_advisory_lock(%s)", [key])
        held = wait or cursor.fetchone()[0]
    session = connection.connection
    try:
        yield held
    finally:
        if held and not session.closed:  # a session that has ended took its locks with it
            session.execute("SELECT pg_advisory_unlock(%s)", [key])


@contextmanager
def _file_lock(name: str, wait: bool) -> Iterator[bool]:
    lock = FileLock(settings.PEERLENS_HOME / "locks" / name)
    with suppress(Timeout):
        lock.acquire(blocking=wait)
    try:
        yield lock.is_locked
    finally:
        lock.release()
