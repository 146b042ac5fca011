"""Access rules for views. A view that states none is refused (see GuardMiddleware)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, TypeVar

from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponseBase

from venues.access import Viewer
from venues.models import Account, Role

View = Callable[..., HttpResponseBase]
V = TypeVar("V", bound=Callable[..., Any])


@dataclass(frozen=True)
class AccessRule:
    name: str
    roles: tuple[Role, ...] = ()  # for a venue's pages, the roles that may open them


def with_access_rule(rule: AccessRule) -> Callable[[V], V]:
    def mark(view: V) -> V:
        view.access_rule = rule  # type: ignore[attr-defined]
        return view

    return mark


def public(view: V) -> V:
    """Open to anyone. It must show nothing of any venue."""
    return with_access_rule(AccessRule("public"))(view)


def token_guarded(view: V) -> V:
    """Needs no sign-in: the view itself checks an unguessable or signed token."""
    return with_access_rule(AccessRule("token"))(view)


def signed_in(view: View) -> View:
    return with_access_rule(AccessRule("signed in"))(login_required(view))


def _for_roles(*roles: Role) -> Callable[[View], View]:
    """The route's `venue` becomes the view's second argument, a Viewer."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, venue: str, **kwargs: Any) -> HttpResponseBase:
            viewer = Viewer.of(account_of(request), venue)
            if viewer is None:
                raise Http404  # outsiders do not learn that the venue exists
            request.viewer = viewer  # type: ignore[attr-defined]
            if viewer.role not in roles:
                raise PermissionDenied
            return view(request, viewer, **kwargs)

        return with_access_rule(AccessRule("venue", roles))(login_required(guarded))

    return decorate


for_chairs = _for_roles(Role.CHAIR)
for_area_chairs = _for_roles(Role.CHAIR, Role.AREA_CHAIR)
for_committee = _for_roles(Role.CHAIR, Role.AREA_CHAIR, Role.REVIEWER)


def account_of(request: HttpRequest) -> Account:
    assert isinstance(request.user, Account)
    return request.user
