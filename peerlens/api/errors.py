"""The one shape of every error: {"error": {"code": ..., "message": ..., "fields": {...}}}."""

import logging
from collections.abc import Iterator, Mapping
from typing import Any

from django.core.exceptions import RequestDataTooBig, SuspiciousOperation
from django.forms import BaseForm
from django.http import Http404, JsonResponse
from rest_framework import exceptions, serializers

from jobs.errors import UserError
from jobs.storage import DISK_FULL, caused_by_full_disk
from peerlens.operations.health import RETRY_SOON, is_outage

logger = logging.getLogger(__name__)

CODES = {
    400: "invalid",
    401: "not_authenticated",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    409: "refused",
    413: "too_large",
    415: "unsupported_media_type",
    429: "throttled",
    500: "server_error",
    503: "unavailable",
}
NOT_FOUND = "There is nothing here, or nothing that you may see."


class Problem(serializers.Serializer):
    code = serializers.ChoiceField(list(CODES.values()), help_text="For programs.")
    message = serializers.CharField(help_text="For people.")

    def get_fields(self) -> dict[str, serializers.Field]:
        # Declared here because a serializer has an attribute of that name.
        by_field = serializers.DictField(child=serializers.ListField(child=serializers.CharField()))
        return super().get_fields() | {"fields": by_field}


class Error(serializers.Serializer):
    error = Problem()


def error_response(status: int, message: str, fields: dict[str, list[str]] | None = None) -> JsonResponse:
    problem = {"code": CODES[status], "message": message, "fields": fields or {}}
    return JsonResponse({"error": problem}, status=status)


def respond(error: Exception, context: dict[str, Any]) -> JsonResponse:
    match error:
        case UserError():
            return error_response(409, str(error))
        case Http404():
            # Always the same words: a hidden row must look like a missing one.
            return error_response(404, NOT_FOUND)
        case RequestDataTooBig():
            return error_response(413, "The request is too large. Send it in smaller parts.")
        case SuspiciousOperation():
            return error_response(400, "The request has too many fields or files, or is malformed.")
        case exceptions.ValidationError():
            fields = dict(_by_field(error.detail))
            summary = " ".join(f"{name}: {texts[0]}" for name, texts in list(fields.items())[:5])
            return error_response(400, summary, fields)
        case exceptions.APIException():
            response = error_response(error.status_code, str(error.detail))
            for header, name in [("WWW-Authenticate", "auth_header"), ("Retry-After", "wait")]:
                if value := getattr(error, name, None):
                    response[header] = value
            return response
    logger.error("An API call to %s failed", type(context["view"]).__name__, exc_info=error)
    if is_outage(error):
        cause = DISK_FULL if caused_by_full_disk(error) else "The database is busy or restarting."
        response = error_response(503, f"{cause} Try again later.")
        response["Retry-After"] = RETRY_SOON["Retry-After"]
        return response
    # The error's own text may quote a review.
    return error_response(500, "Something went wrong on the server. Its log has the details.")


def require_valid(form: BaseForm, renamed: Mapping[str, str] | None = None) -> None:
    """For checks that live in a page's form. `renamed` gives the API's names for its fields."""
    if not form.is_valid():
        found = {
            (renamed or {}).get(name, name): list(map(str, texts)) for name, texts in form.errors.items()
        }
        raise exceptions.ValidationError(found)


def _by_field(detail: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, list[str]]]:
    """Nested errors under dotted names, such as `decisions.0.paper_id`. The whole's are under `request`."""
    if isinstance(detail, list) and all(isinstance(text, str) for text in detail):
        if detail:
            yield ".".join(path) or "request", [str(text) for text in detail]
        return
    for name, inner in detail.items() if isinstance(detail, dict) else enumerate(detail):
        yield from _by_field(inner, path if name in ("non_field_errors", "__all__") else (*path, str(name)))
