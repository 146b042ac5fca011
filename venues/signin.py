"""Sign-in links: random, single-use, expiring, and stored only as a hash."""

import hashlib
import secrets
from datetime import timedelta

from django.urls import reverse
from django.utils import timezone

from jobs.errors import UserError
from jobs.models import Job
from jobs.progress import Progress
from jobs.queue import Lane
from jobs.registry import Outcome, handles
from jobs.runner import start_job
from venues.mail import absolute_url, compose, deliver
from venues.models import Account, Member, Role, SignInLink
from venues.ratelimit import within_limit
from venues.services import clean_email

REQUESTED_LINK_LIFE = timedelta(hours=1)
INVITATION_LIFE = timedelta(days=14)
LINKS_AN_HOUR = 5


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


def find_link(token: str) -> SignInLink | None:
    return SignInLink.objects.select_related("account").filter(token_hash=_hash(token)).first()


def is_live(link: SignInLink) -> bool:
    return link.used_at is None and link.expires_at > timezone.now()


def use_link(link: SignInLink) -> bool:
    now = timezone.now()
    return bool(SignInLink.objects.filter(pk=link.pk, used_at=None, expires_at__gt=now).update(used_at=now))


def request_link(email: str, next_url: str = "") -> None:
    """Mail a link if the address is known. A job looks it up, so that timing gives nothing away."""
    if within_limit("link for email", email, LINKS_AN_HOUR, timedelta(hours=1)):
        start_job("sign-in-mail", "Send a sign-in link", {"email": email, "next_url": next_url})


def invite(member: Member) -> Job:
    params = {"email": member.email, "next_url": reverse("desk:home", args=[member.venue.slug])}
    invitation = {"venue": member.venue.name, "role": member.get_role_display().lower()}
    return start_job("sign-in-mail", "Send an invitation", params | invitation, venue_id=member.venue_id)


@handles("sign-in-mail", Lane.QUICK)
def _mail_link(job: Job, progress: Progress) -> Outcome:
    email, venue = job.params["email"], job.params.get("venue")
    on_a_committee = Member.objects.filter(email=email).exclude(role=Role.NONE).exists()
    if not on_a_committee and not Account.objects.filter(email=email, creates_venues=True).exists():
        return Outcome()
    link = make_link(
        account_for(email), job.params["next_url"], INVITATION_LIFE if venue else REQUESTED_LINK_LIFE
    )
    subject = f"Join {venue} on Peerlens" if venue else "Your Peerlens sign-in link"
    deliver(compose(email, subject, "venues/link_mail.txt", job.params | {"link": link}))
    return Outcome("Sent.")


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
