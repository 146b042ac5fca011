"""Made-up, replayed and altered parameters earn no pay and put no grade into the results."""

import pytest
from django.utils import timezone

from crowd import decisions
from grading.grades import usable_grades
from grading.models import Grade
from tests.crowd.support import Visitor, cases, launch, operator, participant, settled

pytestmark = pytest.mark.django_db


def forged(market, **changes):
    hit = market.all("hit")[0]
    return Visitor(hit["url"], market).reload(
        **({"hitId": hit["id"], "workerId": "AFORGER", "assignmentId": "3MADEUP"} | changes)
    )


@pytest.mark.parametrize("path", ["hit/", "study/", "link/", ""])
def test_a_made_up_token_opens_nothing(market, path):
    launch("mturk")
    assert Visitor(f"/work/{path}{'0' * 32}/?workerId=A1&assignmentId=31").response.status_code == 404


@pytest.mark.parametrize("changes", [{"hitId": "3OTHER"}, {"workerId": "<b>"}, {"assignmentId": ""}])
def test_malformed_parameters_are_turned_away(market, changes):
    batch = launch("mturk")
    assert forged(market, **changes).response.status_code == 403 and not batch.assignments.exists()


def forged_before_an_arrival(market, **changes):
    """Someone accepts the HIT, never opens it and returns it. Meanwhile a made-up id gets in."""
    hit = market.all("hit")[0]
    market.http.post("/mturk/groups/any/accept", data={"hit": hit["id"], "worker": "AABSENT"})
    visitor = forged(market, **changes)
    market.http.post(f"/mturk/assignments/{market.all('assignment')[0]['id']}/return")
    return visitor


def time_passes(batch):
    batch.assignments.update(deadline=timezone.now())


@pytest.mark.parametrize("other", ["nobody", "at work", "handed in", "returned"])
def test_a_previewer_cannot_read_the_review_with_a_made_up_assignment_id(market, other):
    batch = launch("mturk", 1)
    if other != "nobody":
        worker = market.accept(batch, "AONE").consent()
        assert "Section 3" in worker.text
        {"at work": worker.reload, "handed in": worker.finish, "returned": worker.give_back}[other]()
    previewer = forged(market).consent()
    assert previewer.response.status_code == 403 and "Section 3" not in previewer.text
    assert not batch.assignments.filter(worker="AFORGER").exists()
    assert "Section 3" in market.accept(batch, "ATWO").consent().text


@pytest.mark.parametrize("first_is_overdue", [False, True])
def test_workers_get_in_after_others_have_returned_the_hit(market, first_is_overdue):
    batch = launch("mturk", 1)
    for worker in [market.accept(batch, "AONE"), market.accept(batch, "ATWO")]:
        worker.give_back()
    if first_is_overdue:
        batch.assignments.filter(worker="AONE").update(deadline=timezone.now())
    for name in ("ATHREE", "AFOUR", "AFIVE"):
        assert "Section 3" in market.accept(batch, name).consent().text


def test_another_hits_acceptance_does_not_open_a_listing_whose_id_is_not_known_yet(market):
    batch = launch("mturk", 2)
    elsewhere = market.accept(batch, "AONE", position=1)
    batch.listings.filter(item__position=0).update(external_id="")
    assert forged(market, hitId=elsewhere.query["hitId"]).response.status_code == 403


def test_a_made_up_assignment_that_gets_in_does_not_count_for_the_worker_that_it_names(market):
    batch = launch("mturk", 1, graders_per_review=1)
    assert "saved" in forged_before_an_arrival(market, workerId="AONE").grade(rating=1).text
    time_passes(batch)
    assert not Grade.objects.exists() and not market.charges()
    market.accept(batch, "AONE").finish(rating=4)
    assert cases(settled(batch)) == ["not_handed_in"]
    assert [grade.fairness for grade in Grade.objects.all()] == [4]
    assert market.charges() == [("AONE", "reward", 180)]
    assert decisions.actions_for(batch.assignments.get(external_id="3MADEUP")) == []


def test_made_up_work_does_not_make_a_real_workers_answers_look_identical(market):
    batch = launch("mturk", 1)
    for made_up in ("3FIRST", "3SECOND"):
        forged_before_an_arrival(market, workerId="AONE", assignmentId=made_up).grade()
        time_passes(batch)
    market.accept(batch, "AONE").finish()
    assert usable_grades(settled(batch).venue).count() == 1


def test_a_receipt_is_good_for_one_worker_on_one_assignment(market):
    batch = launch("mturk", 2)
    honest = market.accept(batch, "AONE").finish()
    market.accept(batch, "ATWO").hand_in(honest.receipt)
    market.accept(batch, "AONE", position=1).grade().hand_in(honest.receipt)
    altered = market.accept(batch, "ATHREE").grade()
    altered.hand_in(altered.receipt[::-1])
    assert cases(settled(batch)) == ["bad_receipt", "bad_receipt", "no_work"]
    assert market.charges() == [("AONE", "reward", 180)] and Grade.objects.count() == 1

    decisions.decide(operator(batch), batch.assignments.get(worker="ATHREE"), "accept")
    assert usable_grades(settled(batch).venue).count() == len(market.charges()) == 2


def test_work_under_another_workers_id_counts_for_neither(market):
    batch = launch("mturk", 1)
    market.accept(batch, "AONE").reload(workerId="AOTHER").finish()
    assert cases(settled(batch)) == ["no_work"] and not Grade.objects.exists() and not market.charges()


def test_the_hand_in_goes_to_the_marketplace_whatever_the_address_says(market, settings):
    page = market.accept(launch("mturk")).reload(turkSubmitTo="https://elsewhere.example.org").grade()
    assert f'action="{settings.PRACTICE_URL}/mturk/externalSubmit"' in page.text
    assert f"frame-ancestors {settings.PRACTICE_URL}" in page.response["Content-Security-Policy"]
    assert "X-Frame-Options" not in page.response


def test_a_task_opens_only_with_its_own_assignments_token(market):
    batch = launch("mturk")
    victim, other = market.accept(batch, "AONE").consent(), market.accept(batch, "ATWO").consent()
    task = victim.path.split("/")[3]
    other.post(victim.answers(), f"/work/{other.path.split('/')[2]}/{task}/")
    assert not batch.assignments.filter(tasks__answers__isnull=False).exists()


def test_prolific_must_vouch_for_each_arrival(market):
    batch, other = launch("prolific"), launch("prolific")
    person, elsewhere = market.take_part(batch), market.take_part(other, 2)
    for changes in [
        {"SESSION_ID": "f" * 24},
        {"SESSION_ID": "../studies"},
        {"PROLIFIC_PID": participant(9)},
        elsewhere.query,
    ]:
        assert person.reload(**changes).response.status_code == 403
    assert batch.assignments.count() == 1


def test_replaying_a_prolific_address_gives_no_more_work_or_pay(market):
    batch = launch("prolific", 6)
    person = market.take_part(batch).finish()
    settled(batch)
    assert "completion code" in person.reload().text
    person.hand_in()
    assert usable_grades(settled(batch).venue).count() == 3 and len(market.charges()) == 1
