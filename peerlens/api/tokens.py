"""API tokens: random, expiring, revocable, and stored only as a hash."""

import hashlib
import secrets
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from jobs.errors import UserError
from peerlens.models import ApiToken
from venues import audit
from venues.access import Viewer, memberships
from venues.models import Account

PREFIX = "peerlens_"  # so that a secret scanner can recognise one
USUAL_DAYS, MOST_DAYS = 90, 365
MOST_TOKENS = 20


@transaction.atomic
def create_token(account: Account, name: str, *, days: int = USUAL_DAYS, read_only: bool = False) -> str:
    """Returns the secret, which cannot be had again."""
    if account.guest_of_id:
        raise UserError("A guest's link cannot make tokens. Sign in with your email address.")
    name = " ".join(name.split())
    if not 0 < len(name) <= 100:
        raise UserError("Give the token a name of up to 100 characters.")
    if not 1 <= days <= MOST_DAYS:
        raise UserError(f"A token lasts from 1 to {MOST_DAYS} days.")
    if account.api_tokens.count() >= MOST_TOKENS:
        raise UserError(f"An account can have {MOST_TOKENS} tokens. Revoke one first.")
    secret = PREFIX + secrets.token_urlsafe(32)
    token = account.api_tokens.create(
        name=name,
        token_hash=_hash(secret),
        read_only=read_only,
        expires_at=timezone.now() + timedelta(days=days),
    )
    _log(token, "Created")
    return secret


@transaction.atomic
def revoke_token(token: ApiToken) -> None:
    _log(token, "Revoked")
    token.delete()


def live_token(secret: str) -> ApiToken | None:
    now = timezone.now()
    found = ApiToken.objects.filter(token_hash=_hash(secret), expires_at__gt=now)
    token = found.select_related("account").first()
    if token and (token.used_at is None or now - token.used_at > timedelta(minutes=1)):
        found.update(used_at=now)
    return token


def _log(token: ApiToken, verb: str) -> None:
    """A token opens every venue of its owner's, so each of them records it, without the owner's note."""
    for member in memberships(token.account):
        viewer = Viewer(member.venue, member.role, member, token.account)
        audit.record(viewer, audit.Action.CHANGED_ACCESS, f"{verb} API token {token.pk}")


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
