"""Failures that users of other crowd tools have reported. Each test names its report.

One more, JATOS issue 208 (a frame's cookies were dropped), needs a browser: see test_journeys.py.
"""

from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from django.db import connection

from crowd import decisions, ledger
from crowd.channels import channel_of
from crowd.models import Batch, Task
from crowd.practice import hits, studies
from crowd.practice.faults import Fault
from crowd.syncing import sync
from grading.grades import usable_grades
from grading.models import Grade
from tests.crowd.support import LONG_REASON, cases, launch, operator, participant, settled, visit_link
from tests.support.factories import client_of, make_member, make_paper, make_review, make_venue
from venues.models import Role

pytestmark = pytest.mark.django_db


def at_once(work, count):
    def run(number):
        try:
            return work(number)
        finally:
            connection.close()

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(run, range(count)))


def decide_on_the_page(batch, worker, **form):
    work = batch.assignments.get(worker=worker)
    client_of(make_member(batch.venue, Role.CHAIR)).post(f"{batch.get_absolute_url()}work/{work.pk}/", form)
    settled(batch)


@pytest.mark.django_db(transaction=True)
def test_the_same_event_twice_and_at_once_pays_once(market):
    """Dallinger issue 5726: repeated notices paid Prolific bonuses twice."""
    batch = launch("prolific")
    market.take_part(batch).finish().hand_in()

    def notice(number):
        mine = Batch.objects.get(pk=batch.pk)
        decisions.give_bonus(operator(mine), mine.assignments.get(), Decimal("0.50"), "Thanks", key="form")
        sync(mine)

    at_once(notice, 4)
    assert market.charges() == [(participant(1), "reward", 360), (participant(1), "bonus", 50)]
    market.assert_ledger_agrees(batch)


def test_a_second_approval_ends_quietly_as_approved(market):
    """Dallinger issue 3072: approving again raised an error."""
    batch = launch("mturk")
    market.accept(batch).finish()
    market.faults.cue("ApproveAssignment", Fault.ERROR_AFTER)
    assert settled(batch).assignments.get().state == "approved" and cases(batch) == []
    assert market.faults.calls["ApproveAssignment"] == 2 and len(market.charges()) == 1


@pytest.mark.parametrize("count", [0, 20, 21, 100, 101, 200])
def test_every_page_of_submissions_is_read(market, count):
    """Dallinger issue 9601: only the first 20 were seen, and then a 404 at multiples of 100."""
    listing = launch("prolific").listings.get()
    with market.store.transaction():
        for number in range(count):
            fields = {"participant": participant(number), "status": "RETURNED", "started": 1}
            market.store.add("submission", studies.new_id(), listing.external_id, **fields)
    found = channel_of(listing.batch).list_submissions(listing)
    assert [each.worker for each in found] == [participant(number) for number in range(count)]


def test_our_state_changes_only_on_the_marketplaces_word(market):
    """Dallinger pull request 9392: marked approved while Prolific had it timed out."""
    batch = launch("prolific")
    market.take_part(batch).finish()
    market.faults.cue("transition_submission", *[Fault.ERROR_BEFORE] * 4)
    assert sync(batch).errors and batch.assignments.get().state == "submitted"
    market.change(market.all("submission")[0], status="TIMED-OUT")
    assert settled(batch).assignments.get().state == "lapsed"
    assert ledger.spent(batch) == 0 and cases(batch) == ["not_handed_in"]


def test_a_submission_without_work_here_is_shown_to_a_person(market):
    """Dallinger pull request 9458: people submitted on Prolific without finishing."""
    batch = launch("prolific")
    market.take_part(batch).consent().hand_in(batch.completion_code)
    page = client_of(make_member(settled(batch).venue, Role.CHAIR)).get(f"{batch.get_absolute_url()}queue/")
    assert "not finished here" in page.text and not market.charges()
    decide_on_the_page(batch, participant(1), action="reject", reason=LONG_REASON)
    assert market.all("submission")[0]["category"] == "NO_DATA" and cases(batch) == []


def test_two_workers_can_have_one_assignment_id(market):
    """psiTurk issue 190: the bonus failed after an id was recycled."""
    batch = launch("mturk")
    first = market.accept(batch, "AONE").consent().post({"feedback": "Private draft"})
    first.give_back()
    second = market.accept(batch, "ATWO").consent()
    assert second.query["assignmentId"] == first.query["assignmentId"] and "Private draft" not in second.text
    second.finish()
    decide_on_the_page(settled(batch), "ATWO", bonus="0.40", why="Thanks")
    assert market.charges() == [("ATWO", "reward", 180), ("ATWO", "bonus", 40)]


def test_workers_past_the_hundredth_are_listed_and_can_get_a_bonus(market):
    """psiTurk issue 203."""
    batch = launch("mturk", 1, graders_per_review=119, budget=Decimal(1000))
    with market.store.transaction():
        (hit,) = market.store.all("hit")
        for number in range(118):
            work = hits.accept(market.store, hit, f"A{number}")
            hits.submit(market.store, {"assignmentId": work["id"], "receipt": "none"})
    market.accept(batch, "ALAST").finish()
    assert settled(batch).assignments.count() == 119
    decide_on_the_page(batch, "ALAST", bonus="1", why="Thanks")
    assert market.charges() == [("ALAST", "reward", 180), ("ALAST", "bonus", 100)]


def test_a_reload_after_saving_offers_the_hand_in_again(market):
    """psiTurk issue 436: the hand-in failed after the work was done."""
    batch = launch("mturk")
    worker = market.accept(batch).grade()
    assert "Hand in the HIT" in worker.reload().text
    worker.hand_in()
    assert usable_grades(settled(batch).venue).count() == 1


@pytest.mark.parametrize(("action", "status"), [("pay", "Approved"), ("reject", "Rejected")])
def test_a_button_makes_the_call_that_it_names_for_that_worker_alone(market, action, status):
    """psiTurk issues 55 (Approve rejected workers) and 360 (it decided another assignment)."""
    batch = launch("mturk", 1, doubtful="hold")
    for worker in ("AONE", "ATWO", "ATHREE"):
        market.accept(batch, worker).finish(recommendation="reject")
    decide_on_the_page(settled(batch), "ATWO", action=action, reason="The check was failed.")
    assert [work["status"] for work in market.all("assignment")] == ["Submitted", status, "Submitted"]


def test_work_is_safe_if_our_server_goes_down_before_the_hand_in(market):
    """Mephisto pull request 442: MTurk had the submission, and the server never got the data."""
    batch = launch("mturk")
    worker = market.accept(batch).consent()
    assert "externalSubmit" not in worker.text
    worker.grade(feedback="Stored before the receipt")
    assert Task.objects.get().answers["feedback"] == "Stored before the receipt"
    # From here on nothing reaches our pages, and the worker's time has run out by our clock.
    batch.assignments.update(deadline=batch.published_at)
    assert cases(settled(batch)) == ["not_handed_in"]
    worker.hand_in()
    assert usable_grades(settled(batch).venue).get().feedback == "Stored before the receipt"
    assert cases(batch) == [] and len(market.charges()) == 1


@pytest.mark.parametrize("channel", ["mturk", "prolific"])
def test_a_returned_place_can_be_taken_at_once(market, channel):
    """Mephisto issue 485: eligible workers were turned away until a return was processed."""
    batch = launch(channel, 1, graders_per_review=1)
    market.arrive(batch, 1).consent().give_back()
    market.arrive(batch, 2).finish()
    assert usable_grades(settled(batch).venue).count() == 1


@pytest.mark.django_db(transaction=True)
def test_parallel_claims_never_overfill_a_review():
    """Turkle pull request 117: two people who accepted together raced."""
    batch = launch("link", 5, graders_per_review=3, reviews_per_person=4)
    graded = at_once(lambda number: visit_link(batch, participant=f"s{number}").grade_all().graded, 10)
    assert sum(graded) == Task.objects.count() == usable_grades(batch.venue).count() == 15
    assert [item.tasks.values("grader").distinct().count() for item in batch.items.all()] == [3] * 5


@pytest.mark.parametrize("passage", ["the proof  is wrong", "🙂 Then", "wrong.\r\nThe rest"])
def test_a_quoted_passage_is_exactly_in_the_text(passage):
    """Label Studio issue 1347: highlights were off after an emoji, and double spaces were lost."""
    venue, text = make_venue(), "Fine 🙂 Then again the proof  is wrong.\r\nThe rest 𝛼 holds."
    batch = launch("link", [make_review(make_paper(venue), text=text)], venue=venue)
    visit_link(batch, participant="s1").grade(fairness_quote=" ".join(passage.split()))
    assert Grade.objects.get().quotes["fairness"] == passage
