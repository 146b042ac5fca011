"""A reviewer's own page. The planted sentences are model-written."""

import csv
import io

import pytest
from django.urls import reverse

from crowd.peers import feedback, queue
from desk.attention.actions import dismiss
from desk.attention.revisions import close_request, request_revision
from desk.own_reviews import advice
from desk.own_reviews.jobs import start_advice_mail
from inference.flags.refreshing import refresh_flags
from inference.models.ranking import ReviewerEstimate
from inference.models.runs import Run
from inference.reading.services import read_venue
from tests.inference.reader.reviews import SOUND
from tests.peerlens.api.caller import Caller
from tests.support.factories import (
    make_grade,
    make_member,
    make_paper,
    make_review,
    relate,
    run_jobs,
    viewer_of,
)
from tests.support.peers import client_at, links_in
from tests.support.records import flag, stored_run, visit
from venues.models import Mail, Relation, Role

INSULT = "The authors are clearly incompetent and should be ashamed of this garbage."
ALLEGATION = "This paper is plagiarised: whole paragraphs are copied verbatim from a published article."


@pytest.fixture
def rude(committee):
    writer = make_member(committee.venue)
    review = make_review(make_paper(committee.venue), 4, f"{SOUND} {INSULT} {ALLEGATION}", reviewer=writer)
    read_venue(committee.venue, encoder=False)
    refresh_flags(committee.venue)
    assert {"tone", "escalate"} <= set(review.flags.values_list("kind", flat=True))
    return review


def test_advice_is_off_until_a_chair_turns_it_on_and_rests_on_the_review_alone(committee, rude):
    for kind in ("off_topic", "duplicate", "weak", "thin"):  # the reader does not find it thin by itself
        flag(rude, kind, reason="Rests on others")
    assert "may read as rude" not in visit(rude.reviewer, "own_reviews:page").text

    visit(committee.chair, "desk:reviewer-settings", post={"shows_advice": "on"})
    page = visit(rude.reviewer, "own_reviews:page").text
    assert "This may read as rude" in page and "Rests on others" not in page
    [review] = Caller(rude.reviewer).rows("own-reviews/")
    assert [(each["remark"]["kind"], each["remark"]["quote"]) for each in review["advice"]] == [
        ("tone", INSULT)
    ]
    assert INSULT not in visit(committee.reviewers[0], "own_reviews:page").text


def test_one_mail_goes_for_a_review_of_an_undecided_paper(committee, rude, mailoutbox):
    committee.venue.papers.exclude(pk=rude.paper_id).update(decision="Accept")
    start_advice_mail()
    run_jobs()
    assert not mailoutbox

    advice.set_shown(viewer_of(committee.chair), True)
    queue.opt_out(rude.reviewer)
    assert advice.mail_advice(committee.venue) == 0
    queue.opt_in(rude.reviewer)
    start_advice_mail()
    run_jobs()
    assert advice.mail_advice(committee.venue) == 0
    [message] = mailoutbox
    assert message.to == [rude.reviewer.email] and "may read as rude" in message.body
    assert "plagiar" not in message.body and Mail.objects.get().paper == rude.paper
    assert INSULT in client_at(links_in(message.body)[0]).get(f"/v/{committee.venue.slug}/", follow=True).text


def test_this_is_wrong_shows_beside_the_finding(committee, rude):
    chair = viewer_of(committee.chair)
    advice.set_shown(chair, True)
    tone, allegation = (rude.flags.get(kind=kind) for kind in ("tone", "escalate"))
    refused = visit(
        rude.reviewer, "own_reviews:answer", rude.pk, post={"remark": allegation.pk, "text": "Mine"}
    )
    assert "no longer stands" in refused.text and "Mine" in refused.text
    assert (
        visit(committee.reviewers[0], "own_reviews:answer", rude.pk, post={"remark": tone.pk}).status_code
        == 404
    )

    visit(
        rude.reviewer, "own_reviews:answer", rude.pk, post={"remark": tone.pk, "text": "It is a <quotation>"}
    )
    for page in (
        visit(committee.chair, "attention:report"),
        visit(committee.chair, "attention:review", rude.pk),
    ):
        assert "says that this is wrong" in page.text and "It is a &lt;quotation&gt;" in page.text
    assert Caller(committee.chair).get(f"reviews/{rude.pk}/answers/")["disputes"][0]["flag"] == tone.pk
    dismiss(chair, tone)
    assert "the chairs have dismissed the remark" in visit(rude.reviewer, "own_reviews:page").text


def test_a_reply_reaches_whoever_asked_while_they_may_see_the_paper(committee, mailoutbox):
    review, area_chair = committee.papers[1].reviews.first(), make_member(committee.venue, Role.AREA_CHAIR)
    relate(area_chair, review.paper, Relation.Kind.AREA_CHAIR)
    writer, path = Caller(review.reviewer), f"own-reviews/{review.pk}/replies/"
    writer.call("post", path, {"text": "Unasked"}, status=409)
    request_revision(viewer_of(area_chair), review, "Please say more.")
    for _ in range(2):
        page = visit(review.reviewer, "own_reviews:answer", review.pk, post={"text": "By Friday."}).text
    assert "Please say more." in page and page.count("By Friday.") == 1
    assert "By Friday." in visit(area_chair, "attention:review", review.pk).text

    relate(area_chair, review.paper)
    writer.post(path, text="Or Monday.")
    run_jobs()
    [told] = [message for message in mailoutbox if message.to == [area_chair.email]]
    assert "By Friday." in told.body and review.reviewer.name not in told.body
    close_request(viewer_of(committee.chair), review, "withdrawn")
    writer.call("post", path, {"text": "Too late"}, status=409)


@pytest.mark.parametrize(
    ("low", "high", "words"),
    [(0.2, 1.4, "about 0.8 points higher"), (-1.4, -0.2, "You are stricter"), (-0.2, 1.4, "much as other")],
)
def test_leniency_is_told_once_decisions_are_made(committee, low, high, words):
    writer, run = committee.reviewers[0], stored_run(committee.venue, Run.Kind.RANKING, converged=True)
    figures = {"leniency": (low + high) / 2, "leniency_low": low, "leniency_high": high}
    ReviewerEstimate.objects.create(
        run=run, member=writer, precision=1, precision_low=1, precision_high=1, **figures
    )
    committee.venue.papers.filter(reviews__reviewer=writer).update(decision="Accept")
    assert "How you score" not in visit(writer, "own_reviews:page").text
    committee.venue.papers.update(decision="Accept")
    assert words in visit(writer, "own_reviews:page").text
    assert words in Caller(writer).get("own-leniency/")["leniency"]["words"]


def test_a_reviewer_without_an_address_reaches_feedback_that_holds_no_chairs_conflict(committee):
    writer = committee.reviewers[2]
    writer.email = ""
    writer.save()
    hidden, shown, _ = writer.reviews.order_by("pk")
    relate(committee.chair, hidden.paper)
    for _ in range(3):
        make_grade(hidden, 1)
        make_grade(shown, 4)
    feedback.release_feedback(viewer_of(committee.chair))

    links = visit(committee.chair, "own_reviews:links", post={}).getvalue().decode("utf-8-sig")
    [row] = csv.DictReader(io.StringIO(links))
    page = client_at(row["link"]).get(reverse("own_reviews:page", args=[committee.venue.slug])).text
    assert row["reviewer_id"] == writer.external_id and "You: 4." in page
    assert f'review-{shown.pk}"' in page and f'review-{hidden.pk}"' not in page
