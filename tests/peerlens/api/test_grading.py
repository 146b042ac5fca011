"""Batches for the committee and for outsiders."""

import csv
import io

import pytest

from grading.rubric import CRITERIA
from tests.crowd.conftest import market, practice_server  # noqa: F401
from tests.crowd.support import visit_link
from tests.peerlens.api.caller import Caller
from tests.support.factories import make_member, make_paper, make_review

GOOD = dict.fromkeys(CRITERIA, 3)


@pytest.fixture
def reviewers(venue):
    paper, members = make_paper(venue), [make_member(venue) for _ in range(4)]
    for member in members:
        make_review(paper, reviewer=member)
    return [Caller(member) for member in members]


def open_committee_batch(chair, **terms):
    address = chair.finish(chair.post("committee-batches/", **terms))
    chair.finish(chair.post(f"{address}publish/"))
    return address


def test_the_committee_grades_and_gets_feedback(chair, reviewers, mailoutbox):
    batch = open_committee_batch(chair)
    assert len(mailoutbox) == 4
    assert len(chair.call("post", f"{batch}mail-merge/").splitlines()) == 5
    for reviewer in reviewers:
        for task in reviewer.rows("tasks/"):
            reviewer.call("put", f"tasks/{task['id']}/grade/", {"ratings": GOOD})
    assert {person["stage"] for person in chair.rows(f"{batch}people/")} == {"finished"}
    assert chair.get(f"{batch}status/")["counted"] == 12
    chair.call("get", f"{batch}tasks/", status=404)
    chair.call("post", "feedback-release/", status=409)
    chair.post(f"{batch}control/", action="stop")
    reviewer.call("put", f"tasks/{task['id']}/grade/", {"ratings": GOOD}, status=409)
    reviewer.call("get", "feedback/", status=404)
    assert chair.get("feedback-release/") == {"released_at": None, "ready": 4}
    assert chair.post("feedback-release/", note="Thank you.")["released_at"]
    assert reviewer.get("feedback/")["ratings"]["overall"] == 3


def test_a_grade_is_checked_as_on_the_form_and_can_be_revised(chair, reviewers):
    open_committee_batch(chair)
    reviewer = reviewers[0]
    address = f"tasks/{reviewer.rows('tasks/')[0]['id']}/"
    unfair = {"ratings": GOOD | {"fairness": 1}, "text_digest": reviewer.get(address)["review"]["digest"]}
    for body, field in [
        ({"ratings": GOOD | {"fairness": 5}}, "ratings.fairness"),
        (unfair, "quotes.fairness"),
        (unfair | {"quotes": {"fairness": "Not in the review"}}, "quotes.fairness"),
        ({"ratings": GOOD, "text_digest": "older"}, "request"),
    ]:
        assert list(reviewer.call("put", f"{address}grade/", body, status=400)["fields"]) == [field]
    reviewer.call("put", f"{address}grade/", unfair | {"quotes": {"fairness": None}})
    reviewer.call("put", f"{address}grade/", unfair | {"quotes": {"fairness": "lacks a baseline"}})
    grade = reviewer.get(address)["grade"]
    assert (grade["version"], grade["quotes"]) == (2, {"fairness": "lacks a baseline"})
    reviewers[1].call("get", address, status=404)


def test_a_grader_skips_declares_a_conflict_or_opts_out(chair, reviewers):
    open_committee_batch(chair)
    first, second, *_ = reviewers
    for left, conflict in [(2, False), (0, True)]:
        first.post(f"tasks/{first.rows('tasks/')[0]['id']}/decline/", conflict=conflict)
        assert len(first.rows("tasks/")) == left
    second.call("put", "opt-out/", {"opted_out": True})
    assert second.get("opt-out/")["opted_out"] and not second.rows("tasks/")


def test_a_paid_batch_needs_its_cost_confirmed_and_pays_once(chair, venue, market):  # noqa: F811
    make_review(make_paper(venue))
    terms = {"channel": "mturk", "reward": "1.50", "graders_per_review": 2, "budget": "20.00"}
    chair.call("post", "batches/", terms | {"practice": False}, status=400)
    chair.call("post", "batches/", terms | {"endpoint": "http://127.0.0.1:1"}, status=400)
    draft = chair.post("batches/", **terms)
    batch = f"batches/{draft['id']}/"
    assert draft["practice"] and chair.get(f"{batch}quote/")["total"] == "3.60"
    for given in [{"statement": "public"}, {"cost": "3.60"}, {"statement": "public", "cost": "3.59"}]:
        chair.call("post", f"{batch}publish/", given, status=409)
    chair.finish(chair.post(f"{batch}publish/", cost="3.60", statement="public"))
    market.accept(venue.batches.get(), "AGOOD").finish()
    market.accept(venue.batches.get(), "ADOUBT").grade_all().hand_in("not the receipt")
    chair.finish(chair.post(f"{batch}control/", action="sync"))

    (case,) = chair.rows(f"{batch}cases/")
    chair.finish(chair.post(f"{batch}assignments/{case['assignment']}/decide/", action="pay"))
    (turn,) = chair.rows(f"{batch}assignments/", worker="AGOOD")
    assert chair.rows(f"{batch}tasks/", assignment=turn["id"])[0]["state"] == "recorded"
    for _ in range(2):
        chair.post(f"{batch}assignments/{turn['id']}/bonuses/", amount="0.50", reason="Thorough.", key="one")
    chair.call("post", f"{batch}control/", {"action": "extend"}, status=400)
    chair.finish(chair.post(f"{batch}control/", action="stop"))
    assert [line["amount"] for line in chair.rows(f"{batch}payments/")] == ["1.50", "1.50", "0.50"]
    assert chair.get(f"{batch}status/")["spent"] == "4.20"
    market.assert_ledger_agrees(venue.batches.get())


def test_an_open_link_keeps_account_of_what_is_owed(chair, venue):
    make_review(make_paper(venue))
    chair.call("delete", f"batches/{chair.post('batches/', channel='link')['id']}/")
    batch = f"batches/{chair.post('batches/', channel='link', reward='1.00')['id']}/"
    chair.post(f"{batch}publish/", cost="3.00", statement="agreed")
    link = chair.post(f"{batch}links/", label="Class", cap=2, days=3)
    code = next(csv.DictReader(io.StringIO(chair.get(f"{batch}links/{link['id']}/codes.csv"))))["access_code"]
    visit_link(venue.batches.get(), code=code).grade_all()
    assert next(csv.DictReader(io.StringIO(chair.get(f"{batch}owed.csv"))))["owed"] == "1.00"
    chair.call("post", f"{batch}paid/", {"amount": "2.00"}, status=409)
    chair.post(f"{batch}paid/", amount="1.00")
    chair.call("delete", f"{batch}links/{link['id']}/")
    assert [each["revoked"] for each in chair.rows(f"{batch}links/")] == [False, True]
