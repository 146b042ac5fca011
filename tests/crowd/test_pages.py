import logging
from decimal import Decimal

import pytest
from django.core import serializers
from django.db import connection
from django.test.utils import CaptureQueriesContext

from crowd import decisions, syncing
from crowd.jobs import sync_due_batches
from crowd.models import Batch
from crowd.practice import server
from crowd.rehearsal import rehearse
from jobs.errors import UserError
from jobs.models import Job
from tests.crowd.support import draft, launch, operator, publish, settled
from tests.support.factories import (
    client_of,
    make_member,
    make_paper,
    make_review,
    make_venue,
    relate,
    run_jobs,
)
from venues.models import Role

pytestmark = pytest.mark.django_db

TABS = ("", "work/", "queue/", "ledger/", "ledger.csv")


def chair_of(venue):
    return client_of(make_member(venue, Role.CHAIR))


def terms(client, url, **changes):
    form = client.get(url).context["form"]
    given = {
        field.name: field.value()
        for field in form
        if field.value() is not None and field.value() is not False
    }
    return given | {"strategy": "all", "unit": "top"} | changes


@pytest.mark.parametrize(
    ("given", "refusal"),
    [
        ({"cost": "12.96"}, "A chair must first state"),
        ({"statement": "public"}, "Confirm the cost"),
        ({"statement": "public", "cost": "10.80"}, "costs $12.96"),
    ],
)
def test_nothing_is_published_without_the_statement_and_the_right_cost(market, given, refusal):
    batch = draft("mturk")
    page = chair_of(batch.venue).post(f"{batch.get_absolute_url()}publish/", given, follow=True)
    run_jobs()
    assert refusal in page.text and not market.all("hit")


def test_publishing_twice_publishes_once_and_records_who_stated_what(market):
    batch = draft("mturk")
    chair = make_member(batch.venue, Role.CHAIR)
    for _ in range(2):
        client_of(chair).post(f"{batch.get_absolute_url()}publish/", {"statement": "agreed", "cost": "12.96"})
        run_jobs()
    batch.refresh_from_db()
    assert len(market.all("hit")) == 2 and (batch.statement, batch.statement_by) == ("agreed", chair.email)
    assert "writers agreed" in batch.venue.audit_entries.get().detail


def test_a_budget_below_the_cost_is_refused(market):
    with pytest.raises(UserError, match="more than its budget"):
        publish(draft("mturk", budget=Decimal(12)))


@pytest.mark.parametrize(
    ("changes", "refusal"),
    [
        ({"reward": "-1"}, "greater than or equal to 0"),
        ({"reward": "0"}, "give a reward"),
        ({"graders_per_review": "0"}, "greater than or equal to 1"),
        ({"gold": "nowhere=3"}, "not among this venue"),
        ({"gold": "r1"}, "Write a gold review as"),
        ({"countries": "France"}, "two-letter country codes"),
        ({"strategy": "random", "amount": "2.5"}, "a whole number"),
        ({"strategy": "entropy"}, "assess"),
    ],
)
def test_bad_terms_are_explained_and_nothing_typed_is_lost(market, changes, refusal):
    venue = make_review(make_paper(make_venue())).venue
    client, url = chair_of(venue), f"/v/{venue.slug}/batches/new/mturk/"
    page = client.post(url, terms(client, url, name="Second look", **changes))
    assert refusal in page.text and "Second look" in page.text and not Batch.objects.exists()


def test_reviews_that_are_out_for_grading_are_not_chosen_again(market):
    venue = launch("mturk").venue
    client, url = chair_of(venue), f"/v/{venue.slug}/batches/new/link/"
    assert "2 out for grading" in client.post(url, terms(client, url)).text


def test_the_schedule_syncs_by_itself(market):
    batch = launch("mturk")
    market.accept(batch).finish()
    sync_due_batches()
    assert len(market.charges()) == 1


@pytest.mark.parametrize("tie", ["conflict", "own review"])
def test_a_chair_sees_nothing_of_the_work_on_reviews_that_they_are_tied_to(market, tie):
    venue = make_venue()
    chair, paper = make_member(venue, Role.CHAIR), make_paper(venue)
    hidden = make_review(paper, reviewer=chair if tie == "own review" else None)
    if tie == "conflict":
        relate(chair, paper)
    batch = launch("mturk", [hidden, make_review(make_paper(venue))], venue=venue)
    market.accept(batch, "AHIDDEN").finish()
    market.accept(batch, "AHIDDENTOO").hand_in("nothing")
    market.accept(batch, "ASEEN", position=1).finish()
    url, client = settled(batch).get_absolute_url(), client_of(chair)

    pages = "".join(client.get(url + tab).text for tab in TABS)
    assert "ASEEN" in pages and "1 of 3" in pages and "AHIDDEN" not in pages
    assert client.get(f"{url}work/{batch.assignments.get(worker='AHIDDEN').pk}/").status_code == 404
    assert "AHIDDENTOO" in chair_of(venue).get(url + "queue/").text


def test_only_the_venues_chairs_get_in(market):
    batch = launch("mturk")
    other = make_venue()
    for tab in TABS:
        assert (
            client_of(make_member(batch.venue, Role.AREA_CHAIR))
            .get(batch.get_absolute_url() + tab)
            .status_code
            == 403
        )
        assert chair_of(other).get(f"/v/{other.slug}/batches/{batch.pk}/{tab}").status_code == 404


def test_pages_take_as_many_queries_for_a_large_batch_as_for_a_small_one(market):
    def queries(size):
        batch = launch("mturk", size, venue=make_venue(simulated=True), budget=500)
        rehearse(batch, limit=3 * size - 1)
        client = chair_of(batch.venue)
        with CaptureQueriesContext(connection) as captured:
            for tab in (*TABS, "../"):
                assert (
                    client.get(f"{batch.get_absolute_url()}{tab}".replace(f"{batch.pk}/../", "")).status_code
                    == 200
                )
        return len(captured)

    assert queries(2) == queries(6)


def test_workers_words_stay_text(market):
    venue = make_venue()
    batch = launch("mturk", [make_review(make_paper(venue), text="<script>a</script>")], venue=venue)
    worker = market.accept(batch).consent()
    assert "&lt;script&gt;a" in worker.response.text and "<script>a" not in worker.response.text
    worker.finish(feedback="<script>b</script>")
    page = chair_of(venue).get(f"{batch.get_absolute_url()}work/{settled(batch).assignments.get().pk}/")
    assert "&lt;script&gt;b" in page.text and "<script>b" not in page.text


@pytest.mark.parametrize(
    ("channel", "variable"), [("prolific", "PROLIFIC_TOKEN"), ("mturk", "AWS_ACCESS_KEY_ID")]
)
def test_credentials_come_from_the_environment_and_appear_nowhere(
    market, settings, monkeypatch, caplog, channel, variable
):
    secret = "tok3n-of-the-account"
    caplog.set_level(logging.INFO)
    settings.MTURK_ENDPOINT = settings.PRACTICE_URL
    batch = draft(channel, practice=False)
    client = chair_of(batch.venue)
    assert f"Set {variable}" in client.get(batch.get_absolute_url()).text

    monkeypatch.setenv(variable, secret)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", f"{secret}-too")
    monkeypatch.setattr(server, "CREDENTIAL", secret)
    settled(publish(batch))

    def echoing(environ, start):
        start("401 Unauthorized", [("Content-Type", "application/json")])
        return [f'{{"__type": "Denied", "Message": "Bad {secret}", "detail": "Bad {secret}"}}'.encode()]

    market.application = echoing
    client.post(f"{batch.get_absolute_url()}control/", {"action": "sync"})
    run_jobs()
    rows = serializers.serialize(
        "json", [*Batch.objects.all(), *Job.objects.all(), *batch.venue.audit_entries.all()]
    )
    everything = rows + caplog.text + "".join(client.get(batch.get_absolute_url() + tab).text for tab in TABS)
    assert "Bad [hidden]" in everything and secret not in everything


def test_a_restored_batch_is_a_record_only(market):
    batch = launch("mturk")
    worker = market.accept(batch).finish()
    Batch.objects.update(restored=True)
    batch.refresh_from_db()
    assert not syncing.due().exists() and "record only" in worker.reload().text
    with pytest.raises(UserError, match="record only"):
        syncing.sync(batch)
    with pytest.raises(UserError, match="record only"):
        decisions.give_bonus(operator(batch), batch.assignments.get(), Decimal(1), "Thanks")
    assert "record only" in chair_of(batch.venue).get(batch.get_absolute_url()).text


def test_a_chair_is_not_given_a_link_that_leads_to_their_conflicts():
    batch = launch("link", reward=Decimal(1))
    chair, link, url = make_member(batch.venue, Role.CHAIR), batch.links.get(), batch.get_absolute_url()
    assert link.token in client_of(chair).get(url).text
    relate(chair, batch.items.first().review.paper)
    assert link.token not in client_of(chair).get(url).text
    assert client_of(chair).get(f"{url}links/{link.pk}/codes.csv").status_code == 403
