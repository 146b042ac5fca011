"""Writing ranks and decisions to a HotCRP."""

import csv
import io

import pytest
from django.utils import timezone

from jobs.errors import UserError
from sync import pushing
from sync.jobs import start_what_is_due
from sync.models import Connection, Push
from sync.syncing import sync
from tests.support.factories import relate, run_jobs, viewer_of
from venues.access import Viewer
from venues.decisions import record_decisions


def decide(venue, **labels):
    """By paper, as p9="Accept"."""
    pks = dict(venue.papers.values_list("external_id", "pk"))
    record_decisions(Viewer.operator(venue), {pks[key[1:]]: label for key, label in labels.items()})


def here(venue, *keys):
    return [venue.papers.get(external_id=key).decision for key in keys]


def there(hotcrp, *pids):
    return [hotcrp.papers[pid].get("decision", "") for pid in pids]


def asked(venue):
    viewer = Viewer.operator(venue)
    push = pushing.preview_push(viewer, Connection.objects.get(), "decisions")
    pushing.ask(viewer, push)
    return push


def test_ranks_become_tags_for_chairs_and_a_repeat_changes_nothing(venue, hotcrp, chair, peerlens):
    with pytest.raises(UserError, match="no ranking yet"):
        peerlens("push", "conf", "ranking")
    peerlens("rank", "conf", "--slots", 4)
    hotcrp.papers[13]["tags"] = ["~~rank#2", "kept#0"]  # withdrawn since an earlier push
    hotcrp.download["papers"][2] = {"pid": 3, "error": "No permission"}
    printed = peerlens("push", "conf", "ranking", "--dry-run")
    assert "Only HotCRP's chairs" in printed and "may not administer" in printed and not hotcrp.posts
    peerlens("push", "conf", "ranking")
    ranks = {
        row["paper_id"]: row["rank"]
        for row in csv.DictReader(io.StringIO(peerlens("export", "conf", "ranking")))
    }
    tags = {pid: paper.get("tags", []) for pid, paper in hotcrp.papers.items()}
    assert all(f"~~rank#{ranks[str(pid)]}" in tags[pid] for pid in (1, 2, *range(4, 12)))
    assert "~~checkreview#0" in tags[1] and tags[13] == ["kept#0"]
    assert "nothing to write" not in printed and "0 tags" not in peerlens("push", "conf", "ranking")
    assert len(hotcrp.posts) == 1

    relate(chair, venue.papers.get(external_id="1"))
    hotcrp.papers[1]["tags"] = hotcrp.papers[2]["tags"] = []
    push = pushing.preview_push(viewer_of(chair), Connection.objects.get(), "ranking")
    assert "2" in (papers := {write["paper"] for write in push.writes}) and "1" not in papers
    assert "conflict" in push.warnings[-1]


def test_decisions_take_hotcrps_names_and_then_follow_it(venue, hotcrp, peerlens):
    decide(venue, p9="Accept", p10="Reject", p1="R1 reject", p2="")
    assert "paper 9 decision: undecided → Accepted" in peerlens("push", "conf", "decisions", "--dry-run")
    assert not hotcrp.posts and not Push.objects.exists()
    assert "4 decisions written and read back" in peerlens("push", "conf", "decisions")
    assert there(hotcrp, 9, 10, 1, 2) == here(venue, 9, 10, 1, 2) == ["Accepted", "Rejected", "R1 reject", ""]
    assert "nothing to write" in peerlens("push", "conf", "decisions") and len(hotcrp.posts) == 1
    assert not sync(Connection.objects.get()).preview["changes"]
    hotcrp.decide(9, "Rejected")
    sync(Connection.objects.get())
    assert here(venue, 9) == ["Rejected"]


@pytest.mark.parametrize("synced_meanwhile", [False, True])
def test_a_decision_changed_over_there_is_not_overwritten_unseen(venue, hotcrp, peerlens, synced_meanwhile):
    decide(venue, p9="Accept", p10="Accept")
    hotcrp.decide(9, "Rejected")
    hotcrp.decide(1, "Rejected")  # changed only there
    if synced_meanwhile:
        sync(Connection.objects.get())
    assert "--overwrite 9=Rejected" in peerlens("push", "conf", "decisions")
    assert there(hotcrp, 9, 10, 1) == ["Rejected", "Accepted", "Rejected"]
    hotcrp.decide(9, "R1 reject")
    peerlens("push", "conf", "decisions", "--overwrite", "9=Rejected")
    assert there(hotcrp, 9) == ["R1 reject"]
    peerlens("push", "conf", "decisions", "--overwrite", "9=R1 reject")
    assert there(hotcrp, 9) == ["Accepted"]


def test_what_changes_after_the_preview_is_left_alone(venue, hotcrp):
    decide(venue, p9="Accept", p10="Accept", p11="Accept")
    push = asked(venue)
    hotcrp.decide(9, "Rejected")
    decide(venue, p10="Reject")
    pushing.send(push)
    assert [write["state"] for write in push.writes] == ["held", "skipped", "written"]
    assert there(hotcrp, 9, 10, 11) == ["Rejected", "", "Accepted"]


def test_a_label_that_hotcrp_lacks_does_not_cancel_the_others(venue, hotcrp, peerlens, tmp_path):
    (tmp_path / "decisions.csv").write_text("paper_id,decision\n9,Oral\n10,Reject\n99,Reject\n")
    peerlens("import", "conf", tmp_path / "decisions.csv")
    printed = peerlens("push", "conf", "decisions")
    assert "has no such decision" in printed and "does not list this paper" in printed
    assert there(hotcrp, 9, 10) == ["", "Rejected"]


@pytest.mark.parametrize(("says_valid", "message"), [(True, "does not show it"), (False, "did not save it")])
def test_an_answer_of_200_is_not_taken_for_success(venue, hotcrp, peerlens, says_valid, message):
    decide(venue, p9="Accept")
    hotcrp.saves, hotcrp.says_valid = False, says_valid
    with pytest.raises(UserError, match=message):
        peerlens("push", "conf", "decisions")
    assert Push.objects.get().writes[0]["state"] == "failed" and len(hotcrp.posts) == 1
    sync(Connection.objects.get())
    assert here(venue, 9) == ["Accept"]


def test_a_token_that_may_not_write_says_which_scope_it_needs(venue, hotcrp, peerlens):
    decide(venue, p9="Accept")
    hotcrp.narrow_scope = True
    with pytest.raises(UserError, match="paper:admin"):
        peerlens("push", "conf", "decisions")
    assert not Connection.objects.get().token_refused


@pytest.mark.parametrize("fault", ["error", "late error", "late hang up", "late cut", "limit"])
def test_a_write_that_fails_is_saved_exactly_once(venue, hotcrp, peerlens, fault):
    decide(venue, p9="Accept")
    hotcrp.fail("POST", fault)
    peerlens("push", "conf", "decisions")
    assert hotcrp.saved == {(9, "decision", "Accepted"): 1} and here(venue, 9) == ["Accepted"]


def test_a_worker_finishes_a_push_whose_sender_died_after_the_write(venue, hotcrp, monkeypatch):
    decide(venue, p9="Accept")
    push, write = asked(venue), pushing.SYSTEMS["hotcrp"].write

    def write_and_die(*arguments):
        assert Push.objects.get().state == "sending"  # the intent is recorded before the call
        write(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr("sync.systems.hotcrp.HotCRP.write", write_and_die)
        pushing.send(push)
    Push.objects.update(resume_at=timezone.now())
    start_what_is_due()
    run_jobs()
    assert Push.objects.get().state == "done" and len(hotcrp.posts) == 1 and here(venue, 9) == ["Accepted"]
