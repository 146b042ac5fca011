"""What the site says about its database and workers, to monitors and, in an outage, to people."""

import logging
import sqlite3
from collections.abc import Callable
from contextlib import suppress

from django.db import Error, InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from jobs.presence import lanes_without_a_worker
from jobs.storage import DISK_FULL, caused_by_full_disk, database_server_is_full, full_folder

logger = logging.getLogger(__name__)

UNAVAILABLE = (
    "The database is busy or restarting. Wait a moment, then reload this page: "
    "your browser will send what you entered again."
)
NO_ROOM = (
    "The server's disk is full, so what you just sent was not stored. Please tell the chairs or the site's "
    "operator. Once they have made room, reload this page: your browser will send what you entered again."
)
RETRY_SOON = {"Retry-After": "5"}


def is_outage(error: Exception) -> bool:
    """A failure of the machine or the database, which the same request may get past later."""
    unreachable = isinstance(error, OperationalError | InterfaceError | sqlite3.OperationalError)
    return unreachable or (isinstance(error, OSError) and caused_by_full_disk(error))


class HealthMiddleware:
    """Comes first, because a load balancer asks by address and without HTTPS, which the rest would refuse."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        path = request.path.rstrip("/")
        if path in ("/health", "/health/workers"):
            return _health(needs_workers=path != "/health")
        return self.get_response(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not is_outage(error):
            return None
        logger.error("The database failed a request", exc_info=error)
        reason = NO_ROOM if caused_by_full_disk(error) else UNAVAILABLE
        # Rendered without the request, whose user is in the database too.
        page = render_to_string("errors/refused.html", {"reason": reason})
        return HttpResponse(page, status=503, headers=RETRY_SOON)


def _health(needs_workers: bool) -> JsonResponse:
    state, full = {"database": False, "workers": False}, full_folder() is not None
    with suppress(Error):
        state = {"database": True, "workers": not lanes_without_a_worker()}
        full = full or database_server_is_full()
    healthy = not full and state["workers" if needs_workers else "database"]
    problem = {"problem": DISK_FULL} if full else {}
    return JsonResponse(
        state | problem, status=200 if healthy else 503, headers={"Cache-Control": "no-store"}
    )
