"""Who is calling, and how often. The counts are in the database, so all web processes share them."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.utils import timezone
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed, Throttled
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from peerlens.api.tokens import live_token
from peerlens.models import ApiToken
from venues.models import Account
from venues.ratelimit import client_address, within_limit

MINUTE = timedelta(minutes=1)
WRONG_TOKENS_A_MINUTE = 30


class BearerToken(BaseAuthentication):
    """The only way in. Cookies are ignored, so no other site can forge a call."""

    def authenticate(self, request: Request) -> tuple[Account, ApiToken] | None:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        if token := live_token(secret.strip()):
            return token.account, token
        if not within_limit("wrong API tokens", client_address(request), WRONG_TOKENS_A_MINUTE, MINUTE):
            raise Throttled(_rest_of_the_minute())
        raise AuthenticationFailed("This token is wrong, revoked or expired. Make a new one at /api/tokens/.")

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = BearerToken
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class TokenAllows(BasePermission):
    message = "This token can only read."

    def has_permission(self, request: Request, view: Any) -> bool:
        token = request.auth
        return isinstance(token, ApiToken) and (request.method in SAFE_METHODS or not token.read_only)


class AccountThrottle(BaseThrottle):
    def allow_request(self, request: Request, view: Any) -> bool:
        return within_limit("API calls", str(request.user.pk), settings.API_CALLS_A_MINUTE, MINUTE)

    def wait(self) -> float:
        return _rest_of_the_minute()


def _rest_of_the_minute() -> int:
    return 60 - timezone.now().second
