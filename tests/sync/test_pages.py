"""Connecting, approving and pushing as a chair does. The stand-in speaks no TLS, so it is allowed by name."""

import pytest

from jobs.models import Job
from sync.models import Connection, Push
from sync.syncing import sync
from tests.peerlens.api.caller import Caller
from tests.support.factories import client_of, make_member, make_venue, relate, run_jobs, viewer_of
from tests.support.stand_in import Reply
from venues.decisions import record_decisions
from venues.imports.forms import ChoicesForm
from venues.models import Review, Role, Upload
from venues.parsers.choices import Choices

PAGE = "/v/conf/connection/"


@pytest.fixture
def new_chair(db, hotcrp, monkeypatch):
    monkeypatch.setattr("sync.addresses.check_typed", lambda url: url.host == "127.0.0.1" or pytest.fail())
    return make_member(make_venue("conf", levels=[], cut=None), Role.CHAIR)


def result_of(response):
    job = Job.objects.get(pk=response["Location"].split("/")[-2])
    run_jobs()
    job.refresh_from_db()
    assert job.state == "done", job.message
    return job.next_url


def submit_preview(client, url, action, **changes):
    upload = Upload.objects.latest("pk")
    form = ChoicesForm(upload.preview, Choices(**upload.choices))
    values = {field.name: field.value() for field in form if field.value()}
    client.post(url, values | changes | {"action": action})
    run_jobs()


def test_the_first_fetch_goes_through_the_preview(new_chair, hotcrp):
    client = client_of(new_chair)
    typed = {"system": "hotcrp", "address": hotcrp.address, "token": hotcrp.token, "every_minutes": 15}
    preview = result_of(client.post(PAGE, typed | {"action": "connect"}))
    assert "Check before importing" in client.get(preview).text and not Review.objects.exists()
    assert "Nothing has been imported yet" in client.get(PAGE).text
    assert Connection.objects.get().next_sync_at is None
    submit_preview(client, preview, "preview", cut="3")
    submit_preview(client, preview, "import")
    assert Review.objects.count() == 39 and Connection.objects.get().next_sync_at

    hotcrp.review("2A")["OveMer"] = 5
    assert "Changed scores" in client.get(result_of(client.post(PAGE, {"action": "sync"}))).text
    client.post(PAGE, {"action": "schedule", "every_minutes": 0})
    assert Connection.objects.get().next_sync_at is None
    client.post(PAGE, {"action": "disconnect"})
    assert not Connection.objects.exists() and Review.objects.count() == 39


def test_a_held_sync_is_approved_through_the_preview(venue, chair, hotcrp):
    client = client_of(chair)
    hotcrp.download["reviewform"]["Nov"] = {"name": "Novelty", "visibility": "au", "values": ["Low", "High"]}
    hotcrp.review("2A")["OveMer"] = 5
    result_of(client.post(PAGE, {"action": "sync"}))
    assert "Novelty" in client.get(PAGE).text
    submit_preview(client, result_of(client.post(PAGE, {"action": "preview"})), "import")
    assert Review.objects.get(external_id="2A").score == 5
    assert not sync(Connection.objects.get()).held_because and "Waiting for you" not in client.get(PAGE).text


def test_an_error_that_names_a_paper_is_kept_from_a_chair_with_a_conflict(venue, chair, hotcrp):
    hotcrp.review("2A")["reviewer_email"] = "lukasz@demo.test"
    hotcrp.review("2A")["ComAut"] = "x" * 300_000
    client = client_of(chair)
    client.post(PAGE, {"action": "sync"})
    run_jobs()
    assert "paper 2" in client.get(PAGE).text
    relate(chair, venue.papers.get(external_id="2"))
    told = client.get(PAGE).text + Job.objects.get(kind="sync").message
    assert "cannot be imported" in told and "paper 2" not in told
    hotcrp.fail("jsonrqc", Reply(b"", 503), times=4)
    client.post(PAGE, {"action": "sync"})
    run_jobs()
    assert "The last 2 syncs failed.</strong> HotCRP has a fault on its side" in client.get(PAGE).text


def test_nothing_is_written_until_the_preview_is_confirmed(venue, chair, hotcrp):
    client, pks = client_of(chair), dict(venue.papers.values_list("external_id", "pk"))
    record_decisions(viewer_of(chair), {pks["9"]: "Accept", pks["10"]: "Accept", pks["11"]: "Accept"})
    hotcrp.decide(10, "Rejected")
    hotcrp.decide(11, "Rejected")
    page = result_of(client.post(PAGE, {"action": "decisions"}))
    assert "Preview ranks and attention" in client.get(PAGE).text
    text = client.get(page).text
    assert "Who will see it" in text and "Write to HotCRP" in text and not hotcrp.posts
    assert client_of(make_member(venue, Role.CHAIR)).post(page).status_code == 404
    for _ in range(2):
        result_of(client.post(page, {"overwrite": "10"}))
    assert [hotcrp.papers[pid]["decision"] for pid in (9, 10, 11)] == ["Accepted", "Accepted", "Rejected"]
    assert len(hotcrp.posts) == 1 and "2 decisions written and read back" in client.get(page).text


def test_the_api_connects_syncs_and_pushes(new_chair, hotcrp):
    api = Caller(new_chair)
    api.call("get", "connection/", status=404)
    job = api.call(
        "put", "connection/", {"system": "hotcrp", "address": hotcrp.address, "token": hotcrp.token}
    )
    upload = api.finish(job)
    api.finish(api.call("patch", upload, {"accept_from": "3"}))
    api.finish(api.post(f"{upload}apply/"))
    assert api.call("patch", "connection/", {"every_minutes": 30})["state"] == "following"
    hotcrp.comment(2, "We have added the baseline.", response="1", visibility="au")
    changes = api.rows(api.finish(api.post("connection/syncs/")), what="rebuttal")
    assert [(row["paper_id"], row["after"]) for row in changes] == [("2", "We have added the baseline.")]
    paper = new_chair.venue.papers.get(external_id="2")
    assert api.rows(f"papers/{paper.pk}/posts/")[0]["writer"] == "The authors"
    record_decisions(viewer_of(new_chair), {paper.pk: "Accept"})
    push = api.finish(api.post("connection/pushes/", kind="decisions"))
    assert api.get(push)["writes"][0]["state"] == "planned" and not hotcrp.posts
    api.finish(api.post(f"{push}send/"))
    assert api.get(push)["state"] == Push.State.DONE and hotcrp.papers[2]["decision"] == "Accepted"
