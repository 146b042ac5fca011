import re

import pytest
from django.db import transaction
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from tests.support.factories import (
    client_of,
    make_member,
    make_paper,
    make_venue,
    relate,
    run_jobs,
    run_jobs_interrupted,
)
from tests.support.smtp import HANG, send_after
from venues.models import Mail, MailAttachment, Member, Role
from venues.outbox import Attachment, SignIn, queue_mail
from venues.outbox.sending import forget_old_mail, send_due_mail
from venues.sign_in_mail import invite, request_link


@pytest.fixture
def chair(db):
    return make_member(make_venue(), Role.CHAIR)


def queue(member, **extra):
    return queue_mail(member, "Secret subject", "venues/link_mail.txt", {}, purpose="A test", **extra)


def page_url(member):
    return reverse("desk:mail", args=[member.venue.slug])


def link_in(message):
    return re.search(r"http\S+", message.get_content())[0]


def test_reply_to_and_attachments_arrive_and_are_then_erased(chair, smtp):
    smtp.start()
    queue(
        chair, reply_to="pc@example.org", attachments=[Attachment("é.pdf", b"%PDF\0\xff", "application/pdf")]
    )
    assert send_due_mail() == 1 and send_due_mail() == 0
    [message] = smtp.handler.messages
    [file] = message.iter_attachments()
    assert (message["Reply-To"], file.get_filename()) == ("pc@example.org", "é.pdf")
    assert file.get_content() == b"%PDF\0\xff"
    assert list(Mail.objects.values_list("state", "subject", "body")) == [("sent", "", "")]
    assert not MailAttachment.objects.exists()
    send_after(days=8)
    forget_old_mail()
    assert not Mail.objects.exists()


@pytest.mark.parametrize(
    ("ask", "at"),
    [
        (invite, "queue_mail"),
        (lambda member: request_link(member.email), "queue_to_address"),
        (invite, "SignIn"),
    ],
)
def test_a_link_is_sent_once_though_its_worker_died(chair, mailoutbox, ask, at):
    ask(chair)
    run_jobs()
    ask(chair)
    run_jobs_interrupted(f"venues.sign_in_mail.{at}")
    assert len(mailoutbox) == 2


@pytest.mark.parametrize("reply", ["421 Closing", "451 Try again later", HANG])
def test_invitations_and_sign_in_links_outlast_a_passing_fault(chair, smtp, settings, reply):
    settings.EMAIL_TIMEOUT = 0.3
    member = make_member(chair.venue)
    smtp.handler.at_recipient[member.email] = reply
    smtp.start()
    invite(member)
    request_link(member.email)
    run_jobs()
    client = client_of(chair)
    assert "2 messages have not gone out" in client.get(reverse("desk:people", args=[chair.venue.slug])).text
    page = client.get(page_url(chair)).text
    assert all(words in page for words in (member.email, "Invitation", "Sign-in link", "Tried 1 time;"))

    settings.EMAIL_TIMEOUT = 30
    smtp.handler.at_recipient.clear()
    assert send_due_mail() == 0 and send_after(seconds=59) == 2
    assert smtp.handler.messages[0]["Subject"] == "Your Peerlens sign-in link"
    assert [Client().post(link_in(message)).status_code for message in smtp.handler.messages] == [302, 302]


def test_waits_double_and_a_message_fails_only_after_days(chair, smtp):
    mail, waits = queue(chair), []
    for _ in range(8):
        send_after(minutes=15)
        mail.refresh_from_db()
        waits.append(round((mail.next_attempt_at - timezone.now()).total_seconds(), -1))
    assert waits == [20, 40, 80, 160, 320, 640, 900, 900] and mail.state == "waiting"
    send_after(days=4)
    assert Mail.objects.get().state == "failed"


def test_a_refused_message_waits_for_the_chair_and_then_goes_to_the_corrected_address(chair, smtp):
    member, client = make_member(chair.venue), client_of(chair)
    smtp.handler.at_data[member.email] = "554 <b>Refused</b>"
    smtp.start()
    mail = queue(member, sign_in=SignIn())
    assert send_due_mail() == send_after(days=1) == 0
    page = client.get(page_url(chair)).text
    assert "554 &lt;b&gt;Refused" in page and "Secret subject" not in page
    # The server's answer, which chairs read, could have quoted the link.
    assert Client().post(link_in(smtp.handler.refused[0])).status_code == 410

    Member.objects.filter(pk=member.pk).update(email="right@example.org")
    client.post(page_url(chair), {"retry": mail.pk})
    send_due_mail()
    assert smtp.handler.recipients() == ["right@example.org"]


def test_what_is_never_sent(chair, mailoutbox):
    gone, garbled = make_member(chair.venue), make_member(chair.venue, email="a@b@\nc")
    with pytest.raises(ZeroDivisionError), transaction.atomic():
        queue(chair)
        raise ZeroDivisionError
    queue(gone)
    Member.objects.filter(pk=gone.pk).update(role=Role.NONE)
    bad = queue(garbled)
    queue(chair, topic="digest", reply_to="old@example.org")
    queue(chair, topic="digest", reply_to="new@example.org")
    send_due_mail()
    assert [message.reply_to for message in mailoutbox] == [["new@example.org"]]
    assert Mail.objects.get(state="failed") == bad
    client_of(chair).post(page_url(chair), {"dismiss": bad.pk})
    assert not Mail.objects.filter(state="failed").exists()


def test_a_chair_sees_no_mail_about_a_conflict_or_of_another_venue(chair):
    paper, writer, other = make_paper(chair.venue), make_member(chair.venue), make_member(chair.venue)
    stranger = make_member(make_venue())
    relate(chair, paper)
    hidden = [queue(writer, paper=paper), queue(stranger)]
    queue(other)
    Mail.objects.update(state="failed")
    client = client_of(chair)
    page = client.get(page_url(chair)).text
    assert other.email in page and writer.email not in page and stranger.email not in page
    client.post(page_url(chair), {"retry": "all"})
    assert set(Mail.objects.filter(state="failed")) == set(hidden)
