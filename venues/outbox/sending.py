"""Handing stored messages to the mail server, each with its own retries."""

import logging
from contextlib import suppress
from datetime import timedelta
from smtplib import SMTPDataError, SMTPRecipientsRefused, SMTPResponseException

from django.conf import settings
from django.core.mail import EmailMessage, get_connection
from django.core.mail.backends.base import BaseEmailBackend
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from jobs.locks import exclusive
from jobs.progress import Progress, silent
from jobs.registry import every_minute, on_own_thread
from venues.models import Mail, Role
from venues.outbox.queueing import close, withdraw
from venues.signin import account_for, make_link, revoke_link

logger = logging.getLogger(__name__)

FIRST_WAIT = timedelta(seconds=20)
LONGEST_WAIT = timedelta(minutes=15)
GIVE_UP_AFTER = timedelta(days=4)
RECORDS_KEPT = timedelta(days=7)


@on_own_thread
def send_due_mail(progress: Progress = silent) -> int:
    """Send what is due, unless another process is doing so, and return how many the server took."""
    if not _due().exists():
        return 0
    sent = tried = 0
    with exclusive("outbox", wait=False) as ours:
        total, server = _due().count(), get_connection()
        try:
            # Asked afresh for each message, so that a sign-in link overtakes a thousand invitations.
            while ours and (mail := _due().order_by("-urgent", "next_attempt_at", "pk").first()):
                progress("Sending mail", min(tried, total), total)
                try:
                    server.open()
                except OSError as error:
                    _postpone_all(_describe(error))
                    break
                sent, tried = sent + _attempt(mail, server), tried + 1
        finally:
            _hang_up(server)
    return sent


@every_minute
def forget_old_mail() -> None:
    """A venue's failed mail stays until a chair has dealt with it."""
    old = Mail.objects.filter(queued_at__lt=timezone.now() - RECORDS_KEPT)
    old.filter(Q(state__in=(Mail.State.SENT, Mail.State.WITHDRAWN)) | Q(venue=None)).delete()


def _due() -> QuerySet[Mail]:
    return Mail.objects.filter(state=Mail.State.WAITING, next_attempt_at__lte=timezone.now())


def _attempt(mail: Mail, server: BaseEmailBackend) -> bool:
    row = Mail.objects.filter(pk=mail.pk)
    waiting = row.filter(state=Mail.State.WAITING)
    if mail.member:
        if mail.member.role == Role.NONE or not mail.member.email:
            withdraw(row)
            return False
        mail.address = mail.member.email
    # Counted first, so that a message that kills the process waits its turn like any other that fails.
    if not waiting.update(
        address=mail.address,
        attempts=F("attempts") + 1,
        next_attempt_at=timezone.now() + _wait(mail.attempts),
    ):
        return False
    link = make_link(account_for(mail.address), mail.link_next_url, mail.link_life) if mail.link_life else ""
    try:
        server.send_messages([_message(mail, link)])
    except (OSError, ValueError) as error:
        # After a lost connection the message may have arrived, so its link must go on working.
        if link and (_reply(error) or isinstance(error, ValueError)):
            revoke_link(link)
        _record_problem(waiting, _describe(error), final=_is_final(error))
        _hang_up(server)
        return False
    close(row, state=Mail.State.SENT, sent_at=timezone.now(), problem="")
    return True


def _message(mail: Mail, link: str) -> EmailMessage:
    headers = mail.headers | {"Message-ID": f"<{mail.key}@{settings.ALLOWED_HOSTS[0]}>"}
    reply_to = [headers.pop("Reply-To")] if "Reply-To" in headers else []
    body = mail.body.replace(mail.link_marker, link)
    message = EmailMessage(mail.subject, body, to=[mail.address], headers=headers, reply_to=reply_to)
    for file in mail.attachments.order_by("pk"):
        message.attach(file.filename, bytes(file.content), file.media_type)
    return message


def _postpone_all(problem: str) -> None:
    """A server that cannot be reached costs one wait, not one for each message."""
    logger.warning("The mail server cannot be reached. The outbox will try again.")
    now = timezone.now()
    due = Mail.objects.filter(state=Mail.State.WAITING, next_attempt_at__lte=now)
    _record_problem(due, problem)
    for attempts in set(due.values_list("attempts", flat=True)):
        due.filter(attempts=attempts).update(attempts=attempts + 1, next_attempt_at=now + _wait(attempts))


def _record_problem(mail: QuerySet[Mail], problem: str, *, final: bool = False) -> None:
    mail.update(problem=problem)
    hopeless = mail if final else mail.filter(queued_at__lt=timezone.now() - GIVE_UP_AFTER)
    hopeless.update(state=Mail.State.FAILED)


def _wait(attempts: int) -> timedelta:
    return min(FIRST_WAIT * 2 ** min(attempts, 10), LONGEST_WAIT)


def _hang_up(server: BaseEmailBackend) -> None:
    with suppress(OSError):
        server.close()


def _reply(error: Exception) -> tuple[int, bytes | str] | None:
    if isinstance(error, SMTPRecipientsRefused):
        return next(iter(error.recipients.values()))
    return (error.smtp_code, error.smtp_error) if isinstance(error, SMTPResponseException) else None


def _is_final(error: Exception) -> bool:
    """Only a 5xx about this recipient or this message. A refused sender or password is ours to mend."""
    reply = _reply(error)
    if reply and isinstance(error, SMTPRecipientsRefused | SMTPDataError):
        return reply[0] >= 500
    return isinstance(error, ValueError)


def _describe(error: Exception) -> str:
    if reply := _reply(error):
        code, words = reply
        text = words.decode(errors="replace") if isinstance(words, bytes) else words
        return f"The mail server answered: {code} {' '.join(text.replace(chr(0), ' ').split())}"[:400]
    if isinstance(error, ValueError):
        return "This is not an address that mail can be sent to."
    return f"The mail server did not answer ({type(error).__name__})."
