"""Turns plain functions into DRF views.

An operation states who may call it, what it takes and what it returns, once, for both the checks and the
OpenAPI document. It receives a Viewer (outside a venue, the ApiToken), then the route's parameters and its
validated input by name. Its docstring is its documentation.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.http import Http404, HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import PermissionDenied
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from rest_framework.views import APIView

from inference.models.runs import Run
from inference.staleness import latest_stale_reason
from peerlens.api.bodies import BoundedJsonParser, Pages, PagesOfARun
from peerlens.api.errors import Error
from peerlens.api.fields import Input
from venues.access import Viewer
from venues.guards import AccessRule, account_of
from venues.models import Role
from venues.services import SLUG

CHAIRS = (Role.CHAIR,)
AREA_CHAIRS = (*CHAIRS, Role.AREA_CHAIR)
COMMITTEE = (*AREA_CHAIRS, Role.REVIEWER)
ANY_ACCOUNT = ()  # for routes outside a venue
AUDIENCES = {
    CHAIRS: "For chairs.",
    AREA_CHAIRS: "For chairs and area chairs.",
    COMMITTEE: "For anyone on the committee.",
    ANY_ACCOUNT: "For any account.",
}
# The web server refuses an overlong address itself, before any of our code runs.
FAILURES = {"4XX": Error, (414, "text/html"): OpenApiTypes.STR}


@dataclass(frozen=True)
class Operation:
    run: Callable[..., Any]
    roles: tuple[Role, ...]
    returns: type[Serializer] | None = None
    takes: type[Input] = Input  # the query of a GET, or else the body
    status: int = 200
    paged: bool = False
    uploads: bool = False
    downloads: bool = False
    shows: Run.Kind | None = None  # the run whose figures a paged list holds


def operation(
    roles: tuple[Role, ...], returns: type[Serializer] | None = None, **traits: Any
) -> Callable[[Callable[..., Any]], Operation]:
    return lambda run: Operation(run, roles, returns, **traits)


class Resource(APIView):
    access_rule: AccessRule
    operations: dict[str, Operation]

    def perform(self, request: Request, operation: Operation, route: dict[str, Any]) -> HttpResponseBase:
        caller = _viewer(request, route.pop("venue"), operation) if operation.roles else request.auth
        given = operation.takes(data=_input(request, operation))
        given.is_valid(raise_exception=True)
        result = operation.run(caller, **route, **given.validated_data)
        if operation.downloads:
            return result
        if operation.returns is None:
            return Response(status=204)
        context = {"viewer": caller}
        if operation.paged:
            pages = Pages()
            rows: Any = pages.paginate_queryset(result, request)
            response = pages.get_paginated_response(operation.returns(rows, many=True, context=context).data)
            if operation.shows and isinstance(caller, Viewer):
                response.data["stale"] = latest_stale_reason(caller.venue, operation.shows)
            return response
        return Response(operation.returns(result, context=context).data, operation.status)


def resource(**operations: Operation) -> Callable[..., HttpResponseBase]:
    """The view of one route, from its operations by HTTP method."""
    roles = max((each.roles for each in operations.values()), key=len)
    uploads = any(each.uploads for each in operations.values())
    attributes = {
        "access_rule": AccessRule("venue" if roles else "signed in", roles),
        "operations": operations,
        # Read by the schema's generator.
        "pagination_class": PagesOfARun if any(each.shows for each in operations.values()) else Pages,
        "parser_classes": [MultiPartParser if uploads else BoundedJsonParser],
        **{method: _handler(method, each) for method, each in operations.items()},
    }
    view: type[Resource] = type(next(iter(operations.values())).run.__name__, (Resource,), attributes)
    return view.as_view()


def _handler(method: str, operation: Operation) -> Callable[..., HttpResponseBase]:
    def handle(self: Resource, request: Request, **route: Any) -> HttpResponseBase:
        return self.perform(request, operation, route)

    summary, _, more = (inspect.getdoc(operation.run) or "").partition("\n")
    takes = None if operation.takes is Input else operation.takes
    return extend_schema(
        operation_id=operation.run.__name__,
        summary=summary,
        description=f"{more.strip()} {AUDIENCES[operation.roles]}".strip(),
        tags=[operation.run.__module__.rpartition(".")[2]],
        parameters=[takes] if takes and method == "get" else None,
        request=None if method == "get" else takes,
        responses=_success(operation) | FAILURES,
    )(handle)


def _success(operation: Operation) -> dict[Any, Any]:
    if operation.downloads:
        return {(200, "*/*"): OpenApiTypes.BINARY}
    if operation.returns is None:
        return {204: None}
    return {operation.status: operation.returns(many=operation.paged)}


def _viewer(request: Request, slug: str, operation: Operation) -> Viewer:
    viewer = Viewer.of(account_of(request), slug) if SLUG.fullmatch(slug) else None
    if viewer is None:
        raise Http404  # outsiders do not learn that the venue exists
    if viewer.role not in operation.roles:
        raise PermissionDenied(f"Your role at this venue does not allow this. {AUDIENCES[operation.roles]}")
    return viewer


def _input(request: Request, operation: Operation) -> Any:
    if request.method not in ("GET", "HEAD"):
        # An empty body would be read as a form, in which a missing boolean means false.
        return request.data if request.stream else {}
    paging = (Pages.page_query_param, Pages.page_size_query_param) if operation.paged else ()
    return {name: value for name, value in request.query_params.items() if name not in paging}
