from datetime import timedelta
from decimal import Decimal

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from crowd import batches, decisions, ledger, tables
from crowd.channels import channel_of
from crowd.channels.link import access_code, address
from crowd.models import Task
from crowd.results import SPARE
from grading.grades import exclude_grade, usable_grades
from grading.models import Grade
from jobs.errors import UserError
from tests.crowd.support import Visitor, launch, operator, settled, visit_link

pytestmark = pytest.mark.django_db

YESTERDAY = timezone.now() - timedelta(days=1)


def owed(batch):
    table = tables.owed(channel_of(batch))
    return [dict(zip(table.columns, row, strict=True)) for row in table.rows]


def code(batch, number):
    return access_code(batch.links.get(), number)


def test_a_participant_grades_their_share_and_gets_a_code_of_their_own():
    batch = launch("link", 4, reviews_per_person=3)
    first, second = (visit_link(batch, participant=name).grade_all() for name in ("s1", "s2"))
    assert usable_grades(batch.venue).count() == 6
    assert sorted(batch.items.values_list("taken", flat=True)) == [1, 1, 2, 2]
    codes = [row["completion_code"] for row in owed(batch)]
    assert codes[0] in first.text and codes[1] in second.text and codes[0] != codes[1]
    assert codes[0] in visit_link(batch, participant="s1").text


def test_opening_a_link_admits_nobody_until_they_agree():
    batch = launch("link")
    assert "taking part as s1" in Visitor(address(batch.links.get()) + "?participant=s1").text
    assert batch.links.get().admitted == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"expires_at": YESTERDAY + timedelta(hours=12)}, "expired"),
        ({"cap": 1}, "as many people"),
    ],
)
def test_a_closed_link_admits_nobody_but_keeps_work_under_way(change, message):
    batch = launch("link")
    at_work = visit_link(batch, participant="s1")
    batch.links.update(**change)
    assert message in visit_link(batch, participant="s2").text
    at_work.grade()
    assert Grade.objects.count() == 1


def test_revoking_hides_the_review_at_once_and_its_open_form_no_longer_counts():
    batch = launch("link")
    at_work = visit_link(batch, participant="s1")
    channel_of(batch).revoke(operator(batch), batch.links.get().pk)
    assert "withdrawn" in visit_link(batch, participant="s2").text
    form, answers = at_work.path, at_work.answers()
    assert "Section 3" in at_work.text and "cannot be taken" in at_work.post(answers).text
    assert "Section 3" not in Visitor(form).text
    assert not Grade.objects.exists() and not batch.items.exclude(taken=0)


@pytest.mark.parametrize("participant", ["", "=cmd()", "a b", "x" * 65])
def test_a_participant_id_must_be_plain(participant):
    assert "up to 64 letters" in visit_link(launch("link"), participant=participant).text


def test_paid_work_needs_a_code_which_one_person_can_use():
    batch = launch("link", 2, reward=Decimal("1.50"), reviews_per_person=2)
    for made_up in ("", "1-000000000000", code(batch, 1).replace("1-", "2-", 1)):
        assert "not one of this link's access codes" in visit_link(batch, code=made_up).text
    visit_link(batch, code=code(batch, 1), participant="s1", visit="first browser").grade_all()
    for other in ({"participant": "s2"}, {"participant": "s1"}, {}, {"visit": "second browser"}):
        page = visit_link(batch, code=code(batch, 1), **other).text
        assert "has been used" in page and owed(batch)[0]["completion_code"] not in page
    again = visit_link(batch, code=code(batch, 1).lower(), visit="first browser")
    assert owed(batch)[0]["completion_code"] in again.text
    assert [(row["participant"], row["owed"]) for row in owed(batch)] == [("s1", "3.00")]


def test_what_is_owed_is_marked_paid_once():
    batch = launch("link", 2, reward=Decimal("1.50"), reviews_per_person=2)
    person = visit_link(batch, code=code(batch, 1)).grade(recommendation="reject")
    decisions.give_bonus(operator(batch), batch.assignments.get(), Decimal("0.25"), "Thanks")
    channel_of(batch).mark_paid(operator(batch), Decimal("1.75"))
    person.grade()
    with pytest.raises(UserError, match=r"\$1.50 is owed now"):
        channel_of(batch).mark_paid(operator(batch), Decimal("1.75"))
    (row,) = owed(batch)
    assert [row[name] for name in ("earned", "bonus", "paid", "owed")] == ["3.00", "0.25", "1.75", "1.50"]
    assert ledger.spent(batch) == Decimal("1.75")


def test_a_paid_link_hands_out_no_more_than_the_budget_covers():
    batch = launch("link", 1, graders_per_review=1, reward=Decimal(1), budget=Decimal("1.99"))
    visit_link(batch, code=code(batch, 1)).grade(recommendation="reject")
    assert "no review left" in visit_link(batch, code=code(batch, 2)).text


def test_late_work_is_kept_without_overfilling_and_steps_in_when_needed():
    batch = launch("link", 1, graders_per_review=1)
    late = visit_link(batch, participant="late")
    assert "no review left" in visit_link(batch, participant="next").text
    Task.objects.update(expires_at=YESTERDAY)
    visit_link(batch, participant="next").grade()
    late.grade()
    assert Grade.objects.get(grader__external_id="link:late").excluded_reason == SPARE

    exclude_grade(usable_grades(batch.venue).get(), "Left out by a chair")
    assert usable_grades(settled(batch).venue).get().grader.external_id == "link:late"


def test_late_work_counts_if_its_place_is_still_free():
    batch = launch("link", 1, graders_per_review=1)
    late = visit_link(batch, participant="late")
    Task.objects.update(expires_at=YESTERDAY)
    assert settled(batch).items.get().taken == 0
    late.grade()
    assert usable_grades(batch.venue).count() == batch.items.get().taken == 1


def test_nobody_is_given_a_review_twice_even_in_another_batch():
    first = launch("link", 1)
    visit_link(first, participant="s1").grade_all()
    batches.stop(operator(first), first)
    again = launch("link", [first.items.get().review], venue=first.venue)
    assert "no review left" in visit_link(again, participant="s1").text


def test_a_form_sent_twice_makes_one_grade():
    person = visit_link(launch("link", 3), participant="s1")
    path, answers = person.path, person.answers()
    person.post(answers, path).post(answers, path)
    assert Grade.objects.count() == 1 and "Review 2 of 5" in person.text


def test_a_grade_takes_few_statements():
    person = visit_link(launch("link", 3), participant="s1")
    with CaptureQueriesContext(connection) as captured:
        person.grade()
    assert "Review 2 of 5" in person.text
    # Sending one grade, claiming the next review and showing it. The test's own transaction adds savepoints.
    assert len([query for query in captured if "SAVEPOINT" not in query["sql"]]) <= 18


def test_a_task_opens_only_at_its_own_address():
    batch = launch("link", 2, graders_per_review=1)
    mine, theirs = (visit_link(batch, participant=name).path for name in ("s1", "s2"))
    for number in (theirs.split("/")[-2], 10**30):
        assert Visitor(f"{mine.rsplit('/', 2)[0]}/{number}/").path == mine


def test_an_error_or_a_reload_loses_nothing():
    person = visit_link(launch("link"), participant="s1")
    assert "Not sent yet" in person.post({"feedback": "Half a thought"}).text
    assert "Half a thought" in Visitor(person.path).text


def test_a_few_reviews_can_be_skipped():
    batch = launch("link", 5)
    person = visit_link(batch, participant="s1")
    for _ in range(3):
        person.post({"skip": ""})
    assert "cannot skip" in person.post({"skip": ""}).text
    assert sum(batch.items.values_list("taken", flat=True)) == 1


def test_a_pause_keeps_people_waiting_without_ending_their_turn():
    batch = launch("link", 3)
    person = visit_link(batch, participant="s1")
    batches.pause(operator(batch), batch)
    assert "paused" in person.grade().text
    batches.resume(operator(batch), batch)
    assert "Review 2 of 5" in visit_link(batch, participant="s1").text
