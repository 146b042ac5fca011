import csv
import io
from datetime import timedelta

import pytest
from django.db.models import F
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from crowd import batches
from crowd.models import Batch
from crowd.peers import mail, queue
from crowd.peers.progress import progress_of
from jobs.errors import UserError
from tests.support.factories import client_of, run_jobs, viewer_of
from tests.support.peers import client_at, grade_all, held, links_in, make_committee, sync
from tests.support.smtp import send_after
from venues.models import AuditEntry, Mail, Member, Review


def addresses(members):
    return sorted(member.email for member in members)


def test_over_smtp_each_grader_gets_one_invitation_whose_link_opens_their_queue(db, smtp):
    smtp.start()
    committee = make_committee(name="Café <b>\nBcc: other@example.org")
    sync(committee.launch())

    messages = smtp.handler.messages
    assert sorted(message["To"] for message in messages) == addresses(committee.reviewers)
    assert messages[0]["Subject"].strip() == "Café <b> Bcc: other@example.org: 6 reviews to grade"
    assert messages[0].get_content_type() == "text/plain" and "Bcc" not in messages[0]
    link, _ = links_in(messages[0].get_content())
    assert "Start grading" in Client().post(link, follow=True).text


def test_a_server_that_is_down_is_reported_and_everything_goes_when_it_is_back(committee, smtp):
    batch = committee.launch()
    page = client_of(committee.chair).get(committee.url("batch", batch.pk)).text
    assert page.count("Delayed. The mail server did not answer") == 6
    smtp.start()
    send_after(seconds=60)
    assert len(smtp.handler.messages) == 6


def test_one_refused_message_stops_no_other_and_the_page_says_whose_it_was(committee, smtp):
    spam, greylisted, *others = committee.reviewers
    smtp.handler.at_data[spam.email] = "554 Looks like spam"
    smtp.handler.at_recipient[greylisted.email] = "451 Try again later"
    smtp.start()
    batch = committee.launch()
    assert sorted(smtp.handler.recipients()) == addresses(others)
    problems = {p.email: p.mail_problem for p in progress_of(viewer_of(committee.chair), batch).unreached}
    assert problems == {
        spam.email: "Not sent. The mail server answered: 554 Looks like spam",
        greylisted.email: "Delayed. The mail server answered: 451 Try again later",
    }
    smtp.handler.at_recipient.clear()
    send_after(seconds=60)
    assert smtp.handler.recipients()[4:] == [greylisted.email]


def test_waiting_mail_is_held_back_by_a_pause_and_an_opt_out(committee, smtp):
    batch, chair = committee.launch(), viewer_of(committee.chair)
    queue.opt_out(committee.reviewers[0])
    assert Mail.objects.filter(state="waiting").count() == 5
    batches.pause(chair, batch)
    sync(batch)
    smtp.start()
    send_after(seconds=60)
    assert not smtp.handler.messages
    batches.resume(chair, batch)
    sync(batch)
    assert sorted(smtp.handler.recipients()) == addresses(committee.reviewers[1:])


def test_the_mail_page_does_not_show_a_chair_who_grades_only_their_review(committee, smtp):
    batch = committee.launch()
    grader = committee.reviewers[0]
    theirs = held(batch, grader__member=grader)
    Review.objects.filter(pk__in=theirs.values("item__review")).update(delegated_by=committee.chair)
    page = client_of(committee.chair).get(reverse("desk:mail", args=[committee.venue.slug])).text
    assert grader.email not in page and committee.reviewers[3].email in page


def test_a_refused_address_is_listed_and_tried_again_once_corrected(committee, smtp):
    member = committee.reviewers[0]
    smtp.handler.at_recipient[member.email] = "550 No such user"
    smtp.start()
    batch = committee.launch()
    assert len(smtp.handler.messages) == 5
    assert "550 No such user" in client_of(committee.chair).get(committee.url("batch", batch.pk)).text

    Member.objects.filter(pk=member.pk).update(email="corrected@example.org")
    sync(batch)
    assert [message["To"] for message in smtp.handler.messages[5:]] == ["corrected@example.org"]


def test_reminders_go_only_to_the_late_and_not_twice(committee, mailoutbox):
    batch = committee.launch()
    finished, gone, *late = committee.reviewers
    grade_all(finished)
    queue.opt_out(gone)
    mailoutbox.clear()
    mail.request_reminder(batch)
    sync(batch)
    sync(batch)
    assert sorted(message.to[0] for message in mailoutbox) == addresses(late)
    assert "6 reviews left" in mailoutbox[0].subject
    with pytest.raises(UserError, match="less than 12 hours ago"):
        mail.request_reminder(batch)


@pytest.mark.parametrize(("days_gone", "reminded"), [(4, 0), (6, 6), (8, 0)])
def test_the_late_are_reminded_once_as_the_deadline_nears(committee, mailoutbox, days_gone, reminded):
    batch, gone = committee.launch(days_open=7), timedelta(days=days_gone)
    Batch.objects.update(published_at=F("published_at") - gone, closes_at=F("closes_at") - gone)
    batch.invitations.update(mailed_at=timezone.now() - gone)
    mailoutbox.clear()
    sync(batch)
    sync(batch)
    assert len(mailoutbox) == reminded


def test_a_batch_opened_again_after_its_deadline_takes_grades_and_reminds(committee, mailoutbox):
    batch, gone = committee.launch(), timedelta(days=8)
    Batch.objects.update(published_at=F("published_at") - gone, closes_at=F("closes_at") - gone)
    sync(batch)
    client_of(committee.chair).post(committee.url("control", batch.pk), {"action": "reopen"})
    grade_all(committee.reviewers[0])
    mailoutbox.clear()
    run_jobs()
    assert sorted(message.to[0] for message in mailoutbox) == addresses(committee.reviewers[1:])


def test_the_opt_out_link_needs_no_sign_in_but_a_scanner_does_not_trip_it(committee, mailoutbox):
    batch, client = committee.launch(), Client(enforce_csrf_checks=True)
    _, link = links_in(mailoutbox[0].body)
    tasks = held(batch, grader__member__email=mailoutbox[0].to[0])
    assert mailoutbox[0].extra_headers["List-Unsubscribe"] == f"<{link}>"
    assert client.get(link).status_code == 200
    assert client.post(link[:-1] + "x/").status_code == 400
    assert tasks.exists()
    assert "You have opted out" in client.post(link).text
    assert not tasks.exists()


def test_the_mail_merge_file_is_safe_audited_and_reaches_those_without_email(committee):
    member = committee.reviewers[0]
    Member.objects.filter(pk=member.pk).update(email="", name="=HYPERLINK(1)\nsecond line")
    batch, chair = committee.launch(), client_of(committee.chair)
    page = chair.get(committee.url("batch", batch.pk)).text
    assert all(
        words in page for words in ("Mail is not set up", "no public address", "No email", "=HYPERLINK")
    )

    body = chair.post(committee.url("links", batch.pk)).getvalue().decode("utf-8-sig")
    rows = {row["reviewer_id"]: row for row in csv.DictReader(io.StringIO(body))}
    assert len(rows) == 6 and rows[member.external_id]["name"].startswith("'=")
    assert "Start grading" in client_at(rows[member.external_id]["link"]).get(committee.url("queue")).text
    assert AuditEntry.objects.filter(action="exported", actor=committee.chair.email).exists()
