"""Invitations and reminders: by mail, or as links for the chair to send."""

from datetime import datetime, timedelta
from typing import Any

from django.core import signing
from django.db import transaction
from django.db.models import Count, F, Q, QuerySet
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
from venues.bulk import chunks
from venues.mail import absolute_url
from venues.models import Mail, Member, Role
from venues.outbox import SignIn, queue_mail, withdraw
from venues.outbox.queueing import UNSENT
from venues.signin import INVITATION_LIFE, guest_account_for, make_link
from venues.tables import Table

LAST_CALL = timedelta(days=2)
BETWEEN_REMINDERS = timedelta(hours=12)
TOPIC_PREFIX = "batch-"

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
    invited = set(batch.invitations.exclude(undelivered()).values_list("member", "address"))
    for done, member in enumerate(due):
        progress("Writing mail", done, len(due))
        count, reminder = waiting[member.pk], (member.pk, member.email) in invited
        subject = f"{batch.venue.name}: {count} review{pluralize(count)} {'left ' * reminder}to grade"
        context = {"batch": batch, "count": count, "reminder": reminder}
        with transaction.atomic():
            purpose, topic = f"Reviews to grade in {batch.name}", topic_of(batch)
            queued = write_to(member, subject, "invitation", "peers:queue", context, purpose, topic)
            sent = {"address": member.email, "mailed_at": timezone.now(), "refused": False, "mail": queued}
            Invitation.objects.update_or_create(batch=batch, member=member, defaults=sent)


def topic_of(batch: Batch) -> str:
    return f"{TOPIC_PREFIX}{batch.pk}"


def undelivered() -> Q:
    """Keeps invitations to those whose message has not reached the mail server."""
    return Q(refused=True) | Q(mail__state__in=[*UNSENT, Mail.State.WITHDRAWN])


@transaction.atomic
def hold_back(invitations: QuerySet[Invitation]) -> None:
    """Take their waiting messages out of the outbox. Should there be work again, those people are told."""
    waiting = invitations.filter(mail__state=Mail.State.WAITING)
    mail = list(waiting.values_list("mail", flat=True))
    waiting.delete()
    for some in chunks(mail):
        withdraw(Mail.objects.filter(pk__in=some))


def _waiting(tasks: QuerySet[Task]) -> dict[int, int]:
    """The number of reviews that each member has yet to grade."""
    waiting = tasks.filter(state=Task.State.OPEN, holds_place=True)
    return dict(waiting.values_list("grader__member").annotate(Count("pk")))


def write_to(
    member: Member, subject: str, template: str, route: str, context: dict[str, Any], purpose: str, topic: str
) -> Mail:
    """Queue a message with a link that signs the member in at `route`, and one that opts them out."""
    slug = member.venue.slug
    opt_out = absolute_url(reverse("peers:unsubscribe", args=[slug, _opt_outs.sign(str(member.pk))]))
    return queue_mail(
        member,
        subject,
        f"peers/{template}_mail.txt",
        context | {"member": member, "opt_out": opt_out},
        purpose=purpose,
        topic=topic,
        sign_in=SignIn(reverse(route, args=[slug])),
        headers={"List-Unsubscribe": f"<{opt_out}>", "List-Unsubscribe-Post": "List-Unsubscribe=One-Click"},
    )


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
