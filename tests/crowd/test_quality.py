from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone

from crowd.checks import Mark
from crowd.models import Task
from crowd.rehearsal import rehearse
from crowd.results import SIMULATED
from crowd.status import status_of
from grading.grades import grader_for, usable_grades
from grading.models import Grade
from inference.assessment.loading import load_venue
from inference.assessment.options import Options
from inference.assessment.selectors import gold_note
from inference.assessment.services import assess
from jobs.errors import UserError
from tests.crowd.support import cases, launch, operator, settled, visit_link
from tests.support.factories import make_grade, make_paper, make_review, make_venue, store_text

pytestmark = pytest.mark.django_db


def reasons():
    return list(Grade.objects.order_by("pk").values_list("excluded_reason", flat=True))


def unhurried(person):
    Task.objects.update(leased_at=timezone.now() - timedelta(minutes=5))
    return person


def test_a_failed_instructed_check_leaves_the_grade_out_and_frees_its_place():
    batch = launch("link", 1)
    person = visit_link(batch, participant="s1")
    person.grade(instructed=person.wrong_word())
    assert reasons() == [Mark.INSTRUCTED.label] and batch.items.get().taken == 0


def test_speed_or_sameness_alone_is_only_marked_and_both_together_are_doubtful():
    person = visit_link(launch("link", 4), participant="s1")
    person.grade(length=3)
    unhurried(person).grade(length=3)
    unhurried(person).grade(length=3)
    person.grade(length=3)
    marks = list(Task.objects.order_by("pk").values_list("marks", flat=True))
    assert marks == [["fast"], [], ["identical"], ["fast", "identical"]]
    assert reasons() == ["", "", "", "Implausibly fast; Identical answers"]


def test_a_strict_batch_leaves_out_work_with_one_mark():
    visit_link(launch("link", exclude_marked=True), participant="s1").grade()
    assert reasons() == ["Implausibly fast"]


def test_disagreeing_with_everyone_is_no_ground_for_anything():
    batch = launch("link", 1)
    for name, rating in [("s1", 4), ("s2", 4), ("s3", 1)]:
        unhurried(visit_link(batch, participant=name)).grade(rating)
    assert reasons() == ["", "", ""]


def with_gold(channel, **terms):
    paper = make_paper(make_venue())
    known, other = make_review(paper), make_review(paper)
    return launch(channel, [other], venue=paper.venue, gold={known.external_id: 3.8}, **terms)


def test_everyone_meets_a_gold_review_which_never_enters_the_results():
    batch = with_gold("link")
    assert visit_link(batch, participant="good").grade_all(4).graded == 2
    visit_link(batch, participant="bad").grade_all(1)
    assert reasons() == ["", Mark.GOLD.label]


def test_gold_answers_reach_the_model_of_quality_unless_their_grader_has_no_grade_that_counts():
    batch = with_gold("link")
    visit_link(batch, participant="good").grade_all(3)
    visit_link(batch, participant="bad").grade_all(1)
    gold = load_venue(batch.venue).edition.gold
    assert gold.known.tolist() == [batch.items.exclude(gold=None).get().gold]
    assert gold.answers.value.tolist() == [3]
    assert "too harsh" in gold_note(assess(batch.venue, Options(encoder="none")))


def test_a_missed_gold_hit_takes_out_the_workers_earlier_grades_but_not_their_pay(market):
    batch = with_gold("mturk")
    market.accept(batch, position=1).finish(1)
    assert usable_grades(settled(batch).venue).count() == 1
    market.accept(batch, position=0).finish(1)
    settled(batch)
    assert reasons() == [Mark.GOLD.label] and len(market.charges()) == 2


@pytest.mark.parametrize(("stop_at_sd", "closed"), [(0.4, True), (0.05, False)])
def test_a_review_whose_quality_is_known_well_enough_gets_no_more_graders(market, stop_at_sd, closed):
    batch = launch("mturk", 1, graders_per_review=5, stop_at_sd=stop_at_sd)
    paper = make_paper(batch.venue)
    for rating in [1, 2, 3, 4] * 3:
        review = make_review(paper)
        for worker in ("A1", "A2"):
            make_grade(review, rating, grader_for(batch.venue, f"mturk:{worker}", "mturk"))
    for number in (1, 2):
        market.arrive(batch, number).finish()
    assert (market.arrive(settled(batch), 3) is None) == closed == (batch.state == "done")


def test_agreement_is_krippendorffs_alpha():
    batch = launch("link", 4)
    for name, ratings in [("s1", [1, 2, 3, 4]), ("s2", [1, 3, 3, 4]), ("s3", [2, 2])]:
        person = visit_link(batch, participant=name)
        for rating in ratings:
            person.grade(rating)
    units = [np.array(item.review.grades.values_list("overall", flat=True)) for item in batch.items.all()]
    every = np.concatenate(units)
    within = sum((np.subtract.outer(unit, unit) ** 2).sum() / (len(unit) - 1) for unit in units)
    between = (np.subtract.outer(every, every) ** 2).sum() / (len(every) - 1)
    assert status_of(operator(batch), batch).agreement == pytest.approx(1 - within / between)


@pytest.mark.parametrize(("channel", "simulated"), [("mturk", True), ("prolific", False)])
def test_a_rehearsal_runs_its_course_and_counts_only_on_a_simulated_venue(market, channel, simulated):
    batch = launch(channel, 6, venue=make_venue(simulated=simulated), budget=200)
    rehearse(batch, seed=1)
    assert batch.state == "done" and batch.rehearsed and cases(batch) == []
    assert usable_grades(batch.venue).count() == (18 if simulated else 0)
    assert reasons().count(SIMULATED) == (0 if simulated else 18)
    market.assert_ledger_agrees(batch)


def test_simulated_workers_take_no_real_batch():
    with pytest.raises(UserError, match="only batches on the practice marketplace"):
        rehearse(launch("link"))


def test_a_worker_who_keeps_failing_is_given_no_more_paid_work(market):
    batch = launch("mturk", 4)
    for position in range(3):
        market.accept(batch, position=position).finish(recommendation="reject")
    assert "please return this HIT" in market.accept(settled(batch), position=3).text
    assert len(market.charges()) == 3


def test_a_grade_of_a_review_that_was_edited_since_is_replaced():
    batch = launch("link", 1, graders_per_review=2)
    visit_link(batch, participant="s1").grade()
    batch.venue.reviews.update(text=store_text(batch.venue, "Rewritten after the rebuttal."))
    assert settled(batch).items.get().taken == 0
