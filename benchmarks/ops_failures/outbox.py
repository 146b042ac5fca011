"""Workers stop while the outbox sends. Only a message that the server had just taken may arrive twice."""

from collections import Counter
from typing import Any

from aiosmtpd.controller import Controller

from benchmarks.ops_failures.trial import PATIENCE, Trial, await_quiet, new_venue, strike_when
from jobs.queue import Lane
from tests.support.site import wait_for
from tests.support.smtp import Inbox
from venues.models import Mail, Role
from venues.services import add_member
from venues.sign_in_mail import invite

MAILS = 200
# How many messages the server has taken when each kill comes.
BEFORE_IT_TAKES_ONE, BEFORE_IT_CONFIRMS_ONE, AT_ANY_MOMENT = 20, 60, 100
KILLS = 3


class FatalInbox(Inbox):
    def __init__(self, trial: Trial) -> None:
        super().__init__()
        self.trial, self.never_taken, self.never_confirmed = trial, "", ""

    async def handle_RCPT(self, server: Any, session: Any, envelope: Any, address: str, options: Any) -> str:
        if len(self.messages) == BEFORE_IT_TAKES_ONE and not self.never_taken:
            self.never_taken = address
            self.trial.kill_workers(Lane.QUICK)
        return await super().handle_RCPT(server, session, envelope, address, options)

    async def handle_DATA(self, server: Any, session: Any, envelope: Any) -> str:
        reply = await super().handle_DATA(server, session, envelope)
        if len(self.messages) == BEFORE_IT_CONFIRMS_ONE:
            self.never_confirmed = envelope.rcpt_tos[0]
            self.trial.kill_workers(Lane.QUICK)
        return reply


def interrupt_sending(trial: Trial, port: int) -> None:
    """Each invitation is a job that queues a message, so the kills stop some of those jobs too."""
    venue, inbox = new_venue("mailed"), FatalInbox(trial)
    members = [add_member(venue, f"invited{number}@example.org", Role.REVIEWER) for number in range(MAILS)]
    server = Controller(inbox, hostname="127.0.0.1", port=port)
    server.start()
    try:
        jobs = [invite(member) for member in members]
        strike_when(lambda: len(inbox.messages) >= AT_ANY_MOMENT, lambda: trial.kill_workers(Lane.QUICK))
        await_quiet(venue)
        wait_for(lambda: not venue.mail.filter(state=Mail.State.WAITING).exists(), PATIENCE)
    finally:
        server.stop()

    for job in jobs:
        job.refresh_from_db()
    print(f"       Invitations' jobs that ran more than once: {sum(job.attempts > 1 for job in jobs)}")
    arrived = Counter(inbox.recipients())
    lost = sum(member.email not in arrived for member in members)
    trial.report(f"Workers killed {KILLS} times while sending: {lost} of {MAILS} messages lost", not lost)
    repeats = arrived - Counter(set(arrived))
    trial.report(
        f"{repeats.total()} arrived twice (expected: the unconfirmed one, and perhaps one at the last kill)",
        inbox.never_confirmed in repeats and inbox.never_taken not in repeats and repeats.total() <= 2,
    )
    ids = len({(message["To"], message["Message-ID"]) for message in inbox.messages})
    trial.report(f"{len(inbox.messages)} arrivals have {ids} Message-IDs", ids == MAILS)
