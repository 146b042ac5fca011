"""What the site says about its database and workers, to monitors and, in an outage, to people."""

import logging
from collections.abc import Callable

from django.db import Error, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from jobs.presence import lanes_without_a_worker

logger = logging.getLogger(__name__)

UNAVAILABLE = (
    "The database is busy or restarting. Wait a moment, then reload this page: "
    "your browser will send what you entered again."
)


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
        if not isinstance(error, OperationalError):
            return None
        logger.error("The database failed a request", exc_info=error)
        # Rendered without the request, whose user is in the database too.
        page = render_to_string("errors/refused.html", {"reason": UNAVAILABLE})
        return HttpResponse(page, status=503, headers={"Retry-After": "5"})


def _health(needs_workers: bool) -> JsonResponse:
    try:
        state = {"database": True, "workers": not lanes_without_a_worker()}
    except Error:
        state = {"database": False, "workers": False}
    healthy = state["workers" if needs_workers else "database"]
    return JsonResponse(state, status=200 if healthy else 503, headers={"Cache-Control": "no-store"})
