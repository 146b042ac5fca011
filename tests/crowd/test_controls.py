"""Pages, the API and the command allow and refuse the same things."""

import io
from decimal import Decimal

import pytest
from django.core.management import call_command
from django.urls import reverse

from crowd.channels import channel_of
from crowd.models import Batch
from grading.models import Grade
from jobs.errors import UserError
from jobs.models import Job
from tests.crowd.support import draft, launch, visit_link
from tests.peerlens.api.caller import Caller
from tests.support.factories import client_of, make_member, make_paper, make_review, make_venue, run_jobs
from tests.support.peers import make_committee
from venues.models import Role

pytestmark = pytest.mark.django_db

ARGUMENTS = {"extend": {"days": 3}, "budget": {"budget": "50.00"}}


def by_page(batch, action):
    route = "crowd:control" if channel_of(batch).outside else "peers:control"
    page = client_of(make_member(batch.venue, Role.CHAIR)).post(
        reverse(route, args=[batch.venue.slug, batch.pk]),
        {"action": action, **ARGUMENTS.get(action, {})},
        follow=True,
    )
    return not any(message.level_tag == "error" for message in page.context["messages"])


def by_api(batch, action):
    chair = Caller(make_member(batch.venue, Role.CHAIR))
    body = {"action": action, **ARGUMENTS.get(action, {})}
    reply = chair.client.post(chair.url(f"batches/{batch.pk}/control/"), body, "application/json")
    assert reply.status_code in (202, 409)
    return reply.status_code == 202


def by_command(batch, action):
    arguments = {"extend": ["--days", "3"], "budget": ["50.00"]}.get(action, [])
    try:
        call_command("batch", action, str(batch.pk), *arguments, stdout=io.StringIO(), stderr=io.StringIO())
    except UserError:
        return False
    return True


def make_batch(kind):
    if kind == "committee":
        return make_committee(size=3).launch()
    batch = draft("link") if kind == "draft" else launch("link")
    changes = {"stopped": {"state": "stopped"}, "restored": {"restored": True}}
    Batch.objects.filter(pk=batch.pk).update(**changes.get(kind, {}))
    return batch


@pytest.mark.parametrize("act", [by_page, by_api, by_command])
@pytest.mark.parametrize(
    ("kind", "action", "allowed", "state"),
    [
        ("committee", "pause", True, "paused"),
        ("committee", "stop", True, "stopped"),
        ("committee", "extend", True, "running"),
        ("committee", "budget", False, "running"),
        ("committee", "rehearse", False, "running"),
        ("link", "rehearse", False, "running"),
        ("draft", "sync", False, "draft"),
        ("draft", "budget", True, "draft"),
        ("stopped", "stop", True, "stopped"),
        ("stopped", "resume", False, "stopped"),
        ("restored", "sync", False, "running"),
    ],
)
def test_an_action_has_one_outcome_however_it_is_asked_for(market, act, kind, action, allowed, state):
    batch = make_batch(kind)
    assert act(batch, action) == allowed
    run_jobs()
    batch.refresh_from_db()
    assert batch.state == state and not Job.objects.filter(state=Job.State.FAILED).exists()
    assert (batch.budget == Decimal(50)) == (action == "budget" and allowed)


def test_a_paused_committee_batch_says_so_and_is_resumed_from_its_page():
    committee = make_committee(size=3)
    batch = committee.launch()
    assert by_page(batch, "pause")
    assert "until you resume it" in client_of(committee.chair).get(committee.url("batch", batch.pk)).text
    assert by_page(batch, "resume") and Batch.objects.get().state == "running"


@pytest.mark.parametrize("flags", [[], ["--practice"]])
def test_the_command_says_when_money_is_real(market, monkeypatch, flags):
    monkeypatch.setenv("PROLIFIC_TOKEN", "practice")  # the fixture's "real" Prolific is the practice server
    paper = make_paper(make_venue())
    for _ in range(3):
        make_review(paper)
    out, err = io.StringIO(), io.StringIO()
    terms = ["--all", "--channel", "prolific", "--contact", "chair@example.org"]
    call_command("batch", "create", paper.venue.slug, *terms, *flags, stdout=out, stderr=err)
    real = not flags
    assert channel_of(Batch.objects.get()).is_practice != real
    assert ("Real money:" in out.getvalue()) == ("spends real money" in err.getvalue()) == real


def test_the_api_drafts_for_practice_even_with_a_token(market, monkeypatch):
    monkeypatch.setenv("PROLIFIC_TOKEN", "practice")
    chair = Caller(make_member(make_review(make_paper(make_venue())).venue, Role.CHAIR))
    assert chair.post("batches/", channel="prolific")["practice"]


def test_a_grade_is_left_out_and_restored_as_on_the_reviews_page():
    batch = launch("link", 1)
    visit_link(batch, participant="ann").grade_all()
    task, client = batch.tasks.get(), client_of(make_member(batch.venue, Role.CHAIR))
    for button, verb in [("exclude", "Excluded"), ("restore", "Restored")]:
        client.post(f"{batch.get_absolute_url()}work/{task.assignment_id}/", {button: task.pk})
        assert bool(Grade.objects.get().excluded_reason) == (button == "exclude")
        assert batch.venue.audit_entries.latest("pk").detail.startswith(f"{verb} a grade of review")
