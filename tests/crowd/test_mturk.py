from datetime import timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from crowd import batches, decisions, syncing
from crowd.channels import channel_of
from crowd.channels.mturk import PREVIEW
from crowd.channels.mturk_client import MASTERS, refuse_amazon
from crowd.models import Payment
from crowd.practice.faults import Fault
from crowd.syncing import sync
from grading.grades import FAILED_ATTENTION, usable_grades
from grading.models import Grade
from jobs.errors import UserError
from tests.crowd.support import Visitor, cases, draft, launch, operator, publish, settled

pytestmark = pytest.mark.django_db

LOST = [Fault.ERROR_AFTER, *[Fault.ERROR_BEFORE] * 3]


def test_work_counts_and_is_paid_only_once_it_is_handed_in(market):
    batch = launch("mturk", 1, graders_per_review=1)
    worker = market.accept(batch).grade()
    settled(batch)
    assert not Grade.objects.exists() and not market.charges()

    worker.hand_in()
    assert sync(batch).collected == 1
    assert usable_grades(batch.venue).count() == 1
    assert market.charges() == [("AONE", "reward", 180)]
    market.assert_ledger_agrees(batch)
    assert batch.state == "done" and not syncing.due().exists()


@pytest.mark.parametrize(
    ("reward", "graders", "masters", "each"),
    [
        ("0.50", 3, False, "0.60"),
        ("0.50", 10, False, "0.70"),
        ("0.50", 3, True, "0.63"),
        ("0.01", 1, False, "0.02"),
    ],
)
def test_the_quote_is_what_the_marketplace_charges(market, reward, graders, masters, each):
    batch = launch(
        "mturk", 1, reward=Decimal(reward), graders_per_review=graders, options={"masters": masters}
    )
    assert batch.confirmed_cost == graders * Decimal(each)
    market.accept(batch).finish()
    market.assert_ledger_agrees(settled(batch))
    assert Payment.objects.get().total == Decimal(each)


def test_qualifications_reach_the_hit(market):
    options = {"masters": True, "min_approval": 95, "countries": ["US", "GB"], "custom": ["3OWN"]}
    launch("mturk", 1, options=options)
    rules = {rule["QualificationTypeId"]: rule for rule in market.all("hit")[0]["qualifications"]}
    assert rules[MASTERS]["Comparator"] == rules["3OWN"]["Comparator"] == "Exists"
    assert rules["000000000000000000L0"]["IntegerValues"] == [95]
    assert rules["00000000000000000071"]["LocaleValues"] == [{"Country": "US"}, {"Country": "GB"}]


def test_a_preview_shows_the_terms_and_a_sample_and_stores_nothing(market):
    batch = launch("mturk", 1)
    page = Visitor(f"{market.all('hit')[0]['url']}?assignmentId={PREVIEW}")
    assert "made-up sample" in page.text and "$1.80" in page.text and "Section 3" not in page.text
    assert not batch.assignments.exists()


def test_the_review_is_shown_only_after_consent_which_is_asked_once(market):
    batch = launch("mturk", 2)
    worker = market.accept(batch)
    for term in ("$1.80", "12 minutes", "chair@example.org", "Content warning", "voluntary"):
        assert term in worker.text
    assert "Section 3" not in worker.text and "Section 3" in worker.consent().text
    assert "Section 3" in market.accept(batch, position=1).text


def test_failed_attention_is_paid_excluded_and_replaced(market):
    batch = launch("mturk", 1, graders_per_review=1, budget=Decimal(5))
    market.accept(batch).finish(recommendation="reject")
    settled(batch)
    assert Grade.objects.get().excluded_reason == FAILED_ATTENTION
    assert [hit["places"] for hit in market.all("hit")] == [2]
    market.accept(batch, "ATWO").finish()
    assert settled(batch).state == "done" and len(market.charges()) == 2


def test_no_replacement_or_bonus_goes_beyond_the_budget(market):
    batch = launch("mturk", 1, graders_per_review=1, budget=Decimal("4.31"))
    market.accept(batch).finish(recommendation="reject")
    settled(batch)
    assert market.all("hit")[0]["places"] == 1
    with pytest.raises(UserError, match="Raise the budget"):
        decisions.give_bonus(operator(batch), batch.assignments.get(), Decimal("1.80"), "Thanks")
    with pytest.raises(UserError, match="already spent"):
        batches.set_budget(operator(batch), batch, Decimal(2))
    batches.set_budget(operator(batch), batch, Decimal("4.32"))
    settled(batch)
    assert market.all("hit")[0]["places"] == 2


def test_a_tenth_place_needs_a_new_hit_which_earlier_graders_cannot_do(market):
    batch = launch("mturk", 1, graders_per_review=9)
    market.accept(batch).finish(recommendation="reject")
    settled(batch)
    assert [hit["places"] for hit in market.all("hit")] == [9, 1]
    assert "graded this review before" in market.accept(batch).text


def test_held_work_can_be_rejected_with_a_reason_and_the_rejection_reversed(market):
    batch = launch("mturk", 1, graders_per_review=2, doubtful="hold", budget=Decimal(20))
    market.accept(batch).finish(recommendation="reject")
    assert cases(settled(batch)) == ["doubtful"] and not market.charges()
    work = batch.assignments.get()
    with pytest.raises(UserError, match="reason"):
        decisions.decide(operator(batch), work, "reject")
    decisions.decide(operator(batch), work, "reject", "The review recommends acceptance.")
    settled(batch)
    theirs = market.all("assignment")[0]
    assert (theirs["status"], theirs["feedback"]) == ("Rejected", "The review recommends acceptance.")

    decisions.decide(operator(batch), work, "reverse")
    assert cases(settled(batch)) == [] and market.charges() == [("AONE", "reward", 180)]
    market.assert_ledger_agrees(batch)


def test_a_reversal_that_comes_too_late_goes_back_to_a_person(market):
    batch = launch("mturk", 1, doubtful="hold", budget=Decimal(20))
    market.accept(batch).finish(recommendation="reject")
    decisions.decide(operator(settled(batch)), batch.assignments.get(), "reject", "Careless")
    settled(batch)
    market.store.seconds_ahead = 31 * 24 * 3600
    decisions.decide(operator(batch), batch.assignments.get(), "reverse")
    assert "30 days" in sync(batch).errors[0]
    assert cases(batch) == ["refused"] and Payment.objects.get().state == "cancelled"


def test_pause_resume_extend_and_stop_reach_the_hits(market):
    batch = launch("mturk", 1)
    at_work = market.accept(batch)
    batches.pause(operator(batch), batch)
    assert market.accept(settled(batch), "ATWO") is None
    batches.resume(operator(batch), batch)
    batches.extend(operator(batch), batch, 5)
    market.accept(settled(batch), "ATWO").give_back()
    assert market.all("hit")[0]["expires"] > (timezone.now() + timedelta(days=11.9)).timestamp()

    batches.stop(operator(batch), batch)
    assert market.accept(settled(batch), "ATHREE") is None and syncing.due().exists()
    at_work.finish()
    settled(batch)
    assert market.charges() == [("AONE", "reward", 180)] and not syncing.due().exists()
    assert channel_of(batch).room() == batch.budget - Decimal("2.16")


@pytest.mark.parametrize("hours_later", [0, 25])
def test_a_hit_whose_creation_went_unanswered_is_not_made_twice(market, hours_later):
    market.faults.cue("CreateHITWithHITType", *LOST)
    batch = publish(draft("mturk", 1))
    assert sync(batch).errors and batch.sync_error
    market.store.seconds_ahead = hours_later * 3600
    batch.listings.update(first_sent_at=timezone.now() - timedelta(hours=hours_later))
    settled(batch)
    assert [hit["id"] for hit in market.all("hit")] == [batch.listings.get().external_id]


def test_stopping_finds_and_closes_a_hit_whose_creation_went_unanswered(market):
    market.faults.cue("CreateHITWithHITType", *LOST)
    batch = publish(draft("mturk", 1))
    sync(batch)
    batches.stop(operator(batch), batch)
    assert market.accept(settled(batch)) is None and len(market.all("hit")) == 1


def test_a_bonus_whose_answer_was_lost_is_not_sent_again_after_its_token_is_forgotten(market):
    batch = launch("mturk", 1)
    market.accept(batch).finish()
    decisions.give_bonus(operator(settled(batch)), batch.assignments.get(), Decimal("0.30"), "Thanks")
    market.faults.cue("SendBonus", *LOST)
    assert sync(batch).errors
    market.store.seconds_ahead = 25 * 3600
    market.assert_ledger_agrees(settled(batch))
    assert market.charges() == [("AONE", "reward", 180), ("AONE", "bonus", 30)]


def test_pay_that_is_refused_for_want_of_funds_is_sent_once_there_are_some(market):
    batch = launch("mturk", 1)
    market.accept(batch).finish()
    with market.store.transaction():
        market.store.set_balance("mturk", 100)
    assert "insufficient funds" in sync(batch).errors[0] and cases(batch) == ["refused"]
    with pytest.raises(UserError, match=r"holds only \$1\.00"):
        publish(draft("mturk", 1))
    with market.store.transaction():
        market.store.set_balance("mturk", 1000)
    assert cases(settled(batch)) == [] and len(market.charges()) == 1


def test_work_that_the_marketplace_paid_unasked_enters_the_ledger_and_the_queue(market):
    batch = launch("mturk", 1)
    market.accept(batch).hand_in("no work")
    settled(batch)
    market.store.seconds_ahead = 31 * 24 * 3600
    assert cases(settled(batch)) == ["decided_elsewhere"] and len(market.charges()) == 1
    market.assert_ledger_agrees(batch)


@pytest.mark.parametrize("host", ["mturk-requester", "mturk-requester-sandbox"])
def test_amazons_endpoint_is_answered_with_the_closure(host):
    """The check is a pure function of the address, so nothing can be sent even if it fails."""
    with pytest.raises(UserError, match="closed Mechanical Turk for good on 30 September 2026"):
        refuse_amazon(f"https://{host}.us-east-1.amazonaws.com")


def test_a_hit_that_the_marketplace_has_lost_goes_to_a_person_and_is_not_made_again(market):
    batch = launch("mturk", 1)
    with market.store.transaction():
        market.store.remove(market.store.all("hit")[0])
    assert sync(batch).errors and cases(batch) == ["listing"] and not market.all("hit")
    batches.stop(operator(batch), batch)
    decisions.resolve(operator(batch), batch.mismatches.get(), "dismiss")
    settled(batch)
    assert not syncing.due().exists()


def test_a_worker_who_returns_a_hit_is_led_to_the_next(market):
    batch = launch("mturk", 2)
    group, offered = market.all("hit")[0]["parent"], []
    while worker := market._take(f"/mturk/groups/{group}/accept", {"worker": "AONE"}):
        offered.append(worker.query["hitId"])
        worker.give_back()
        assert len(offered) <= 2
    assert set(offered) == set(batch.listings.values_list("external_id", flat=True))


def test_a_removed_review_is_shown_to_no_worker(market):
    batch = launch("mturk", 1)
    at_work = market.accept(batch).consent()
    batch.venue.reviews.update(removed=True)
    for worker in (at_work.reload(), market.accept(batch, "ATWO").consent()):
        assert "has been withdrawn" in worker.text and "Section 3" not in worker.text
