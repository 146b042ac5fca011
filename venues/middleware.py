from collections.abc import Callable
from typing import Any

from django.core.exceptions import BadRequest, ImproperlyConfigured
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.cache import add_never_cache_headers

from jobs.errors import UserError


class GuardMiddleware:
    """Fails closed: no view runs without an access rule, and no page is left in a cache."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self.get_response(request)
        add_never_cache_headers(response)
        return response

    def process_view(self, request: HttpRequest, view: Callable[..., Any], *arguments: Any) -> None:
        api_view = getattr(view, "cls", None)
        if not hasattr(view, "access_rule") and not hasattr(api_view, "access_rule"):
            raise ImproperlyConfigured(f"{view.__qualname__} states no access rule; see venues.guards.")
        # The API checks its own input, and has its own shape of error.
        if not api_view and any("\0" in value for value in (request.path, *request.GET.values())):
            raise BadRequest("PostgreSQL cannot compare text that holds a NUL.")

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, UserError):
            return render(request, "errors/refused.html", {"reason": str(error)}, status=400)
        return None
