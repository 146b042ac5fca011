"""Invitations and reminders: by mail, or as links for the chair to send."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from smtplib import SMTPRecipientsRefused
from typing import Any

from django.core import signing
from django.core.mail import get_connection
from django.core.mail.backends.base import BaseEmailBackend
from django.db import transaction
from django.db.models import Count, F, QuerySet
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils import timezone

from crowd.models import Batch, Task
from crowd.models.peers import Invitation, LinkHolder, SyncState
from crowd.peers import rules
from crowd.visibility import visible_tasks
from jobs.errors import UserError
from jobs.progress import Progress, silent
from venues import audit
from venues.access import Viewer
from venues.mail import absolute_url, compose
from venues.models import Member, Role
from venues.signin import INVITATION_LIFE, account_for, guest_account_for, make_link
from venues.tables import Table

LAST_CALL = timedelta(days=2)
BETWEEN_REMINDERS = timedelta(hours=12)

_opt_outs = signing.Signer(salt="peers.opt-out")


def request_reminder(batch: Batch) -> None:
    """Have the next sync remind everyone who has reviews left."""
    if batch.state != Batch.State.RUNNING:
        raise UserError("Reminders go out only while the batch is open.")
    if not _request_unless_since(batch, timezone.now() - BETWEEN_REMINDERS):
        raise UserError("The late were reminded less than 12 hours ago.")


def last_reminder(batch: Batch) -> datetime | None:
    return SyncState.objects.filter(batch=batch).values_list("reminded_at", flat=True).first()


def _request_unless_since(batch: Batch, moment: datetime) -> bool:
    SyncState.objects.get_or_create(batch=batch)
    rows = SyncState.objects.filter(batch=batch).exclude(reminded_at__gte=moment)
    return bool(rows.update(reminded_at=timezone.now()))


def send_due(batch: Batch, progress: Progress = silent) -> None:
    """Invite whoever has work and has not heard of it, and remind the late. Part of a sync."""
    assert batch.published_at and batch.closes_at
    last_call = batch.closes_at - min(LAST_CALL, (batch.closes_at - batch.published_at) / 3)
    if timezone.now() > last_call:
        _request_unless_since(batch, last_call - BETWEEN_REMINDERS)
    reminded_at = last_reminder(batch)
    mailed = batch.invitations.filter(mailed_at__gte=reminded_at) if reminded_at else batch.invitations.all()
    # Someone whose address has been corrected is invited again.
    mailed = mailed.filter(address=F("member__email"))
    waiting = _waiting(Task.objects.filter(batch=batch))
    members = rules.willing_members(batch.venue).exclude(email="").exclude(pk__in=mailed.values("member"))
    due = [member for member in members.order_by("pk") if member.pk in waiting]
    if not due:
        return
    invited = set(batch.invitations.filter(refused=False).values_list("member", "address"))
    with mail_server() as server:
        for done, member in enumerate(due):
            progress("Sending mail", done, len(due))
            count, reminder = waiting[member.pk], (member.pk, member.email) in invited
            subject = f"{batch.venue.name}: {count} review{pluralize(count)} {'left ' * reminder}to grade"
            context = {"batch": batch, "count": count, "reminder": reminder}
            taken = send(server, member, subject, "invitation", "peers:queue", context)
            sent = {"address": member.email, "mailed_at": timezone.now(), "refused": not taken}
            Invitation.objects.update_or_create(batch=batch, member=member, defaults=sent)


def _waiting(tasks: QuerySet[Task]) -> dict[int, int]:
    """The number of reviews that each member has yet to grade."""
    waiting = tasks.filter(state=Task.State.OPEN, holds_place=True)
    return dict(waiting.values_list("grader__member").annotate(Count("pk")))


@contextmanager
def mail_server() -> Iterator[BaseEmailBackend]:
    try:
        with get_connection() as server:
            yield server
    except OSError as error:
        # Only its type: the server's reply may quote a grader's address.
        raise UserError(f"The mail server did not take the messages ({type(error).__name__}).") from error


def send(
    server: BaseEmailBackend, member: Member, subject: str, template: str, route: str, context: dict[str, Any]
) -> bool:
    """Mail a member a link that signs them in at `route`. False if their address is refused."""
    slug = member.venue.slug
    links = {
        "link": make_link(account_for(member.email), reverse(route, args=[slug])),
        "opt_out": absolute_url(reverse("peers:unsubscribe", args=[slug, _opt_outs.sign(str(member.pk))])),
    }
    message = compose(
        member.email, subject, f"peers/{template}_mail.txt", context | links | {"member": member}
    )
    message.extra_headers = {
        "List-Unsubscribe": f"<{links['opt_out']}>",
        "List-Unsubscribe-Post": "List-Unsubscribe=One-Click",
    }
    try:
        server.send_messages([message])
    except (SMTPRecipientsRefused, ValueError):
        return False
    return True


def member_opting_out(slug: str, token: str) -> Member | None:
    try:
        pk = _opt_outs.unsign(token)
    except signing.BadSignature:
        return None
    return Member.objects.filter(pk=pk, venue__slug=slug).exclude(role=Role.NONE).first()


@transaction.atomic
def mail_merge(viewer: Viewer, batch: Batch) -> Table:
    """Fresh guest links for everyone with work left."""
    if batch.state != Batch.State.RUNNING or batch.closes_at is None:
        raise UserError("Links can be made only while the batch is open.")
    if viewer.member:
        LinkHolder.objects.get_or_create(member=viewer.member)
    waiting = _waiting(visible_tasks(viewer).filter(batch=batch))
    queue = reverse("peers:queue", args=[batch.venue.slug])
    life = min(batch.closes_at - timezone.now() + timedelta(days=1), 4 * INVITATION_LIFE)
    deadline = f"{timezone.localtime(batch.closes_at):%Y-%m-%d %H:%M %Z}"
    rows = [
        (
            member.external_id,
            member.name,
            member.email,
            deadline,
            make_link(guest_account_for(member), queue, life),
        )
        for member in rules.willing_members(batch.venue).order_by("external_id")
        if member.pk in waiting
    ]
    audit.record(viewer, audit.Action.EXPORTED, f"Graders' names and sign-in links for “{batch.name}”")
    return Table(("reviewer_id", "name", "email", "deadline", "link"), rows)
