"""Sign-in links: random, single-use, expiring, and stored only as a hash."""

import hashlib
import secrets
from datetime import timedelta

from django.urls import reverse
from django.utils import timezone

from jobs.errors import UserError
from venues.mail import absolute_url
from venues.models import Account, Member, SignInLink
from venues.services import clean_email

INVITATION_LIFE = timedelta(days=14)
SECOND_TAP = timedelta(minutes=1)


def account_for(email: str) -> Account:
    return Account.objects.get_or_create(email=email)[0]


def known_account(email: str) -> Account:
    email = clean_email(email)
    if not Member.objects.filter(email=email).exists() and not Account.objects.filter(email=email).exists():
        raise UserError(f"Nobody here has the address {email}. `peerlens add-chair` adds a chair.")
    return account_for(email)


def guest_account_for(member: Member) -> Account:
    """The account for a link that someone else will see, such as a chair doing a mail merge."""
    return Account.objects.get_or_create(guest_of=member)[0]


def make_link(account: Account, next_url: str = "", life: timedelta = INVITATION_LIFE) -> str:
    token = secrets.token_urlsafe(24)
    SignInLink.objects.create(
        account=account, token_hash=_hash(token), next_url=next_url, expires_at=timezone.now() + life
    )
    return absolute_url(reverse("open-link", args=[token]))


def revoke_link(url: str) -> None:
    SignInLink.objects.filter(token_hash=_hash(url.rstrip("/").rpartition("/")[2])).delete()


def find_link(token: str) -> SignInLink | None:
    return SignInLink.objects.select_related("account").filter(token_hash=_hash(token)).first()


def is_live(link: SignInLink) -> bool:
    return link.used_at is None and link.expires_at > timezone.now()


def use_link(link: SignInLink, browser: str = "") -> bool:
    """Spend the link. One `browser` may repeat that at once, as a second tap loses the first reply."""
    now, user = timezone.now(), _hash(browser) if browser else ""
    row = SignInLink.objects.filter(pk=link.pk)
    if row.filter(used_at=None, expires_at__gt=now).update(used_at=now, used_by=user):
        return True
    return bool(user) and row.filter(used_by=user, used_at__gt=now - SECOND_TAP).exists()


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
