"""A paid link under faults; see crowd_faults. Its audit trusts only what the participants remember."""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from decimal import Decimal
from itertools import count
from typing import Any

from django.db import connection
from django.utils import timezone

from benchmarks.crowd_fault_run import DUPLICATES, GRADERS, publish_at_once
from crowd import batches, ledger, syncing, work
from crowd.channels.link import OpenLink, access_code
from crowd.models import Assignment, Batch, Task
from crowd.status import status_of
from grading.grades import usable_grades
from jobs.database import snapshot
from jobs.errors import UserError
from tests.crowd.support import filled_form
from tests.support.factories import make_paper, make_review, make_venue
from venues.access import Viewer

REWARD = Decimal(2)
AT_ONCE = 4
# For each review that a person is given.
LEAVES, FINISHES_EARLY = 0.15, 0.05
COMES_BACK_LATE = 0.3


class LinkRun:
    def __init__(self, reviews: int, seed: int) -> None:
        venue = make_venue(simulated=True)
        self.seed, self.chair = seed, Viewer.operator(venue)
        review_ids = [make_review(make_paper(venue)).pk for _ in range(reviews)]
        terms: dict[str, Any] = {"graders_per_review": GRADERS, "reward": REWARD, "contact": "pc@example.org"}
        drafts = [batches.create_batch(self.chair, "link", review_ids, **terms) for _ in range(2)]
        self.batch = publish_at_once(self.chair, drafts)
        self.link = OpenLink(self.batch).add_link("Everyone", 100 * reviews, 7)
        self.taken: list[str] = []  # a person's id for each grade that they were told was saved
        self.left: list[tuple[Assignment, Task]] = []
        self.events: list[str] = []
        self.paid = self.most_over_budget = Decimal(0)

    def play(self) -> tuple[dict[str, Any], dict[str, int]]:
        """Returns what happened, and the count of each kind of violation."""
        started, numbers = time.monotonic(), count(1)
        with ThreadPoolExecutor(AT_ONCE + 1) as pool:
            before = -1
            while not self.batch.is_over and len(self.taken) + len(self.left) > before:
                before = len(self.taken) + len(self.left)
                turns = [pool.submit(self.take_part, next(numbers)) for _ in range(AT_ONCE)]
                self.act_as_the_admin()
                for turn in turns:
                    turn.result()
                syncing.sync(self.batch)
        self.act_as_the_admin()
        return self.figures(time.monotonic() - started), self.violations()

    def take_part(self, number: int) -> None:
        luck, batch = random.Random(f"{self.seed} {number}"), Batch.objects.get(pk=self.batch.pk)
        with suppress(UserError):  # There may be no review, or no money, left.
            if self.left and luck.random() < COMES_BACK_LATE:
                self.events.append("late")
                self.send(*luck.choice(self.left))
        with suppress(UserError):
            person = OpenLink(batch).admit(self.link, f"p{number}", access_code(self.link, number))
            while task := work.advance(person):
                if luck.random() < LEAVES or number == 1:
                    Task.objects.filter(pk=task.pk).update(expires_at=timezone.now())
                    self.left.append((person, task))
                    break
                if luck.random() < FINISHES_EARLY and work.may_finish_now(person):
                    self.events.append("early")
                    work.finish_now(person)
                    break
                for _ in range(1 + (luck.random() < DUPLICATES)):
                    self.send(person, task)
        connection.close()

    def send(self, person: Assignment, task: Task) -> None:
        self.events.append("form")
        if work.submit(person, task, filled_form(task)):
            self.taken.append(person.worker)

    def act_as_the_admin(self) -> None:
        """Pay from the list while people go on working."""
        channel = OpenLink(self.batch)
        with snapshot():
            self.most_over_budget = max(self.most_over_budget, -channel.room())
            owed = channel.owed()
        with suppress(UserError):  # Someone has earned more since.
            channel.mark_paid(self.chair, owed)
            self.paid += owed

    def figures(self, seconds: float) -> dict[str, Any]:
        batch, events = self.batch, Counter(self.events)
        return {
            "Reviews x graders": f"{batch.items.count()} x {GRADERS} ({batch.state}, {seconds:.0f} s)",
            "People who left": len(self.left),
            "Came back late, finished early": f"{events['late']}, {events['early']}",
            "Forms sent (taken)": f"{events['form']} ({len(self.taken)})",
            "Grades (counted)": f"{batch.venue.grades.count()} ({usable_grades(batch.venue).count()})",
            "Budget": batch.budget,
            "Paid": self.paid,
        }

    def violations(self) -> dict[str, int]:
        batch, earned = self.batch, Counter(self.taken)
        paid = {account.assignment.worker: account.paid for account in OpenLink(batch).accounts()}
        counted = Counter(usable_grades(batch.venue).values_list("review", flat=True))
        return {
            "Overlapping batches opened": batch.venue.batches.exclude(state=Batch.State.DRAFT).count() - 1,
            "Stalled with money that nobody earned": int(
                not batch.is_over and batch.budget - self.paid >= REWARD
            ),
            "Cents still promised": int(100 * status_of(self.chair, batch).promised),
            "People paid the wrong amount": sum(
                amount != REWARD * earned[who] for who, amount in paid.items()
            ),
            "Forms lost": abs(len(self.taken) - batch.venue.grades.count()),
            "Reviews overfilled": sum(grades > GRADERS for grades in counted.values()),
            "Cents over budget at any look": int(100 * self.most_over_budget),
            "Cents between ledger and payments": abs(int(100 * (ledger.spent(batch) - self.paid))),
        }
