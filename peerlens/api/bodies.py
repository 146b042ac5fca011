"""How bodies and lists travel."""

from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from rest_framework.exceptions import ParseError
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.pagination import PageNumberPagination
from rest_framework.parsers import JSONParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.serializers import BaseSerializer


class AlwaysJson(DefaultContentNegotiation):
    """Ignores `Accept`, so that a client that asks for CSV gets its download, or an error it can read."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type


class BoundedJsonParser(JSONParser):
    def parse(self, stream: Any, media_type: str | None = None, parser_context: Any = None) -> Any:
        if int(parser_context["request"].META["CONTENT_LENGTH"]) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            raise RequestDataTooBig
        try:
            return super().parse(stream, media_type, parser_context | {"encoding": "utf-8"})
        except RecursionError:
            raise ParseError("The JSON is nested too deeply.") from None


class Pages(PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000
    page_size_query_description = f"Rows on a page: {page_size} by default, {max_page_size} at most."


class PagesOfARun(Pages):
    """A list of a run's figures, which also says whether they are out of date."""

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        page = super().get_paginated_response_schema(schema)
        about = "Why the run no longer reflects the venue. Empty if it does."
        page["properties"]["stale"] = {"type": "string", "description": about}
        return page


def page_of(row: BaseSerializer) -> list[Any]:
    """All that is being listed with this row, so that its serializer can look things up once a page."""
    return list(row.parent.instance or ()) if row.parent else [row.instance]
