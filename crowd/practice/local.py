"""Where Peerlens finds the practice marketplace."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

from django.conf import settings

from crowd.practice.store import Store

_own_servers: list[str] = []


def address() -> str:
    return _own_servers[-1] if _own_servers else settings.PRACTICE_URL.rstrip("/")


def open_store() -> Store:
    return Store(settings.PEERLENS_HOME / "practice-marketplace.sqlite3")


@contextmanager
def served() -> Iterator[None]:
    """Let a command use this machine's practice marketplace whether or not it is running.

    The block gets a server of its own, on a free port and on the same database.
    """
    from crowd.practice.server import PracticeMarketplace, in_background

    if urlsplit(settings.PRACTICE_URL).hostname not in ("127.0.0.1", "localhost"):
        yield
        return
    with closing(open_store()) as store, in_background(PracticeMarketplace(store)) as url:
        _own_servers.append(url)
        try:
            yield
        finally:
            _own_servers.pop()
