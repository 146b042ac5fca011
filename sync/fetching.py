"""Fetching a venue, and taking up a fetch where an earlier one was interrupted."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial

from django.utils import timezone

from jobs.progress import Progress
from sync.calls import Caller
from sync.errors import RateLimited, Unavailable
from sync.models import Connection, KeptReply
from sync.sessions import open_system
from sync.systems.interface import Fetched

# OpenReview's pauses last up to an hour, and a large venue may need two.
REPLIES_KEPT_FOR = timedelta(hours=3)


@contextmanager
def fetch(connection: Connection, progress: Progress) -> Iterator[Fetched]:
    """The files last as long as the block."""
    kept = KeptReply.objects.filter(connection_id=connection.pk or 0)
    with open_system(connection, progress) as system:
        if kept.filter(fetched_at__lt=timezone.now() - REPLIES_KEPT_FOR).exists():
            kept.delete()
        system.caller.reusable = {
            request: partial(_content, pk) for pk, request in kept.values_list("pk", "request")
        }
        try:
            fetched = system.fetch()
        except (RateLimited, Unavailable):
            if system.resumes_fetches and Connection.objects.filter(pk=connection.pk or 0).exists():
                _keep(connection, system.caller)
            raise
        if system.caller.reusable:
            kept.delete()
        yield fetched


def _keep(connection: Connection, caller: Caller) -> None:
    for request, file in caller.replies.items():
        if request not in caller.reusable:
            content = zlib.compress(file.read_bytes(), 1)
            KeptReply.objects.create(connection=connection, request=request, content=content)


def _content(pk: int) -> bytes:
    return zlib.decompress(KeptReply.objects.get(pk=pk).content)
