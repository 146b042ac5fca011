from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from desk.area_chairs import jobs
from desk.area_chairs.workloads import workloads
from inference.models.attention import RevisionRequest
from jobs.models import Job
from peerlens.api.tokens import create_token
from tests.support.factories import make_member, relate, run_jobs
from venues.models import Relation, Role
from venues.signin import account_for


@pytest.fixture
def area(desk):
    """An area chair with three papers, of which they have a conflict with one and the chair with another."""
    desk.area_chair, desk.idle = (make_member(desk.venue, Role.AREA_CHAIR) for _ in range(2))
    titles = "Theirs", "Barred", "Unseen", "Quiet", "Nobody's"
    desk.theirs, barred, unseen, quiet, nobodys = (desk.paper(5, 5, 5, 5, title=title) for title in titles)
    for reviews in (desk.theirs, barred, unseen):
        relate(desk.area_chair, reviews[0].paper, Relation.Kind.AREA_CHAIR)
    relate(desk.idle, quiet[0].paper, Relation.Kind.AREA_CHAIR)
    relate(desk.area_chair, barred[0].paper)
    relate(desk.chair, unseen[0].paper)
    for reviews in (desk.theirs, barred, unseen, nobodys):
        desk.plant(reviews[0], "tone", quote="A quoted insult", reason="A reason")
    desk.plant(desk.theirs[0], "escalate")
    return desk


def send(desk, **sent):
    desk.client.post(desk.url("area_chairs:digests"), {"send": ""} | sent)
    run_jobs()


def test_the_table_counts_what_each_area_chair_can_act_on(area):
    for review in area.theirs[1:3]:
        area.on_review(review, "revise", message="Please say more.")
    RevisionRequest.objects.filter(review=area.theirs[1]).update(due=timezone.localdate() - timedelta(days=1))
    area.plant(area.theirs[3], "thin", state="dismissed")
    found = workloads(area.viewer)
    counts = [(row.papers, row.open, row.overdue, row.waiting, row.handled) for row in found.rows]
    assert counts == [(1, 1, 1, 1, 1), (1, 0, 0, 0, 0)]
    assert found.unassigned == 2
    assert area.area_chair.email in area.client.get(area.url("area_chairs:table")).text


def test_a_digest_is_as_previewed_and_goes_only_with_news(area, mailoutbox):
    area.client.post(area.url("area_chairs:digests"), {"introduction": "By Friday, please."})
    preview = area.client.get(area.url("area_chairs:digest", area.area_chair.pk)).context["digest"].body
    for _ in range(2):
        send(area, introduction="By Friday, please.")
    [mail] = mailoutbox
    assert mail.to == [area.area_chair.email]
    assert mail.body.startswith(preview.partition("[a link")[0])
    assert all(
        part in mail.body for part in ("By Friday", "Theirs", "Review 1 may be harshly worded.", "/sign-in/")
    )
    assert not [part for part in ("Barred", "Unseen", "Nobody", "quoted", "misconduct") if part in mail.body]
    assert area.client.post(area.url("area_chairs:digest", area.area_chair.pk)).status_code == 400

    area.plant(area.theirs[1], "thin")
    send(area)
    assert "New: Review 2 says little." in mailoutbox[1].body and "New: Review 1" not in mailoutbox[1].body


def test_daily_digests_go_once_a_day_with_all_that_the_area_chair_may_see(
    area, mailoutbox, monkeypatch, let_pass
):
    monkeypatch.setattr(jobs, "DAILY_HOUR", 0)
    jobs.start_daily_digests()
    area.client.post(area.url("area_chairs:digests"), {"daily": "on"})
    for days in (0, 0, 1):
        let_pass(days=days)
        jobs.start_daily_digests()
        run_jobs()
    assert Job.objects.filter(kind=jobs.KIND, state="done").count() == 2
    [mail] = mailoutbox
    assert "Unseen" in mail.body and "Barred" not in mail.body


def test_the_api_does_the_same(area, mailoutbox):
    client = Client(
        headers={"Authorization": f"Bearer {create_token(account_for(area.chair.email), 'test')}"}
    )

    def call(method, path, **body):
        reply = getattr(client, method)(f"/api/v1/venues/conf/{path}", body, content_type="application/json")
        assert reply.status_code < 300, reply.text
        return reply.json() if reply.content else None

    review = area.theirs[1]
    raised = call("post", f"reviews/{review.pk}/flags/", reason="It is signed.")
    call("put", f"reviews/{review.pk}/excellent/")
    assert call("get", f"reviews/{review.pk}/")["excellent"]
    note = call("post", f"papers/{review.paper_id}/notes/", text="A note.", review_id=review.external_id)
    assert call("get", f"papers/{review.paper_id}/notes/")["results"] == [note]
    [row] = call("get", "work-list/", q="Theirs")["results"]
    assert [item["kinds"] for item in row["items"]] == [["escalate", "tone"], ["raised"]]
    assert call("post", "work-list/", action="dismiss", flags=[raised["id"]])["message"].startswith(
        "Dismissed"
    )
    assert call("get", "area-chairs/")["results"][0].items() >= {"open": 1, "handled": 1}.items()
    assert call("post", f"area-chairs/{area.area_chair.pk}/digest/")["news"] == 1
    run_jobs()
    assert len(mailoutbox) == 1
