"""Invitations and reminders: by mail, or as links for the chair to send."""

from collections import defaultdict
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.core import signing
from django.db import transaction
from django.db.models import Count, F, Min, Q, QuerySet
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
from venues.models import Mail, Member, Paper, Role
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


class Work(NamedTuple):
    """One member's open tasks in a batch."""

    total: int
    new: int  # not yet told of
    edited: int  # graded before, and not yet told of the edit
    first_told_at: datetime | None

    @property
    def untold(self) -> int:
        return self.new + self.edited


def send_due(batch: Batch, progress: Progress = silent) -> None:
    """Tell whoever has work that they have not heard of, and remind the late. Part of a sync."""
    assert batch.published_at and batch.closes_at
    last_call = batch.closes_at - min(LAST_CALL, (batch.closes_at - batch.published_at) / 3)
    if timezone.now() > last_call:
        _request_unless_since(batch, last_call - BETWEEN_REMINDERS)
    reminded_at = last_reminder(batch)
    # Someone whose address has been corrected is invited again.
    current = batch.invitations.filter(address=F("member__email")).select_related("mail").defer("mail__body")
    invitations = {invitation.member_id: invitation for invitation in current}
    waiting = batch.tasks.filter(state=Task.State.OPEN, holds_place=True)
    # Read once and before the counts: a query for each member would scan the whole batch on SQLite.
    untold = defaultdict(list)
    for member_id, task_id in waiting.filter(told_at=None).values_list("grader__member", "pk"):
        untold[member_id].append(task_id)
    works = _work_by_member(waiting)
    due = [
        (member, occasion)
        for member in rules.willing_members(batch.venue).exclude(email="").order_by("pk")
        if member.pk in works
        and (occasion := _occasion(works[member.pk], invitations.get(member.pk), reminded_at))
    ]
    for done, (member, occasion) in enumerate(due):
        progress("Writing mail", done, len(due))
        work, now = works[member.pk], timezone.now()
        subject = f"{batch.venue.name}: {_headline(work, occasion)}"
        context = {"batch": batch, "work": work, "occasion": occasion}
        with transaction.atomic():
            purpose, topic = f"Reviews to grade in {batch.name}", topic_of(batch)
            queued = write_to(member, subject, "invitation", "peers:queue", context, purpose, topic)
            sent = {"address": member.email, "mailed_at": now, "refused": False, "mail": queued}
            sent |= {"invited_at": now} if occasion == "invitation" else {}
            Invitation.objects.update_or_create(batch=batch, member=member, defaults=sent)
            for some in chunks(untold[member.pk]):
                Task.objects.filter(pk__in=some).update(told_at=now)


def _work_by_member(tasks: QuerySet[Task]) -> dict[int, Work]:
    rows = tasks.values_list("grader__member").annotate(
        total=Count("pk"),
        new=Count("pk", filter=Q(told_at=None, grade=None)),
        edited=Count("pk", filter=Q(told_at=None, grade__isnull=False)),
        first_told_at=Min("told_at"),
    )
    return {member: Work(*figures) for member, *figures in rows}


def _occasion(work: Work, last: Invitation | None, reminded_at: datetime | None) -> str:
    """Which message a member with open tasks is due, if any."""
    if last is None:
        return "invitation"
    unheard = last.refused or (last.mail is not None and last.mail.state != Mail.State.SENT)
    if work.untold:
        return "invitation" if unheard and last.mailed_at <= last.invited_at else "news"
    if reminded_at is None or last.mailed_at >= reminded_at:
        return ""
    if unheard:
        return "invitation"
    # Nobody is late with work that has only just been passed to them.
    told_at = work.first_told_at or last.invited_at
    return "" if told_at > max(last.invited_at, reminded_at - BETWEEN_REMINDERS) else "reminder"


def _headline(work: Work, occasion: str) -> str:
    if occasion != "news":
        return f"{work.total} review{pluralize(work.total)} {'left ' * (occasion == 'reminder')}to grade"
    if work.new:
        return f"{work.new} new review{pluralize(work.new)} to grade"
    return f"{work.edited} edited review{pluralize(work.edited)} to look at again"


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
    member: Member,
    subject: str,
    template: str,
    route: str,
    context: dict[str, Any],
    purpose: str,
    topic: str,
    paper: Paper | None = None,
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
        paper=paper,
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
