"""Putting messages in the outbox and taking them out. Nothing here waits for a mail server."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from jobs.errors import UserError
from venues.mail import compose
from venues.models import Mail, MailAttachment, Member, Paper
from venues.signin import INVITATION_LIFE

UNSENT = (Mail.State.WAITING, Mail.State.FAILED)


class SignIn(NamedTuple):
    """A link that signs the recipient in and leads to `next_url`. The template has it as `link`."""

    next_url: str = ""
    life: timedelta = INVITATION_LIFE


class Attachment(NamedTuple):
    filename: str
    content: bytes
    media_type: str


@transaction.atomic
def queue_mail(
    member: Member,
    subject: str,
    template: str,
    context: dict[str, Any],
    *,
    purpose: str,
    topic: str = "",
    paper: Paper | None = None,
    sign_in: SignIn | None = None,
    reply_to: str = "",
    headers: Mapping[str, str] | None = None,
    attachments: Sequence[Attachment] = (),
) -> Mail:
    """Store a message to a member. It is part of the caller's transaction, and leaves once that commits.

    Chairs see `purpose`, never the subject or the body. Pass `paper` whenever the message is about one.
    A message with a `topic` replaces any to this member on that topic that has not been sent.
    """
    if not member.email:
        raise UserError(f"{member} has no email address.")
    if topic:
        withdraw(member.mail.filter(topic=topic))
    extra = {**(headers or {}), **({"Reply-To": reply_to} if reply_to else {})}
    mail = Mail(
        venue_id=member.venue_id,
        member=member,
        paper=paper,
        address=member.email,
        purpose=purpose[:200],
        topic=topic,
        headers={name: " ".join(value.split()) for name, value in extra.items()},
    )
    _store(mail, subject, template, context, sign_in)
    MailAttachment.objects.bulk_create(MailAttachment(mail=mail, **file._asdict()) for file in attachments)
    return mail


@transaction.atomic
def queue_to_address(
    address: str, subject: str, template: str, context: dict[str, Any], *, purpose: str, sign_in: SignIn
) -> Mail:
    """Store a message that someone has just asked for. It belongs to no venue, and goes before the rest."""
    withdraw(Mail.objects.filter(venue=None, address=address, purpose=purpose))
    mail = Mail(address=address, purpose=purpose, urgent=True)
    _store(mail, subject, template, context, sign_in)
    return mail


def _store(mail: Mail, subject: str, template: str, context: dict[str, Any], sign_in: SignIn | None) -> None:
    if sign_in:
        mail.link_next_url, mail.link_life = sign_in
        context = context | {"link": mail.link_marker}
    message = compose(mail.address, subject, template, context)
    mail.subject, mail.body = (str(text).replace("\0", "") for text in (message.subject, message.body))
    mail.save()


def withdraw(mail: QuerySet[Mail]) -> None:
    """Those of these messages that have not been sent never will be."""
    close(mail.filter(state__in=UNSENT), state=Mail.State.WITHDRAWN)


def close(mail: QuerySet[Mail], **ending: Any) -> None:
    """What a message said is kept only for as long as it may be sent."""
    MailAttachment.objects.filter(mail__in=mail).delete()
    mail.update(subject="", body="", headers={}, **ending)


def try_again(mail: QuerySet[Mail]) -> int:
    """Make those that have not been sent due at once, with a fresh allowance of attempts."""
    now = timezone.now()
    fresh = {"state": Mail.State.WAITING, "attempts": 0, "problem": "", "queued_at": now}
    return mail.filter(state__in=UNSENT).update(next_attempt_at=now, **fresh)
