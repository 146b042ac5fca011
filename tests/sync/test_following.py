"""Following a HotCRP: what a sync brings, when it waits, and what it does about failures."""

import csv
import io
from datetime import timedelta

import pytest
from django.core import mail
from django.db import connection as database
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from inference.models.runs import Run
from jobs.errors import UserError
from jobs.models import Job
from sync.jobs import start_what_is_due
from sync.models import Connection
from sync.status import Status
from sync.syncing import sync
from tests.support.factories import run_jobs, run_jobs_interrupted, viewer_of
from tests.support.stand_in import FAULTS, Reply
from venues.access import Viewer
from venues.decisions import record_decisions
from venues.links_back import paper_link, review_link
from venues.models import Relation, Review, Venue

DOWNLOAD = "jsonrqc"


def live(venue):
    return dict(venue.reviews.filter(removed=False).values_list("external_id", "score"))


def synced():
    return sync(Connection.objects.get())


def test_connecting_brings_the_whole_conference(venue, hotcrp):
    assert venue.papers.count() == 13 and len(live(venue)) == 39 and "1D" not in live(venue)
    first = venue.papers.get(external_id="1")
    assert (first.decision, first.abstract.text) == ("Accepted", "An invented abstract.\nSecond line.")
    assert venue.papers.get(external_id="13").status == "withdrawn"
    related = set(Relation.objects.values_list("paper__external_id", "member__email", "kind"))
    assert related >= {("3", "cora@demo.test", "conflict"), ("4", "zoe@demo.test", "area_chair")}
    assert venue.members.get(email="cora@demo.test").role == "chair"
    assert "The committee agreed." in first.posts.get(kind="meta_review").body
    assert paper_link(venue, first) == f"{hotcrp.address}/paper/1"
    assert review_link(venue, Review.objects.get(external_id="1B")) == f"{hotcrp.address}/paper/1#r1B"
    assert len(hotcrp.calls) == 4 and not hotcrp.posts and not venue.history.exists()


def test_with_no_change_nothing_is_written_or_rerun(venue, peerlens):
    Job.objects.all().delete()
    with CaptureQueriesContext(database) as queries:
        assert "No paper, review or person changes." in peerlens("sync", "conf")
    writes = [query["sql"] for query in queries if query["sql"].startswith(("INSERT", "UPDATE", "DELETE"))]
    assert not [sql for sql in writes if '"sync_connection"' not in sql]
    assert not Job.objects.exists() and not venue.runs.exists()


def test_a_later_download_is_merged_and_its_changes_are_exported(venue, hotcrp, peerlens):
    before, old_text = live(venue), Review.objects.get(external_id="1B").text.body
    hotcrp.replay("later")
    hotcrp.review("2A")["OveMer"] = 5
    assert "Possibly withdrawn" in peerlens("sync", "conf")
    # 3 is withheld, and 10, 11 and 13 are absent: 13 of the 39 reviews, which must neither go nor hold it up.
    assert live(venue).keys() == before.keys()
    status = Status(Viewer.operator(venue), Connection.objects.get())
    assert [paper.external_id for paper in status.possibly_withdrawn] == ["10", "11"]
    assert status.state == "following"
    rows = list(csv.DictReader(io.StringIO(peerlens("export", "conf", "changes"))))
    assert list(rows[0]) == ["at", "paper_id", "review_id", "what", "before", "after"]
    changes = {(r["review_id"] or r["paper_id"], r["what"]): (r["before"], r["after"]) for r in rows}
    assert changes["7", "decision"] == ("Accepted", "Rejected")
    assert changes["1B", "text"][0] == old_text and changes["1B", "text"][1].endswith("Edited.")
    assert changes["2A", "score"] == (f"{before['2A']:g}", "5") and ("1B", "score") not in changes


@pytest.mark.parametrize(
    "reply",
    [
        Reply(b""),
        Reply({"papers": []}),
        Reply({"ok": False, "message_list": [{"status": 2, "message": "<0>Try later"}]}),
        Reply(b'{"papers": [{"object": "paper", "pid": 1, "status": "submitted", "reviews": []}'),
        Reply(b'{"papers": [' + b'{"object": "paper", "pid": 1, "status": "submitted"},' * 2000 + b"{}"),
        Reply(b"<html>Sign in</html>"),
        "late cut",
    ],
    ids=["empty", "no papers", "refused", "cut short", "long and cut short", "a page", "dropped"],
)
def test_an_empty_or_cut_off_reply_removes_nothing(venue, hotcrp, reply):
    before = live(venue)
    hotcrp.fail(DOWNLOAD, reply, times=10)
    with pytest.raises(UserError):
        synced()
    connection = Connection.objects.get()
    assert live(venue) == before and connection.failures == 1 and "HotCRP" in connection.last_error
    hotcrp.script.clear()
    synced()
    assert Connection.objects.get().failures == 0


def test_a_deleted_comment_goes_but_an_empty_list_removes_none(venue, hotcrp):
    hotcrp.comment(1, "By a reviewer.", author_email="Ming@demo.test")
    hotcrp.comment(1, "For administrators.", visibility="admin")
    hotcrp.comment(1, "Not sent yet.", response="1", draft=True)
    synced()
    comments = venue.posts.exclude(kind="meta_review").order_by("pk")
    assert [(post.writer, post.readers) for post in comments.all()] == [
        ("The writer of review 1B", "reviewers area_chairs"),
        ("A committee member", ""),
    ]
    hotcrp.fail("comments", Reply({"ok": True, "comments": []}))
    assert not synced().preview["stored"]
    del hotcrp.comments[1]
    synced()
    assert comments.count() == 1


def test_a_large_removal_waits_for_a_chair(venue, hotcrp, peerlens):
    for pid in (5, 6):
        hotcrp.papers[pid]["reviews"] = []
    hotcrp.review("1A")["OveMer"] = 5
    with pytest.raises(UserError, match="more than a tenth"):
        peerlens("sync", "conf")
    with pytest.raises(UserError, match="more than a tenth"):
        peerlens("connect", "conf", "hotcrp", hotcrp.address)
    assert len(live(venue)) == 39 and live(venue)["1A"] == 2
    assert Status(Viewer.operator(venue), Connection.objects.get()).state == "waiting"
    peerlens("sync", "conf", "--approve", "--no-refresh")
    assert len(live(venue)) == 32 and not Connection.objects.get().held_because


@pytest.mark.parametrize(
    ("folder", "named"), [("custom-form", "Strengths"), ("field-named-review", "another scale")]
)
def test_a_new_form_waits_for_a_chair(venue, hotcrp, folder, named):
    before = live(venue)
    hotcrp.replay(folder)
    assert named in synced().held_because and live(venue) == before


def test_a_scale_that_is_turned_round_waits_though_every_score_fits_it(venue, hotcrp):
    hotcrp.download["reviewform"]["OveMer"]["values"].reverse()
    assert "another scale: 'Overall merit'" in synced().held_because.replace('"', "'")


def test_passing_faults_are_tried_again(venue, hotcrp):
    for number, fault in enumerate(FAULTS):
        hotcrp.review("1A")["ComAut"] = f"Edit {number}"
        hotcrp.fail(DOWNLOAD, fault, times=2)
        assert synced().preview["stored"]
    assert venue.history.filter(what="text").count() == len(FAULTS)


def test_a_silent_server_times_out_and_is_tried_again_soon(venue, hotcrp, settings):
    settings.SYNC_TIMEOUT = 0.1
    hotcrp.fail(DOWNLOAD, "silence", times=2)
    with pytest.raises(UserError, match="did not answer in time"):
        synced()
    assert Connection.objects.get().next_sync_at < timezone.now() + timedelta(minutes=2)


def test_a_rate_limit_is_waited_out_or_else_resumed_later(venue, hotcrp, monkeypatch):
    waits = []
    monkeypatch.setattr("sync.calls.time.sleep", waits.append)
    hotcrp.fail("comments", hotcrp.limited(30))
    synced()
    assert 29 < max(waits) <= 30
    hotcrp.fail(DOWNLOAD, hotcrp.limited(1800))
    for _ in range(2):
        hotcrp.calls.clear()
        with pytest.raises(UserError, match="asked for a pause"):
            synced()
    assert not hotcrp.calls
    connection = Connection.objects.get()
    assert connection.next_sync_at == connection.limited_until > timezone.now() + timedelta(minutes=29)


def test_the_last_allowed_call_starts_a_pause(venue, hotcrp):
    used_up = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(timezone.now().timestamp()) + 600}
    hotcrp.fail("comments", Reply({"ok": True, "comments": []}, headers=used_up))
    synced()
    with pytest.raises(UserError, match="asked for a pause"):
        synced()


def test_an_expired_token_gets_one_mail_to_each_chair(venue, hotcrp, peerlens, monkeypatch):
    old, hotcrp.token = hotcrp.token, "another"
    for _ in range(3):
        with pytest.raises(UserError, match="does not accept the token"):
            peerlens("sync", "conf")
    chairs = list(venue.members.filter(role="chair").values_list("email", flat=True))
    assert chairs and sorted(message.to[0] for message in mail.outbox) == sorted(chairs)
    assert old not in mail.outbox[0].body + Connection.objects.get().last_error
    monkeypatch.setenv("HOTCRP_TOKEN", "another")
    peerlens("connect", "conf", "hotcrp", hotcrp.address)
    hotcrp.token = "a third"
    with pytest.raises(UserError):
        peerlens("sync", "conf")
    assert len(mail.outbox) == 2 * len(chairs)


def test_a_token_of_narrow_scope_still_brings_the_reviews(hotcrp, peerlens):
    hotcrp.narrow_scope = True
    printed = peerlens("connect", "conf", "hotcrp", hotcrp.address, "--accept-from", 3, "--no-refresh")
    assert "The comments could not be read" in printed and Review.objects.count() == 39
    assert not Connection.objects.get().token_refused


@pytest.mark.parametrize("options", [["--dry-run", "--accept-from", "3"], [], ["--accept-from", "9"]])
def test_a_connect_that_imports_nothing_leaves_nothing(hotcrp, peerlens, options):
    try:
        assert "dry run" in peerlens("connect", "conf", "hotcrp", hotcrp.address, *options)
    except UserError as error:
        assert "--dry-run" not in options and "Nothing was imported" in str(error)
    assert not Venue.objects.exists() and not Connection.objects.exists()


def test_the_schedule_starts_one_sync_when_it_is_due(venue, hotcrp):
    Job.objects.all().delete()
    start_what_is_due()
    assert not Job.objects.exists()
    Connection.objects.update(next_sync_at=timezone.now())
    hotcrp.review("2A")["OveMer"] = 5
    start_what_is_due()
    start_what_is_due()
    assert Job.objects.count() == 1
    run_jobs()
    assert live(venue)["2A"] == 5
    assert Connection.objects.get().next_sync_at > timezone.now() + timedelta(minutes=59)


@pytest.mark.parametrize("at", ["sync.syncing.postpone", "sync.syncing.import_records"])
def test_a_scheduled_sync_whose_worker_died_is_finished(venue, hotcrp, at):
    Job.objects.all().delete()
    Connection.objects.update(next_sync_at=timezone.now(), last_success_at=None)
    hotcrp.decide(1, "Rejected")
    start_what_is_due()
    run_jobs_interrupted(at)
    assert venue.papers.get(external_id="1").decision == "Rejected"
    assert Connection.objects.get().last_success_at
    assert venue.history.count() == 1 and not venue.edits.exists()


def test_a_burst_reruns_once_what_the_venue_has_run_with_its_settings(venue, hotcrp, peerlens):
    peerlens("rank", "conf", "--slots", 4, "--seed", 7)
    for score in (3, 4, 5):
        hotcrp.review("9A")["OveMer"] = score
        synced()
    Venue.objects.update(slots=5)
    run_jobs()
    first, again = venue.runs.filter(kind=Run.Kind.RANKING).order_by("pk")
    assert again.settings == first.settings | {"slots": 5}
    assert sorted(venue.runs.values_list("kind", flat=True)) == ["ranking", "ranking", "reading"]
    hotcrp.comment(9, "A remark changes no score.")
    assert "ranked again" not in peerlens("sync", "conf")


def test_decisions_made_here_outlive_a_sync(venue, hotcrp, chair, peerlens, tmp_path):
    record_decisions(viewer_of(chair), {venue.papers.get(external_id="9").pk: "Accept"})
    (tmp_path / "decisions.csv").write_text("paper_id,decision\n10,Rejected\n1,Rejected\n")
    peerlens("import", "conf", tmp_path / "decisions.csv")
    hotcrp.decide(9, "Rejected")
    hotcrp.decide(11, "Accepted")
    for _ in range(2):
        synced()
        decisions = dict(venue.papers.values_list("external_id", "decision"))
        assert [decisions[key] for key in ("1", "9", "10", "11")] == [
            "Rejected",
            "Accept",
            "Rejected",
            "Accepted",
        ]
        status = Status(viewer_of(chair), Connection.objects.get())
        assert [(each["key"], each["source"]) for each in status.disagreements] == [("9", "Rejected")]
