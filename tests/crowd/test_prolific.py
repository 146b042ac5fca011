from datetime import timedelta
from decimal import Decimal
from functools import partial

import pytest
from django.db.models import F
from django.utils import timezone

from crowd import batches, decisions, syncing
from crowd.channels import channel_of
from crowd.models import Payment
from crowd.practice import studies
from crowd.practice.faults import Fault
from crowd.status import status_of
from crowd.syncing import sync
from grading.grades import usable_grades
from grading.models import Grade
from jobs.errors import UserError
from tests.crowd.support import LONG_REASON, cases, draft, launch, operator, participant, publish, settled

pytestmark = pytest.mark.django_db


def study(market):
    (only,) = market.all("study")
    return only


def test_each_place_grades_a_few_reviews_and_is_paid_once(market):
    batch = launch("prolific", 3, graders_per_review=2, options={"countries": ["GB"], "min_approval": 95})
    assert (study(market)["total_available_places"], study(market)["reward"]) == (2, 540)
    assert {"filter_id": "current-country-of-residence", "selected_values": ["0"]} in study(market)["filters"]
    assert batch.confirmed_cost == Decimal("14.40")
    people = [market.take_part(batch, number).grade_all() for number in (1, 2)]
    assert not usable_grades(settled(batch).venue).exists()
    for person in people:
        person.hand_in()
    settled(batch)
    assert usable_grades(batch.venue).count() == 6
    assert market.charges() == [(participant(1), "reward", 540), (participant(2), "reward", 540)]
    market.assert_ledger_agrees(batch)
    assert batch.state == "done" and cases(batch) == [] and not syncing.due().exists()


def test_work_that_is_left_out_gets_an_extra_place(market):
    batch = launch("prolific", 3, graders_per_review=1, budget=Decimal(20))
    market.take_part(batch).grade(recommendation="reject").finish()
    settled(batch)
    assert (study(market)["total_available_places"], study(market)["status"]) == (2, "ACTIVE")
    assert market.take_part(batch, 2).finish().graded == 1
    assert settled(batch).state == "done"


def test_low_pay_is_warned_of_beforehand_and_again_from_the_actual_time(market):
    assert "$5.00 an hour" in channel_of(draft("prolific", reward=Decimal(1))).quote().warnings[0]
    batch = launch("prolific", 3)
    assert channel_of(batch).quote().warnings == []
    market.take_part(batch).finish()
    settled(batch).assignments.update(started_at=F("finished_at") - timedelta(hours=1))
    assert "actual median time gives $5.40" in status_of(operator(batch), batch).warnings[0]


def test_pause_resume_and_stop_reach_the_study(market):
    batch = launch("prolific")
    for change, status in [
        (batches.pause, "PAUSED"),
        (batches.resume, "ACTIVE"),
        (batches.stop, "COMPLETED"),
    ]:
        market.faults.cue("transition_study", Fault.ERROR_AFTER)
        change(operator(batch), batch)
        settled(batch)
        assert study(market)["status"] == status
    assert not syncing.due().exists()


def test_a_study_paused_on_prolific_is_not_restarted_unasked(market):
    batch = launch("prolific")
    market.change(study(market), status="PAUSED")
    market.faults.cue("get_study", *[Fault.ERROR_BEFORE] * 4)
    assert sync(batch).errors
    assert cases(settled(settled(batch))) == ["listing"] and study(market)["status"] == "PAUSED"
    batches.resume(operator(batch), batch)
    assert settled(batch).state == "running" and study(market)["status"] == "ACTIVE"


def test_a_study_whose_creation_went_unanswered_is_not_made_twice(market):
    market.faults.cue("create_study", Fault.ERROR_AFTER)
    batch = publish(draft("prolific"))
    assert sync(batch).errors
    assert settled(batch).listings.get().external_id == study(market)["id"]
    assert study(market)["status"] == "ACTIVE"


def test_a_return_withdraws_the_grades_and_the_place_is_offered_again(market):
    batch = launch("prolific", 2, graders_per_review=1, doubtful="hold")
    person = market.take_part(batch).grade(recommendation="reject").finish()
    decisions.decide(operator(settled(batch)), batch.assignments.get(), "ask-return", "Please return this.")
    settled(batch)
    assert market.all("submission")[0]["return_requested"] and usable_grades(batch.venue).count() == 1
    assert cases(batch) == ["return_asked"]
    person.give_back()
    assert cases(settled(batch)) == []
    assert Grade.objects.filter(withdrawn=True).count() == 2 and not market.charges()
    assert market.take_part(batch, 2).grade_all().graded == 2


@pytest.mark.parametrize(
    ("minutes", "wrong_instructed", "allowed"), [(12, 0, False), (12, 1, False), (12, 2, True), (1, 1, True)]
)
def test_rejection_follows_prolifics_rules_on_checks(market, minutes, wrong_instructed, allowed):
    batch = launch("prolific", 3, minutes=minutes, doubtful="hold")
    person = market.take_part(batch).consent()
    for _ in range(wrong_instructed):
        person.grade(instructed=person.wrong_word())
    person.finish(recommendation="reject")
    work = settled(batch).assignments.get()
    with pytest.raises(UserError, match="100 characters" if allowed else "do not allow"):
        decisions.decide(operator(batch), work, "reject", "Too short" if allowed else LONG_REASON)
    if allowed:
        decisions.decide(operator(batch), work, "reject", LONG_REASON)
        settled(batch)
        assert market.all("submission")[0]["category"] == "FAILED_CHECK"


def test_a_wrong_code_with_finished_work_is_paid_and_noted(market):
    batch = launch("prolific")
    market.take_part(batch).grade_all().hand_in("NOCODE")
    assert cases(settled(batch)) == ["wrong_code"]
    assert len(market.charges()) == 1 and usable_grades(batch.venue).count() == 2


def test_someone_who_timed_out_can_be_paid_and_counted(market):
    batch = launch("prolific", budget=Decimal(40))
    person = market.take_part(batch).grade_all()
    market.store.seconds_ahead = 24 * 3600
    assert cases(settled(batch)) == ["not_handed_in"] and not Grade.objects.exists()
    decisions.decide(operator(batch), batch.assignments.get(), "make-good")
    assert cases(settled(batch)) == [] and market.charges() == [(participant(1), "bonus", 360)]
    assert usable_grades(batch.venue).count() == 2

    # Prolific's support can turn a timed-out submission into one that awaits review.
    work = market.all("submission")[0]
    market.change(work, status="AWAITING REVIEW", completed=market.store.now(), code=batch.completion_code)
    assert cases(settled(settled(batch))) == ["paid_by_bonus"] and len(market.charges()) == 1
    person.give_back()
    assert cases(settled(batch)) == [] and usable_grades(batch.venue).count() == 2
    market.assert_ledger_agrees(batch)


@pytest.mark.parametrize(
    ("fault", "arrives"), [(Fault.THROTTLED, True), (Fault.ERROR_AFTER, True), (Fault.ERROR_BEFORE, False)]
)
def test_an_unclear_bonus_is_never_sent_again_without_a_person(market, fault, arrives):
    batch = launch("prolific")
    market.take_part(batch).finish()
    decisions.give_bonus(operator(settled(batch)), batch.assignments.get(), Decimal("0.30"), "Thanks")
    market.faults.cue("pay_bonuses", fault)
    sync(batch)
    Payment.objects.update(sent_at=timezone.now() - timedelta(hours=1))
    settled(settled(batch))
    assert cases(batch) == ([] if arrives else ["bonus_unclear"])
    if not arrives:
        assert len(market.charges()) == 1
        decisions.resolve(operator(batch), batch.mismatches.get(), "resend")
    market.assert_ledger_agrees(settled(batch))
    assert market.charges()[1:] == [(participant(1), "bonus", 30)]


def test_a_bill_that_differs_from_the_ledger_is_queued(market):
    batch = launch("prolific", 1, graders_per_review=1)
    market.take_part(batch).finish()
    with market.store.transaction():
        market.store.charge("prolific", market.store.all("submission")[0]["id"], "bonus", 100, 33)
    assert cases(settled(batch)) == ["cost"]


def test_an_arrival_waits_while_prolific_cannot_be_asked(market):
    batch = launch("prolific")
    market.faults.cue("get_submission", *[Fault.ERROR_BEFORE] * 4)
    person = market.take_part(batch)
    assert person.response.status_code == 503 and not batch.assignments.exists()
    assert "I agree" in person.reload().text


def test_a_place_is_priced_for_no_more_reviews_than_the_batch_has(market):
    quote = channel_of(draft("prolific", 2)).quote()
    assert (quote.places, quote.rewards) == (3, Decimal("10.80"))


def test_the_budget_is_warned_of_only_when_a_replacement_does_not_fit(market):
    def warned():
        return any("not be replaced" in line for line in status_of(operator(batch), settled(batch)).warnings)

    batch = launch("prolific", 1, graders_per_review=1, budget=Decimal("4.80"))
    market.take_part(batch).finish(recommendation="reject")
    assert not warned() and study(market)["total_available_places"] == 2
    market.take_part(batch, 2).finish(recommendation="reject")
    assert warned()


def stop_on_prolific(market):
    with market.store.transaction():
        studies.stop(market.store, market.store.all("study")[0])


def test_a_study_stopped_on_prolific_with_unreviewed_work_is_not_taken_for_full(market):
    batch = launch("prolific", 1, graders_per_review=2)
    market.take_part(batch).hand_in("NOCODE")
    stop_on_prolific(market)
    assert study(market)["status"] == "AWAITING REVIEW"
    transitions = market.faults.calls["transition_study"]
    assert settled(batch).state == "paused" and market.faults.calls["transition_study"] == transitions
    assert "was stopped on Prolific" in batch.mismatches.get(kind="listing").detail

    batches.resume(operator(batch), batch)
    assert settled(batch).state == "paused"
    assert "would not start again" in batch.mismatches.latest("pk").detail


@pytest.mark.parametrize("how", ["rejected", "returned", "returned before we looked"])
def test_a_full_study_that_pauses_itself_is_refilled(market, how):
    batch = launch("prolific", 1, graders_per_review=1)
    person = market.take_part(batch)
    person.hand_in("NOCODE")
    if how != "returned before we looked":
        settled(batch)
    if how == "rejected":
        decisions.decide(operator(batch), batch.assignments.get(), "reject", LONG_REASON)
    else:
        person.give_back()
        assert study(market)["status"] == "PAUSED"
    assert (settled(batch).state, study(market)["status"], cases(batch)) == ("running", "ACTIVE", [])

    market.change(study(market), status="PAUSED")  # a person's pause, which the old return does not explain
    assert settled(batch).state == "paused"


def test_a_pause_that_could_be_either_goes_to_a_person(market):
    batch = launch("prolific", 1, graders_per_review=2)
    for number in (1, 2, 3):
        person = market.take_part(batch, number)
        person.hand_in("NOCODE")
        if number != 2:
            person.give_back()
    assert (settled(batch).state, study(market)["status"]) == ("paused", "PAUSED")
    assert "we cannot tell which" in batch.mismatches.get(kind="listing").detail


def test_a_bonus_key_with_another_amount_is_refused(market):
    batch = launch("prolific")
    market.take_part(batch).finish()
    give = partial(decisions.give_bonus, operator(settled(batch)), batch.assignments.get())
    assert give(Decimal("0.30"), "Thanks", "once") == give(Decimal("0.3"), "Thanks", "once")
    with pytest.raises(UserError, match=r"used for a bonus of \$0.30"):
        give(Decimal("0.50"), "Thanks", "once")
