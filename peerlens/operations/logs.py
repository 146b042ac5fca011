"""Logs that can be shared: no review text, which errors quote, and no tokens, which are in addresses."""

import logging
import re
import time
import traceback
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured, MiddlewareNotUsed
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.template import TemplateDoesNotExist
from django.urls import Resolver404, resolve
from psycopg import OperationalError as PostgresqlError

logger = logging.getLogger("peerlens.requests")

PATH = re.compile(r"/[^\s'\"]+")
# The messages of these describe the machine or the code, not the data.
SAFE_ERRORS = (
    ImportError,
    ImproperlyConfigured,
    MemoryError,
    NameError,
    OperationalError,
    PostgresqlError,
    TemplateDoesNotExist,
)
REPEAT_SECONDS = 60


class DiscreetFormatter(logging.Formatter):
    """Writes routes for paths, and tracebacks without the errors' messages."""

    def formatMessage(self, record: logging.LogRecord) -> str:
        record.exc_text = None  # another formatter may have left its own here
        return PATH.sub(lambda path: _route_of(path[0]), super().formatMessage(record))

    def formatException(self, info: Any) -> str:
        chain: list[BaseException] = []
        error = info[1]
        if isinstance(error, OperationalError | PostgresqlError):
            return _described(error)  # its causes repeat it
        while error is not None and error not in chain:
            chain.append(error)
            error = error.__cause__ or error.__context__
        return "\nwhich led to\n".join(map(_described, reversed(chain)))


def _route_of(path: str) -> str:
    try:
        return "/" + resolve(path.partition("?")[0]).route
    except Resolver404:
        return "/..."


def _described(error: BaseException) -> str:
    if isinstance(error, SAFE_ERRORS):
        message = str(error).partition("\n")[0]
    else:
        message = (isinstance(error, OSError) and error.strerror) or "(message withheld)"
    return "".join(traceback.format_tb(error.__traceback__)) + f"{type(error).__name__}: {message}"


class NoRepeats(logging.Filter):
    """While the database is down, each poll and request fails alike. One report a minute is enough."""

    def __init__(self) -> None:
        super().__init__()
        self._reported_at: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        error = record.exc_info[1] if record.exc_info else None
        unavailable = getattr(record, "status_code", None) == 503  # Django's own line for each such answer
        if not (unavailable or isinstance(error, OperationalError | InterfaceError | PostgresqlError)):
            return True
        source = (record.pathname, record.lineno)
        if record.created - self._reported_at.get(source, 0) < REPEAT_SECONDS:
            return False
        self._reported_at[source] = record.created
        return True


class RequestLogMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        if not settings.LOG_REQUESTS:
            raise MiddlewareNotUsed
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        start = time.perf_counter()
        response = self.get_response(request)
        milliseconds = 1000 * (time.perf_counter() - start)
        path = request.get_full_path()
        logger.info("%s %s %s %.0f ms", request.method, path, response.status_code, milliseconds)
        return response
