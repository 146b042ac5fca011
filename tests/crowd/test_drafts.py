from decimal import Decimal

import pytest
from django.urls import reverse

from crowd import batches
from crowd.models import Batch
from grading.grades import exclude_grade
from grading.models import Grade
from jobs.errors import UserError
from tests.crowd.support import draft, launch, operator, publish, settled, visit_link
from tests.support.factories import client_of, make_member, make_paper, make_review, make_venue
from venues.models import Role

pytestmark = pytest.mark.django_db


@pytest.fixture
def reviews():
    paper = make_paper(make_venue())
    return [make_review(paper) for _ in range(3)]


def page_of(batch, route):
    return reverse(f"crowd:{route}", args=[batch.venue.slug, batch.pk])


def edit(client, batch, **changes):
    form = client.get(page_of(batch, "edit")).context["form"]
    shown = {field.name: field.value() for field in form if field.value() is not None}
    return client.post(page_of(batch, "edit"), shown | {"unit": "top"} | changes, follow=True).text


@pytest.mark.parametrize(
    ("first", "second"), [("link", "prolific"), ("mturk", "mturk"), ("prolific", "link")]
)
def test_a_draft_that_overlaps_an_open_batch_is_refused_and_stays_a_draft(market, reviews, first, second):
    venue = reviews[0].venue
    opened, other = draft(first, reviews[:2], venue), draft(second, reviews[1:], venue)
    batches.pause(operator(opened), publish(opened))
    with pytest.raises(UserError, match=rf"\({reviews[1].external_id}\) are already out .* “Batch 1”"):
        publish(other)
    assert Batch.objects.get(pk=other.pk).state == other.state == "draft"

    assert "were left out" in edit(client_of(make_member(venue, Role.CHAIR)), other)
    assert publish(Batch.objects.get(pk=other.pk)).items.get().review == reviews[2]


def test_nor_is_a_review_paid_for_again_by_an_old_draft_or_a_reopened_batch(reviews):
    terms = {"venue": reviews[0].venue, "graders_per_review": 1}
    old_draft, done = draft("link", reviews[:1], **terms), launch("link", reviews[:1], **terms)
    visit_link(done, participant="s1").grade()
    assert settled(done).state == "done"
    with pytest.raises(UserError, match="have got their grades since it was drafted"):
        publish(old_draft)

    exclude_grade(Grade.objects.get(), "Left out by a chair")
    publish(old_draft)
    with pytest.raises(UserError, match=r"cannot be opened again.*Batch 1"):
        batches.resume(operator(done), done)


def test_a_budget_below_the_cost_shows_on_the_draft_which_can_be_edited(reviews):
    venue = reviews[0].venue
    gold = {reviews[0].external_id: 3.5}
    batch = draft("link", reviews, venue, reward=Decimal(2), budget=Decimal(5), gold=gold, name="Class")
    chair = client_of(make_member(venue, Role.CHAIR))
    assert "more than its budget of $5.00" in chair.get(page_of(batch, "batch")).text
    assert "cannot be" not in edit(chair, batch, days_open=0) and Batch.objects.get().days_open == 7
    assert "more than its budget" not in edit(chair, batch, budget=40, graders_per_review=2)

    with pytest.raises(UserError, match="has just been edited"):
        publish(batch)
    edited = Batch.objects.get()
    assert (edited.pk, edited.name, edited.reward, edited.budget) == (batch.pk, "Class", 2, 40)
    assert list(edited.items.order_by("position").values_list("wanted", "gold")) == [
        (0, 3.5),
        (2, None),
        (2, None),
    ]
    assert "can no longer be edited" in chair.get(page_of(publish(edited), "edit"), follow=True).text
