"""A real mail server on loopback, which can be told to refuse or to hang."""

import asyncio
from datetime import timedelta
from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller
from django.db.models import F

from tests.support.site import free_port
from venues.models import Mail
from venues.outbox.sending import send_due_mail

HANG = "hang"


class Inbox:
    def __init__(self):
        self.messages, self.refused = [], []
        # Replies by address, in place of "250 OK".
        self.at_recipient, self.at_data = {}, {}

    def recipients(self):
        return [message["To"] for message in self.messages]

    async def handle_RCPT(self, server, session, envelope, address, options):
        reply = self.at_recipient.get(address, "250 OK")
        if reply == HANG:
            await asyncio.sleep(60)
        envelope.rcpt_tos.append(address)
        return reply

    async def handle_DATA(self, server, session, envelope):
        reply = self.at_data.get(envelope.rcpt_tos[0])
        message = message_from_bytes(envelope.content, policy=policy.default)
        (self.refused if reply else self.messages).append(message)
        return reply or "250 OK"


@pytest.fixture
def smtp(settings):
    """A mail server that the test starts."""
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()
    server = Controller(Inbox(), hostname="127.0.0.1", port=settings.EMAIL_PORT)
    yield server
    server.stop(no_assert=True)


def send_after(**time):
    """Send what would be due once this much time had passed."""
    gone = timedelta(**time)
    Mail.objects.update(next_attempt_at=F("next_attempt_at") - gone, queued_at=F("queued_at") - gone)
    return send_due_mail()
