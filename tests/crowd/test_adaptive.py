"""Batches that ask for more graders only while a verdict is open. The reviews and grades are simulated."""

from decimal import Decimal
from io import StringIO

import pytest
from django.core.management import call_command
from django.urls import reverse

from crowd import batches
from crowd.channels.link import access_code
from crowd.forms import BatchForm
from crowd.models import Batch
from crowd.peers import passing_on, queue
from crowd.plans import plan_of, verdicts_of
from crowd.rehearsal import rehearse
from crowd.status import status_of
from grading.grades import Answers, exclude_grade
from grading.rubric import CRITERIA
from inference.models.assessment import SampledReview
from tests.crowd.support import launch_adaptive, operator, settled, visit_link, with_concerns
from tests.support.factories import client_of, make_grade, make_paper, make_review, run_jobs, viewer_of
from tests.support.peers import held, make_committee, sync
from venues.access import Viewer

pytestmark = pytest.mark.django_db


@pytest.fixture
def committee():
    committee = make_committee()
    with_concerns(committee.venue)
    return committee


def answer(batch, item, rating):
    task = held(batch, item=item, state="open").earliest("pk")
    grade = queue.submit(viewer_of(task.grader.member), task, Answers(dict.fromkeys(CRITERIA, rating)))
    sync(batch)
    item.refresh_from_db()
    return grade


def test_a_review_gets_graders_while_its_verdict_is_open_and_then_frees_its_places(committee, mailoutbox):
    batch = committee.launch(strategy="concern", top=3, spread="committee", random_share=0)
    sound, poor, disputed = batch.items.order_by("position")
    assert (held(batch).count(), batch.grade_limit) == (3, 9)

    cleared = answer(batch, sound, 4)
    assert (sound.settled, sound.taken, batch.items.count()) == (True, 1, 3)
    answer(batch, poor, 1)
    assert (poor.settled, poor.taken) == (False, 2)
    assert not held(batch, told_at=None).exists()
    answer(batch, poor, 1)
    assert (poor.settled, poor.taken) == (True, 2)
    (joined,) = batch.items.filter(joined=True)
    assert (joined.review, joined.taken) == (committee.venue.reviews.order_by("pk")[3], 1)

    answer(batch, disputed, 1)
    answer(batch, disputed, 4)
    assert (disputed.settled, disputed.taken) == (False, 3)
    page = client_of(committee.chair).get(committee.url("batch", batch.pk)).text
    assert "2 reviews need no more graders, and 1 joined" in page

    exclude_grade(cleared, "Careless")
    sync(batch)
    sound.refresh_from_db()
    assert (sound.settled, sound.most) == (False, 1), "Its places have gone to the review that joined"


def test_reviews_join_only_while_people_have_room(committee):
    batch = committee.launch(strategy="concern", top=3, spread="committee", reviews_per_person=1)
    for _ in range(3):
        for item in batch.items.filter(tasks__state="open"):
            answer(batch, item, 4)
    people = list(held(batch).values_list("grader", flat=True))
    assert 3 < len(people) == len(set(people)) <= batch.grade_limit == 6
    assert not batch.items.filter(taken=0).exists()


def test_a_grader_who_does_not_answer_holds_no_review_up(committee, let_pass):
    batch = committee.launch(strategy="concern", top=1, days_open=6)
    let_pass(days=1)
    sync(batch)
    assert held(batch).count() == 1
    let_pass(days=1, hours=1)
    sync(batch)
    assert held(batch).count() == 2


def test_nothing_that_a_chair_sees_depends_on_the_grades_of_their_own_review(committee):
    chair, own = committee.chair, committee.venue.reviews.earliest("pk")
    own.reviewer = chair
    own.save()
    batch = committee.launch(strategy="concern", top=2, spread="committee", graders_per_review=2)
    item = batch.items.get(review=own)
    assert item.taken == 2

    def seen():
        viewer = viewer_of(chair)
        return plan_of(viewer, batch), verdicts_of(viewer, batch), status_of(viewer, batch)

    before = seen()
    answer(batch, item, 4)
    answer(batch, item, 4)
    assert seen() == before and not item.settled


def test_a_chairs_graded_review_is_not_chosen_by_its_grades(committee):
    own = committee.venue.reviews.earliest("pk")
    own.reviewer = committee.chair
    own.save()
    viewer = Viewer.operator(committee.venue)
    assert own.pk in batches.choose_reviews(viewer, "concern").review_ids
    make_grade(own, 1)
    assert own.pk not in batches.choose_reviews(viewer, "concern").review_ids


def test_the_plan_gives_true_coverage_and_the_command_keeps_fixed_graders_unless_asked(committee):
    lone = make_review(make_paper(committee.venue), reviewer=committee.reviewers[0])
    with_concerns(committee.venue)

    def create(*arguments):
        out = StringIO()
        call_command("batch", "create", committee.venue.slug, "--channel", "peers", *arguments, stdout=out)
        return out.getvalue(), Batch.objects.latest("pk")

    said, batch = create()
    assert "19 reviews: 18 with 2 graders, 1 with no grader" in said and not batch.adaptive
    assert "It asks 6 people for 36 grades (about 72 minutes)." in said
    assert "hold about 7 poor ones" in said
    assert (
        "3 of the venue's 8 poor ones. As many drawn at random would hold 2"
        in create("--strategy", "concern", "--top", "6", "--random-share", "0")[0]
    )
    assert not create("--strategy", "concern", "--fixed-graders")[1].adaptive

    said, batch = create("--strategy", "concern")
    assert "18 with up to 2 graders" in said
    assert "18 grades (about 36 minutes), and never asks for more than 36 grades" in said
    passing_on.pass_on(operator(batch), batch)
    assert (batch.items.get(review=lone).taken, batch.grade_limit) == (1, 39)


def test_the_browser_defaults_to_concern_and_the_random_tenth_is_recorded_at_the_launch():
    committee = make_committee()  # not read yet, which the draft's job sees to
    client, url = client_of(committee.chair), committee.url("launch")
    form = client.get(url).context["form"]
    terms = {field.name: field.value() for field in form if field.value()}
    client.post(url, terms | {"amount": 10, "unit": "top"})
    run_jobs()
    batch = Batch.objects.get()
    assert batch.adaptive and "It starts by asking" in client.get(committee.url("batch", batch.pk)).text
    assert not SampledReview.objects.exists()
    client.post(committee.url("control", batch.pk), {"action": "launch"})
    assert batch.items.filter(review=SampledReview.objects.get().review_id).exists()


def test_an_edited_draft_stays_adaptive_and_keeps_its_sample(committee):
    viewer = viewer_of(committee.chair)

    def save(draft=None, **changes):
        terms = {each.name: each.value() for each in BatchForm(viewer, "link", draft=draft)}
        form = BatchForm(viewer, "link", terms | {"unit": "top"} | changes, draft)
        assert form.is_valid(), form.errors
        return form.save_draft()

    first = save()
    second = save(first, graders_per_review=2)
    assert (second.adaptive, second.grade_limit, second.sample) == (True, 20, first.sample) and first.sample
    page = client_of(committee.chair).get(reverse("crowd:batch", args=[viewer.venue.slug, second.pk])).text
    assert "10 reviews, up to 2 graders each" in page and "your statement covers them too" in page


@pytest.mark.parametrize(("budget", "joined"), [(None, 1), (Decimal(4), 0)])
def test_reviews_join_a_paid_link_only_as_far_as_the_budget_goes(budget, joined):
    batch = launch_adaptive("link", 6, 2, reward=Decimal(1), reviews_per_person=2)
    assert batch.confirmed_cost == 6
    if budget:
        batches.set_budget(operator(batch), batch, budget)
    visit_link(batch, code=access_code(batch.links.get(), 1)).grade_all(4)
    settled(batch)
    assert (batch.items.filter(joined=True).count(), batch.state) == (joined, "running" if joined else "done")


@pytest.mark.parametrize("channel", ["mturk", "prolific"])
def test_a_marketplace_batch_covers_more_reviews_for_the_confirmed_cost(market, channel):
    batch = launch_adaptive(channel, 9, 3, reviews_per_person=1)
    batch.venue.simulated = True
    batch.venue.save()
    rehearse(batch, truth=lambda review: dict.fromkeys(CRITERIA, 3.8))
    assert batch.state == "done" and batch.items.count() > 3
    assert held(batch).count() <= batch.grade_limit == 9
    market.assert_ledger_agrees(batch)
