"""What a person did and earned must not show a chair who graded their own review or a conflict's."""

from decimal import Decimal

import pytest

from crowd.channels.link import access_code
from tests.crowd.support import draft, launch, settled, visit_link
from tests.peerlens.api.caller import Caller
from tests.support.factories import client_of, make_member, make_paper, make_review, make_venue, relate
from venues.models import Role

pytestmark = pytest.mark.django_db

PAGES = ("", "work/", "queue/", "ledger/", "ledger.csv", "owed.csv")
LISTS = ("assignments/", "tasks/", "payments/", "cases/", "owed.csv")


@pytest.fixture(params=["conflict", "own review"])
def tied(request):
    """A chair, and two reviews. The first is hidden from that chair."""
    venue = make_venue()
    chair, paper = make_member(venue, Role.CHAIR), make_paper(venue)
    hidden = make_review(paper, reviewer=chair if request.param == "own review" else None)
    if request.param == "conflict":
        relate(chair, paper)
    return chair, [hidden, make_review(make_paper(venue))]


def graded_batch(market, channel, reviews):
    batch = launch(channel, reviews, venue=reviews[0].venue, reward=Decimal(2), reviews_per_person=2)
    if channel == "link":
        visit_link(batch, participant="the-grader", code=access_code(batch.links.get(), 1)).grade_all()
    else:
        market.take_part(batch, 0xABCDEF).finish()
    return settled(batch)


def seen_by(chair, batch):
    client, api = client_of(chair), Caller(chair)
    replies = [client.get(batch.get_absolute_url() + page) for page in PAGES]
    replies += [api.client.get(api.url(f"batches/{batch.pk}/{path}")) for path in LISTS]
    assert all(reply.status_code < 500 for reply in replies)
    return "".join(reply.text for reply in replies)


@pytest.mark.parametrize("channel", ["link", "prolific"])
def test_nobodys_work_or_pay_is_shown_to_a_chair_with_a_review_in_the_batch(market, tied, channel):
    chair, reviews = tied
    batch = graded_batch(market, channel, reviews)
    assignment, url = batch.assignments.get(), batch.get_absolute_url()

    assert assignment.worker in seen_by(make_member(batch.venue, Role.CHAIR), batch)
    assert assignment.worker not in seen_by(chair, batch)
    assert client_of(chair).get(f"{url}work/{assignment.pk}/").status_code == 404
    for tab in ("work/", "ledger/"):
        assert "Another chair" in client_of(chair).get(url + tab).text
    for path in ("assignments/", "tasks/", "payments/"):
        refusal = Caller(chair).call("get", f"batches/{batch.pk}/{path}", status=409)
        assert "Another chair" in refusal["message"]


def test_a_chair_cannot_record_as_paid_a_list_that_they_cannot_see(market, tied):
    chair, reviews = tied
    batch = graded_batch(market, "link", reviews)
    Caller(chair).call("post", f"batches/{batch.pk}/paid/", {"amount": "4.00"}, status=409)
    assert not batch.assignments.get().payments.exists()


def test_a_batch_without_the_hidden_review_is_shown_in_full(market, tied):
    chair, reviews = tied
    assert "the-grader" in seen_by(chair, graded_batch(market, "link", reviews[1:]))


def test_the_draft_says_that_someone_else_will_have_to_pay(tied):
    chair, reviews = tied
    batch = draft("link", reviews, venue=chair.venue)
    assert "Another chair" in client_of(chair).get(batch.get_absolute_url()).text
