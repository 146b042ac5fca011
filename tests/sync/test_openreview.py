import base64
import json

import pytest
from django.utils import timezone

from jobs.errors import UserError
from sync.jobs import start_what_is_due
from sync.models import Connection, KeptReply, Push
from sync.syncing import sync
from sync.systems.openreview import OpenReview as System
from tests.support.factories import make_member, run_jobs
from tests.support.openreview import OpenReview
from tests.support.stand_in import Reply
from venues.links_back import review_link
from venues.models import Relation, Review, Role, Venue


@pytest.fixture
def venue(openreview, peerlens):
    peerlens("connect", "conf", "openreview", openreview.address, "--accept-from", 6, "--no-refresh")
    return Venue.objects.get()


@pytest.fixture
def decide(peerlens, tmp_path):
    def import_decisions(labels):
        rows = "".join(f"{number},{label}\n" for number, label in labels.items())
        (tmp_path / "decisions.csv").write_text(f"paper_id,decision\n{rows}")
        peerlens("import", "conf", tmp_path / "decisions.csv")

    return import_decisions


@pytest.mark.parametrize("layout", ["Unified", "AAAI"])
def test_a_venue_is_followed_whatever_it_calls_its_committee(shared, peerlens, monkeypatch, layout):
    with OpenReview(layout) as site:
        monkeypatch.setenv("OPENREVIEW_TOKEN", site.token)
        site.page_size, site.conflicts = 3, {"forum2": "~Some_One1"}
        writer = site.replies(1)[0]["signatures"][0].rpartition("/")[2]
        site.post(1, "Official_Comment", writer, comment="Thank you.")
        peerlens("connect", "conf", "openreview", site.address, "--accept-from", 6, "--no-refresh")
    venue = Venue.objects.get()
    assert (venue.papers.count(), venue.reviews.count()) == (4, 12) and not site.posts
    kinds = list(Relation.objects.values_list("kind", flat=True))
    assert [kinds.count(kind) for kind in ("author", "area_chair", "conflict")] == [4, 4, 1]
    review = venue.posts.get().by_writer_of
    assert review_link(venue, review) == f"{site.origin}/forum?id=forum1&noteId={site.replies(1)[0]['id']}"


def test_a_fetch_goes_on_where_a_rate_limit_stopped_it(venue, openreview):
    openreview.page_size = 2
    openreview.replies(4)[0]["content"]["rating"]["value"] = 1
    openreview.fail("after=forum2", openreview.limited(1800))
    with pytest.raises(UserError, match="asked for a pause"):
        sync(Connection.objects.get())
    openreview.calls.clear()
    Connection.objects.update(limited_until=None)
    sync(Connection.objects.get())
    assert openreview.calls[0].query["after"] == "forum2" and not KeptReply.objects.exists()
    assert venue.history.get().after == "1"


def test_submissions_without_their_replies_remove_nothing(venue, openreview):
    openreview.fail(
        "/notes", Reply({"notes": [{**openreview.notes[0], "details": {}}, *openreview.notes[1:]]})
    )
    with pytest.raises(UserError, match="lacks the submissions' reviews"):
        sync(Connection.objects.get())
    assert not Review.objects.filter(removed=True).exists()


def test_an_expired_token_is_told_from_a_refusal(venue, openreview):
    make_member(venue, Role.CHAIR)
    openreview.token = "another"
    with pytest.raises(UserError, match="does not accept the token"):
        sync(Connection.objects.get())
    assert venue.mail.count() == 1


def test_decisions_are_posted_once_and_edited_in_place(venue, openreview, peerlens, decide):
    decide({1: "Accept (Oral)", 2: "Reject", 3: "Accept", 4: "Reject"})
    assert "Program Chairs, Area Chairs" in peerlens("push", "conf", "decisions", "--dry-run")
    openreview.fail("POST", "late hang up")
    assert "has no such decision" in peerlens("push", "conf", "decisions")  # there are two ways to accept
    assert openreview.decisions() == {1: ["Accept (Oral)"], 2: ["Reject"], 4: ["Reject"]}
    decide({2: "Accept (Poster)"})
    sync(Connection.objects.get())
    peerlens("push", "conf", "decisions")
    peerlens("push", "conf", "decisions")
    assert openreview.decisions()[2] == ["Accept (Poster)"] and len(openreview.posts) == 4
    with pytest.raises(UserError, match="no ranks"):
        peerlens("push", "conf", "ranking")
    openreview.stage_is_open = False
    with pytest.raises(UserError, match="Decision Stage is open"):
        peerlens("push", "conf", "decisions")


def test_a_push_that_meets_the_rate_limit_is_resumed(venue, openreview, peerlens, decide):
    decide({1: "Reject", 2: "Reject"})
    openreview.on_call = lambda call: (
        len(openreview.posts) == 1 and openreview.fail("", openreview.limited(1800))
    )
    with pytest.raises(UserError, match="A worker goes on"):
        peerlens("push", "conf", "decisions")
    Connection.objects.update(limited_until=None)
    Push.objects.update(resume_at=timezone.now())
    start_what_is_due()
    run_jobs()
    assert openreview.decisions() == {1: ["Reject"], 2: ["Reject"]} and Push.objects.get().state == "done"


def test_a_large_push_becomes_the_stages_file(venue, openreview, peerlens, decide, monkeypatch, tmp_path):
    monkeypatch.setattr(System, "most_writes", 2)
    decide(dict.fromkeys(range(1, 5), "Reject"))
    openreview.post(3, "Decision", "Program_Chairs", decision="Accept (Oral)")
    with pytest.raises(UserError, match="at most 2 at a time, not 3"):
        peerlens("push", "conf", "decisions")
    peerlens("push", "conf", "decisions", "--csv", tmp_path / "stage.csv")
    assert (tmp_path / "stage.csv").read_text().split() == ["1,Reject", "2,Reject", "4,Reject"]
    assert not openreview.posts


def test_a_token_for_a_week_is_printed_and_its_end_is_read(openreview, peerlens, monkeypatch):
    claims = base64.urlsafe_b64encode(json.dumps({"exp": 1_800_000_000}).encode()).decode().rstrip("=")
    openreview.token = f"head.{claims}.signature"
    monkeypatch.setenv("OPENREVIEW_USERNAME", "chair@example.org")
    monkeypatch.setenv("OPENREVIEW_PASSWORD", "right")
    token = peerlens("openreview_token", "--url", openreview.origin).strip()
    assert openreview.posts[0].body["expiresIn"] == 7 * 24 * 3600
    assert System.expiry_of(token).timestamp() == 1_800_000_000 and System.expiry_of("plain") is None
