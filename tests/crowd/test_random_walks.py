"""A batch as a state machine. Seeded walks take any step that a person or the clock could, and after each:

- what is promised and spent is within the budget;
- once the batch has ended and its work is settled, nothing stays promised;
- every open task has a person who can see it and has been told;
- an adaptive batch keeps within its limit of grades, and nobody on a committee goes over their cap.
"""

import os
import random
from collections import Counter
from contextlib import suppress
from decimal import Decimal
from itertools import count

import pytest
from django.db.models import Count, Q
from django.utils import timezone

from crowd import adaptive, batches, controls, decisions, work
from crowd.channels import channel_of
from crowd.channels.link import access_code
from crowd.models import Task
from crowd.peers import mail, passing_on, queue
from crowd.status import status_of
from grading.grades import Answers, exclude_grade, usable_grades
from grading.rubric import CRITERIA
from jobs.errors import UserError
from tests.crowd.support import (
    LONG_REASON,
    filled_form,
    launch,
    launch_adaptive,
    operator,
    settled,
    with_concerns,
)
from tests.support.factories import relate, store_text, viewer_of
from tests.support.peers import client_at, held, make_committee, sync
from venues.access import Viewer
from venues.models import Member
from venues.services import mark_changed
from venues.signin import guest_account_for, make_link

pytestmark = pytest.mark.django_db

SEEDS = int(os.environ.get("PEERLENS_TEST_WALKS", 2))


class Walk:
    steps: dict[str, int]  # methods, with their weights

    def __init__(self, batch, seed, let_pass):
        self.batch, self.chair, self.let_pass = batch, operator(batch), let_pass
        self.random, self.numbers, self.taken = random.Random(seed), count(1), []

    def run(self, length):
        for name in self.random.choices(list(self.steps), list(self.steps.values()), k=length):
            if self.batch.state != "running" and self.random.random() < 0.3:
                name = "resume"
            with suppress(UserError):  # A refusal is a fair answer to any step.
                getattr(self, name)()
                self.taken.append(name)
            self.batch.refresh_from_db()
            self.check()
            taken = self.batch.items.annotate(held=Count("tasks", filter=Q(tasks__holds_place=True)))
            assert all(item.taken == item.held <= item.wanted for item in taken), self.taken
            if self.batch.adaptive:
                assert all(item.wanted <= item.most <= self.batch.graders_per_review for item in taken)
                assert adaptive.free_places(self.batch) >= 0, self.taken
        assert len(set(self.taken)) > len(self.steps) / 2, "Too few steps were possible to test much"

    def pick(self, rows):
        if not (rows := list(rows)):
            raise UserError("There is none.")
        return self.random.choice(rows)

    def control(self):
        controls.apply(self.chair, self.batch, self.pick(["pause", "extend"]), days=2)

    def resume(self):
        controls.apply(self.chair, self.batch, "resume")

    def import_changes(self):
        reviews = self.batch.venue.reviews
        edited = {"text": store_text(self.batch.venue, f"Version {next(self.numbers)}.")}
        change = self.pick([edited, edited, edited, {"removed": True}])
        reviews.filter(pk=self.pick(reviews.order_by("pk")).pk).update(**change)
        mark_changed(self.batch.venue)


class PaidWalk(Walk):
    """It keeps its own count of what people have earned, to hold the batch's figures to."""

    def exclude(self):
        exclude_grade(self.pick(usable_grades(self.batch.venue).order_by("pk")), "Left out by a chair")

    def set_budget(self):
        batches.set_budget(self.chair, self.batch, self.batch.budget + self.pick([-6, -2, 4]))

    def bonus(self):
        person = self.pick(self.batch.assignments.order_by("pk"))
        decisions.give_bonus(self.chair, person, Decimal(1), "Thank you.")

    def sync(self):
        settled(self.batch)

    def check(self):
        status = status_of(self.chair, self.batch)
        assert status.promised >= 0 and status.promised + status.spent <= self.batch.budget, self.taken
        assert self.could_cost() <= self.batch.budget, self.taken

    def end(self):
        controls.apply(self.chair, self.batch, "stop")
        self.settle()
        self.check()
        status = status_of(self.chair, self.batch)
        assert (status.promised, status.spent) == (0, self.could_cost()), self.taken


class LinkWalk(PaidWalk):
    steps = {"arrive": 6, "come_back": 3, "send": 10, "skip": 1, "finish": 1, "wait": 3, "sync": 2, "pay": 1}
    steps |= dict.fromkeys(["control", "import_changes", "exclude", "set_budget", "bonus", "revoke"], 1)

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.forms, self.earned = [], 0  # forms that people have open, and what they are owed for certain

    def arrive(self):
        channel, number = channel_of(self.batch), next(self.numbers)
        link = channel.add_link("", 1, 30)
        self.open_page(channel.admit(link, f"p{number}", access_code(link, 1)))

    def open_page(self, person):
        if task := work.advance(person):
            self.forms.append(task.pk)
            assert work.may_read(person) and not task.item.review.removed, self.taken

    def come_back(self):
        person = self.pick(self.batch.assignments.order_by("pk"))
        work.go_on(person)
        self.open_page(person)

    def open_form(self):
        return self.pick(Task.objects.filter(pk__in=self.forms, state="open").order_by("pk"))

    def send(self):
        task = self.open_form()
        if work.submit(task.assignment, task, filled_form(task, careful=self.random.random() > 0.15)):
            self.earned += self.batch.reward
            self.open_page(task.assignment)

    def skip(self):
        task = self.open_form()
        work.skip(task.assignment, task)

    def finish(self):
        work.finish_now(self.open_form().assignment)

    def bonus(self):
        super().bonus()
        self.earned += 1

    def revoke(self):
        channel_of(self.batch).revoke(self.chair, self.pick(self.batch.links.all()).pk)

    def wait(self):
        self.let_pass(minutes=self.pick([20, 90]))

    def pay(self):
        channel_of(self.batch).mark_paid(self.chair, channel_of(self.batch).owed())

    def could_cost(self):
        in_time = self.batch.tasks.filter(state="open", expires_at__gt=timezone.now())
        assert not in_time.filter(Q(assignment__link__revoked=True) | ~Q(pk__in=self.forms)), self.taken
        return self.earned + in_time.count() * self.batch.reward

    def settle(self):
        self.let_pass(hours=2)
        with suppress(UserError):
            self.come_back()
        self.pay()


class ProlificWalk(PaidWalk):
    steps = {
        "arrive": 6,
        "finish": 5,
        "hand_in_nothing": 2,
        "give_back": 2,
        "wait": 1,
        "sync": 6,
        "decide": 3,
    }
    steps |= dict.fromkeys(["control", "import_changes", "exclude", "set_budget", "bonus"], 1)

    def __init__(self, market, *arguments):
        super().__init__(*arguments)
        self.market, self.people = market, []

    def arrive(self):
        self.people.append(self.pick(filter(None, [self.market.take_part(self.batch, next(self.numbers))])))

    def someone_at_work(self):
        working = self.batch.assignments.filter(state="working").values_list("external_id", flat=True)
        return self.pick(person for person in self.people if person.query["SESSION_ID"] in working)

    def finish(self):
        person = self.someone_at_work()
        assignment = self.batch.assignments.get(external_id=person.query["SESSION_ID"])
        while task := work.advance(assignment):
            work.submit(assignment, task, filled_form(task, careful=self.random.random() > 0.15))
        person.hand_in(self.batch.completion_code)

    def hand_in_nothing(self):
        self.someone_at_work().hand_in("NOCODE")

    def give_back(self):
        self.pick(self.people).give_back()

    def decide(self):
        person = self.pick(
            each for each in self.batch.assignments.order_by("pk") if decisions.actions_for(each)
        )
        decisions.decide(self.chair, person, self.pick(decisions.actions_for(person)), LONG_REASON)

    def wait(self, hours=4):
        self.market.store.seconds_ahead = self.let_pass(hours=hours).total_seconds()

    def could_cost(self):
        """By Prolific's own records."""
        (study,), listing = self.market.all("study"), self.batch.listings.get()
        statuses = Counter(each["status"] for each in self.market.all("submission"))
        under_way = statuses["ACTIVE"] + statuses["AWAITING REVIEW"]
        unpaid = (
            study["total_available_places"] - statuses["APPROVED"]
            if study["status"] == "ACTIVE"
            else under_way
        )
        charged = sum(paid["amount"] + paid["fee"] for paid in self.market.all("charge"))
        return Decimal(charged) / 100 + unpaid * (listing.reward + listing.fee)

    def settle(self):
        self.sync()
        self.wait(hours=22 * 24)  # until Prolific has paid whatever nobody decided on
        self.sync()


class CommitteeWalk(Walk):
    steps = {
        "grade": 6,
        "skip": 3,
        "conflict": 2,
        "opt": 2,
        "pass_on": 2,
        "import_changes": 2,
        "use_guest_link": 1,
    }
    steps |= dict.fromkeys(["control", "chairs_conflict", "change_address", "wait"], 1)

    def __init__(self, committee, mailbox, *arguments):
        super().__init__(*arguments)
        self.committee, self.mailbox, self.guests = committee, mailbox, set()
        self.open_since = {}  # for each open task, how many messages had been sent before it opened
        self.sent = 0

    def viewer(self, member):
        if member.pk in self.guests:
            return Viewer.of(guest_account_for(member), self.batch.venue.slug)
        return viewer_of(member)

    def someones_task(self):
        """Which task a person holds is drawn by lot, so a seed fixes the steps but not their tasks."""
        task = self.pick(held(self.batch, state="open").order_by("pk"))
        return self.viewer(task.grader.member), task

    def someone(self):
        return Member.objects.get(pk=self.pick(self.committee.reviewers).pk)

    def grade(self):
        queue.submit(*self.someones_task(), Answers(dict.fromkeys(CRITERIA, self.pick([1, 3, 4, 4]))))

    def skip(self):
        queue.skip(*self.someones_task())

    def conflict(self):
        queue.declare_conflict(*self.someones_task())

    def opt(self):
        member = self.someone()
        (queue.opt_in if queue.has_opted_out(member) else queue.opt_out)(member)

    def pass_on(self):
        passing_on.pass_on(self.chair, self.batch, self.pick(passing_on.When))

    def chairs_conflict(self):
        chair = self.committee.chair
        relate(
            chair,
            self.pick(paper for paper in self.committee.papers if not chair.relations.filter(paper=paper)),
        )

    def use_guest_link(self):
        mail.mail_merge(viewer_of(self.committee.chair), self.batch)
        member = self.someone()
        client_at(make_link(guest_account_for(member)))
        self.guests.add(member.pk)

    def change_address(self):
        Member.objects.filter(pk=self.someone().pk).update(email=f"new{next(self.numbers)}@example.org")

    def wait(self):
        self.let_pass(days=1)

    def check(self):
        sync(self.batch)
        tasks = list(held(self.batch, state="open").select_related("grader__member"))
        self.open_since = {task.pk: self.open_since.get(task.pk, self.sent) for task in tasks}
        self.sent = len(self.mailbox)
        loads = Counter(held(self.batch).values_list("grader", flat=True))
        assert max(loads.values(), default=0) <= self.batch.reviews_per_person, self.taken
        if self.batch.state != "running":
            return
        members = {task.grader.member for task in tasks}
        seen = {task.pk for member in members for task in queue.open_tasks_of(self.viewer(member))}
        for task in tasks:
            assert task.pk in seen, self.taken
            told = [message.to for message in self.mailbox[self.open_since[task.pk] :]]
            assert [task.grader.member.email] in told, self.taken


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_paid_link(seed, let_pass):
    batch = launch("link", 6, graders_per_review=2, reward=Decimal(2), budget=Decimal(24))
    walk = LinkWalk(batch, seed, let_pass)
    walk.run(50)
    walk.end()


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_prolific_study(market, seed, let_pass):
    walk = ProlificWalk(
        market, launch("prolific", 4, reviews_per_person=2, graders_per_review=2), seed, let_pass
    )
    walk.run(35)
    walk.end()


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_committee(mailoutbox, let_pass, seed):
    committee = make_committee(5)
    batch = committee.launch(spread=("co-reviewers", "committee")[seed % 2], graders_per_review=2)
    walk = CommitteeWalk(committee, mailoutbox, batch, seed, let_pass)
    walk.check()
    walk.run(25)


@pytest.mark.parametrize("seed", range(SEEDS // 2))
def test_an_adaptive_paid_link(seed, let_pass):
    walk = LinkWalk(launch_adaptive("link", 12, 5, reward=Decimal(2)), seed, let_pass)
    walk.run(50)
    walk.end()


@pytest.mark.parametrize("seed", range(SEEDS // 2))
def test_an_adaptive_prolific_study(market, seed, let_pass):
    walk = ProlificWalk(market, launch_adaptive("prolific", 12, 5, reviews_per_person=2), seed, let_pass)
    walk.run(35)
    walk.end()


@pytest.mark.parametrize("seed", range(SEEDS // 2))
def test_an_adaptive_committee(mailoutbox, let_pass, seed):
    committee = make_committee(5)
    with_concerns(committee.venue)
    spread = ("committee", "co-reviewers")[seed % 2]
    batch = committee.launch(strategy="concern", top=6, spread=spread, reviews_per_person=4)
    walk = CommitteeWalk(committee, mailoutbox, batch, seed, let_pass)
    walk.check()
    walk.run(25)
