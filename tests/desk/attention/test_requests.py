from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from inference.flags.revision_requests import open_requests_for
from inference.models.attention import RevisionRequest
from jobs.runner import start_job
from tests.support.factories import client_of, make_member, make_venue, run_jobs, store_text
from venues.models import Review
from venues.outbox.sending import send_due_mail
from venues.services import mark_changed


@pytest.fixture
def review(desk):
    review, *_ = desk.paper(5, 5, 5, title="Sparse Maps")
    desk.plant(review, "thin")
    return review


def ask(desk, review, **sent):
    return desk.on_review(review, "revise", **{"message": "Please say more."} | sent)


def change(review, **fields):
    Review.objects.filter(pk=review.pk).update(**fields)
    mark_changed(review.venue)


def test_a_request_starts_from_wording_and_is_mailed_again_as_a_reminder(desk, review, mailoutbox, let_pass):
    assert "what led to your score" in desk.client.get(desk.url("attention:drawer", review.pk)).text
    due = timezone.localdate() + timedelta(days=1)
    for _ in range(2):
        ask(desk, review, due=due.isoformat())
        send_due_mail()
    first, second = mailoutbox
    assert "Sparse Maps" in first.body and f"{due.day} {due:%B %Y}" in first.body
    assert first.message()["Reply-To"] == desk.chair.email
    assert "/sign-in/" not in first.body
    assert "a reminder" in second.subject and "reminder" not in first.subject
    assert RevisionRequest.objects.count() == 1
    assert desk.listed() == [] and desk.listed(state="requested") == [review.paper]

    let_pass(days=2)
    [entry] = desk.entries()
    assert entry.state == "overdue"
    desk.act("remind", entry)
    send_due_mail()
    assert len(mailoutbox) == 3
    assert desk.listed(state="requested") == [review.paper]


@pytest.mark.parametrize("due", ["2001-01-01", "soon"])
def test_a_due_date_must_be_a_day_that_has_not_passed(desk, review, due):
    reply = desk.client.post(desk.url("attention:review", review.pk), {"message": "My words", "due": due})
    assert "due date" in reply.context["message_error"] and "My words" in reply.text
    assert not RevisionRequest.objects.exists()


def test_the_reviewer_is_told_wherever_they_land(desk, review):
    ask(desk, review)
    make_member(make_venue(), email=review.reviewer.email)
    reviewer = client_of(review.reviewer)
    assert "Please revise a review" in reviewer.get(reverse("desk:venues")).text
    assert "Please say more." in reviewer.get(desk.url("desk:home"), follow=True).text
    assert "ask you to revise" in reviewer.get(desk.url("peers:feedback")).text
    review.reviewer.role = "area_chair"
    review.reviewer.save()
    assert "ask you to revise" in reviewer.get(desk.url("desk:home"), follow=True).text


def test_an_edit_comes_back_to_be_checked_with_its_difference_and_findings(desk, review):
    ask(desk, review)
    assert "Nothing was changed" in desk.act("accept", *desk.entries(state="requested")).text
    change(review, text=store_text(desk.venue, f"{review.text.body}The authors are lazy."))
    [entry], page = desk.entries(), desk.report().text
    assert entry.state == "revised" and [problem.lead.kind for problem in entry.problems] == ["tone"]
    assert "Revised, please check" in page and "<ins>The authors are lazy.</ins>" in page
    assert not open_requests_for(review.reviewer)

    desk.act("accept", entry)
    [entry] = desk.entries()
    assert entry.state == "open"
    desk.act("dismiss", entry)
    assert [entry.state for entry in desk.entries(state="handled")] == ["repaired"]


def test_a_new_score_answers_a_request_but_a_renumbered_scale_does_not(desk, review):
    ask(desk, review)
    desk.venue.levels = [[value + 1, label] for value, label in desk.venue.levels]
    desk.venue.save()
    change(review, score=6)
    assert [entry.state for entry in desk.entries(state="requested")] == ["requested"]
    change(review, score=5)
    assert "The score went from <b>5</b> to <b>4</b>" in desk.report().text


def test_withdrawing_stops_the_mail_and_gives_the_finding_back(desk, review, mailoutbox):
    desk.act("confirm", *desk.entries())
    ask(desk, review)
    desk.act("withdraw", *desk.entries(state="requested"))
    assert review.flags.get().state == "confirmed"
    send_due_mail()
    assert not mailoutbox and not open_requests_for(review.reviewer)


def test_many_are_asked_at_once_in_the_words_for_their_kind(desk, mailoutbox):
    reviews = desk.paper(5, 5, 5, 5)
    for review, kind in zip(reviews, ("thin", "short", "broken", "escalate"), strict=True):
        desk.plant(review, kind)
    address = desk.url("attention:ask-many")
    shown = desk.client.post(address, {"chosen": [entry.choice for entry in desk.entries()]}).context
    assert [group for _, group, _ in shown["groups"]] == [reviews[:2], reviews[2:3]]
    assert shown["left_out"] == 1 and not RevisionRequest.objects.exists()

    desk.client.post(
        address, {"message": ["First", "Second"], "reviews": [each[2] for each in shown["groups"]]}
    )
    assert list(RevisionRequest.objects.order_by("review").values_list("message", flat=True)) == [
        "First",
        "First",
        "Second",
    ]
    send_due_mail()
    assert sorted(mail.to[0] for mail in mailoutbox) == sorted(each.reviewer.email for each in reviews[:3])


def test_a_mail_job_that_the_first_release_queued_still_sends(desk, review, mailoutbox):
    old = RevisionRequest.objects.create(review=review, text=review.text, message="From before.")
    start_job("revision-mail", "Mail a request to revise", {"request": old.pk}, venue_id=desk.venue.pk)
    run_jobs()
    assert "From before." in mailoutbox[0].body
