"""The fault run itself; see crowd_faults. Its audit trusts only the marketplace's own records."""

import random
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import timedelta
from decimal import Decimal
from typing import Any

from django.conf import settings
from django.db import connection
from django.db.models import F
from django.utils import timezone

from crowd import batches, decisions, ledger, syncing, work
from crowd.channels import channel_of
from crowd.channels.calls import MarketError
from crowd.models import Assignment, Batch, Listing, Mismatch, Payment, Task
from crowd.practice import hits, studies
from crowd.practice.faults import Faults
from crowd.practice.server import PracticeMarketplace, in_background
from crowd.practice.store import Store
from crowd.rehearsal import SimulatedCrowd
from crowd.status import status_of
from grading.grades import usable_grades
from grading.models import Grade
from jobs.errors import UserError
from jobs.models import Job
from jobs.runner import start_job
from tests.support.factories import make_paper, make_review, make_venue
from tests.support.site import Site
from venues.access import Viewer

GRADERS = 3
FAULT_RATE = 0.1
# Shares of arrivals.
RETURNS, NEVER_HANDS_IN, NO_WORK, DUPLICATES, BONUSES = 0.04, 0.03, 0.02, 0.2, 0.15
LEAVES = 0.04  # without a word, so that the time runs out
BONUS = Decimal("0.35")
REJECTION = "You handed this in without filling in the form on our site, so there is no work to review. " * 2
LONGEST_SECONDS = 3600


def publish_at_once(chair: Viewer, drafts: list[Batch]) -> Batch:
    """Publish them all at the same moment, as two chairs might, and return the first that opened."""

    def publish(draft: Batch) -> None:
        with suppress(UserError):
            while draft.state == Batch.State.DRAFT:
                with suppress(MarketError):
                    batches.publish(chair, draft, cost=channel_of(draft).quote().total, statement="public")
        connection.close()

    with ThreadPoolExecutor(len(drafts)) as pool:
        list(pool.map(publish, drafts))
    return chair.venue.batches.exclude(state=Batch.State.DRAFT).earliest("pk")


class DyingWorker(threading.Thread):
    """Keeps a real worker process syncing the batch, and kills it in the middle of a call."""

    def __init__(self, site: Site, batch: Batch, seed: int, calls_a_life: int) -> None:
        super().__init__()
        self.site, self.batch, self.calls_a_life = site, batch, calls_a_life
        self.random = random.Random(seed)
        self.process: subprocess.Popen | None = None
        self.calls_left = self.kills = self.crashes = 0
        self.finished = threading.Event()

    def run(self) -> None:
        while not self.finished.is_set():
            # The first life ends while the batch is being published.
            self.calls_left = self.random.randint(1, 2 * self.calls_a_life if self.kills else 8)
            self.process = subprocess.Popen(self.site.command("worker", "--lane=quick"), env=self.site.env)
            while self.process.poll() is None and not self.finished.is_set():
                self._sync_once(self.process)
            self.process.kill()
            self.process.wait()
        connection.close()

    def _sync_once(self, process: subprocess.Popen) -> None:
        job = start_job("sync_batch", "Syncing", {"batch": self.batch.pk, "at": time.time()})
        while not job.is_finished and process.poll() is None and not self.finished.wait(0.05):
            job.refresh_from_db()
        self.crashes += job.state == Job.State.FAILED and "unexpected" in job.message

    def after_call(self) -> None:
        """The call has had its effect, and its answer has not been sent."""
        self.calls_left -= 1
        if self.calls_left == 0 and self.process:
            self.kills += 1
            # At once, or a moment later, while the answer is being written down.
            threading.Timer(self.random.choice([0, self.random.uniform(0, 0.03)]), self.process.kill).start()
            time.sleep(0.002)


class UnrulyCrowd(SimulatedCrowd):
    """Remembers every form that it sends, and sends some twice."""

    def __init__(self, batch: Batch, seed: int) -> None:
        super().__init__(batch, seed)
        self.sent: dict[int, dict[str, float]] = {}
        self.duplicates = 0

    def send(self, assignment: Assignment, task: Task) -> None:
        form = self.filled_form(task)
        self.sent[task.pk] = dict(form.answers().ratings)
        work.submit(assignment, task, form)
        if self.random.random() < DUPLICATES:
            self.duplicates += 1
            work.submit(assignment, task, self.filled_form(task))

    def admit(self, listing: Listing, query: dict[str, str]) -> Assignment:
        """A person whom the marketplace could not confirm reloads the page."""
        while True:
            with suppress(MarketError):
                return super().admit(listing, query)


class FaultRun:
    def __init__(self, site: Site, channel: str, reviews: int, seed: int, calls_a_life: int) -> None:
        self.site, self.seed, self.random = site, seed, random.Random(seed)
        venue = make_venue(simulated=True)
        self.chair = Viewer.operator(venue)
        review_ids = [make_review(make_paper(venue)).pk for _ in range(reviews)]
        self.drafts = [
            batches.create_batch(self.chair, channel, review_ids, graders_per_review=GRADERS)
            for _ in range(2)
        ]
        self.batch = self.drafts[0]
        self.leavers = 0
        self.store = Store(site.home / f"{channel}.sqlite3")
        self.faults = Faults(FAULT_RATE, seed, stall_seconds=settings.MARKETPLACE_TIMEOUT + 0.2)
        self.marketplace = PracticeMarketplace(self.store, self.faults)
        self.worker = DyingWorker(site, self.batch, seed, calls_a_life)
        self.handed_in: list[Assignment] = []
        self.unrewarded: list[Assignment] = []
        self.bonuses: set[str] = set()

    def serve(self, environ: dict[str, Any], start_response: Callable) -> Iterable[bytes]:
        reply = self.marketplace(environ, start_response)
        if "HTTP_AUTHORIZATION" in environ:
            self.worker.after_call()
        return reply

    def play(self) -> tuple[dict[str, Any], dict[str, int]]:
        """Returns what happened, and the count of each kind of violation."""
        started = time.monotonic()
        with closing(self.store), in_background(self.serve) as url:
            settings.PRACTICE_URL = self.site.env["PEERLENS_PRACTICE_URL"] = url
            batch = self.batch = self.worker.batch = publish_at_once(self.chair, self.drafts)
            self.crowd = UnrulyCrowd(batch, self.seed)
            self.worker.start()
            try:
                while self.unrewarded or syncing.due().filter(pk=batch.pk).exists():
                    if time.monotonic() > started + LONGEST_SECONDS:
                        raise TimeoutError("The batch never settled.")
                    self.work_a_while()
                    self.act_as_the_admin()
                    time.sleep(0.2)
            finally:
                self.worker.finished.set()
                self.worker.join()
            with self.store.transaction():
                return self.figures(time.monotonic() - started), self.violations()

    def work_a_while(self) -> None:
        crowd = self.crowd
        for assignment in crowd.arrivals():
            luck = self.random.random()
            if luck < RETURNS:
                with suppress(UserError):  # There may be no review to give.
                    work.advance(assignment)
                crowd.give_back(assignment)
            elif luck > 1 - LEAVES or not self.leavers:
                self.leave(assignment)
            elif luck < RETURNS + NO_WORK:
                crowd.hand_in(assignment)
            elif not crowd.grade(assignment):
                return
            elif luck < RETURNS + NO_WORK + NEVER_HANDS_IN:
                crowd.give_back(assignment)
            elif crowd.hand_in(assignment):
                self.handed_in.append(assignment)
                if self.random.random() < DUPLICATES:
                    crowd.hand_in(assignment)
                if self.random.random() < BONUSES:
                    self.unrewarded.append(assignment)

    def leave(self, assignment: Assignment) -> None:
        """Take a review and vanish. The time allowed runs out at once, on both sides."""
        with suppress(UserError):
            work.advance(assignment)
        self.leavers += 1
        with self.store.transaction():
            kind, clock = (
                ("assignment", "deadline") if self.batch.channel == "mturk" else ("submission", "started")
            )
            if held := self.store.get(kind, assignment.external_id):
                self.store.change(held, **{clock: 1})
        Assignment.objects.filter(pk=assignment.pk).update(deadline=timezone.now())
        assignment.tasks.exclude(expires_at=None).update(expires_at=timezone.now())

    def act_as_the_admin(self) -> None:
        batch = self.batch
        batch.refresh_from_db()
        for assignment in list(self.unrewarded):
            assignment.refresh_from_db()
            if assignment.state == Assignment.State.APPROVED:
                self.unrewarded.remove(assignment)
                with suppress(UserError):  # The budget may have no room.
                    for _ in range(2):
                        decisions.give_bonus(self.chair, assignment, BONUS, "Thank you.", key="thanks")
                    self.bonuses.add(assignment.external_id)
        # Half an hour's wait for a bonus to show passes in a few seconds.
        sending = Payment.objects.filter(state=Payment.State.SENDING)
        sending.exclude(mismatches__resolution="").update(sent_at=F("sent_at") - timedelta(minutes=4))
        for case in batch.mismatches.filter(resolution="").select_related("assignment"):
            with suppress(UserError):  # A sync may have closed the case meanwhile.
                if case.kind == Mismatch.Kind.NO_WORK:
                    decisions.decide(self.chair, case.assignment, "reject", REJECTION)
                elif case.kind == Mismatch.Kind.LISTING and "cannot tell which" in case.detail:
                    batches.resume(self.chair, batch)
                    decisions.resolve(self.chair, case, "dismiss")
                elif case.kind == Mismatch.Kind.BONUS_UNCLEAR:
                    with self.store.transaction():
                        paid = [
                            each["purpose"] for each in self.store.all("charge", case.assignment.external_id)
                        ]
                    decisions.resolve(self.chair, case, "confirm" if "bonus" in paid else "resend")
        self.stop_if_out_of_money()

    def stop_if_out_of_money(self) -> None:
        channel = channel_of(self.batch)
        on_offer = any(listing.used < listing.places for listing in channel.listings())
        if not (self.batch.is_over or on_offer) and channel.room() < channel.place_cost():
            with suppress(UserError):
                batches.stop(self.chair, self.batch)

    def figures(self, seconds: float) -> dict[str, Any]:
        batch, faults = self.batch, self.faults
        batch.refresh_from_db()
        took_effect = sum(count for fault, count in faults.injected.items() if fault.takes_effect)
        return {
            "Reviews x graders": f"{batch.items.count()} x {GRADERS} ({batch.state}, {seconds:.0f} s)",
            "Calls": faults.calls.total(),
            "Failed or timed out (after taking effect)": f"{faults.injected.total()} ({took_effect})",
            "Worker killed": self.worker.kills,
            "People who left": self.leavers,
            "Forms sent (twice)": f"{len(self.crowd.sent)} ({self.crowd.duplicates})",
            "Grades (counted)": f"{batch.venue.grades.count()} ({usable_grades(batch.venue).count()})",
            "Payments": dict(Counter(paid["purpose"] for paid in self.store.all("charge"))),
            "Cases for a person": dict(Counter(batch.mismatches.values_list("kind", flat=True))),
            "Budget": batch.budget,
            "Our ledger": ledger.spent(batch),
            "Charged there": f"{Decimal(self.charged()) / 100:.2f}",
        }

    def charged(self) -> int:
        return sum(paid["amount"] + paid["fee"] for paid in self.store.all("charge"))

    def violations(self) -> dict[str, int]:
        batch, store, sent = self.batch, self.store, self.crowd.sent
        listed = Counter(hit["annotation"] for hit in store.all("hit"))
        listed += Counter(study["internal_name"] for study in store.all("study"))
        paid = Counter((charge["parent"], charge["purpose"]) for charge in store.all("charge"))
        due = {(each.external_id, "reward") for each in self.handed_in} | {
            (id, "bonus") for id in self.bonuses
        }
        tasks = Task.objects.filter(batch=batch)
        kept = {task.pk: task.answers["ratings"] for task in tasks.filter(answers__isnull=False)}
        confirmed = tasks.filter(assignment__in=self.handed_in).select_related("grade")
        counted = Counter(usable_grades(batch.venue).values_list("review", flat=True))
        return {
            "Overlapping batches opened": batch.venue.batches.exclude(state=Batch.State.DRAFT).count() - 1,
            "Cents still promised": int(100 * status_of(self.chair, batch).promised),
            "Duplicated HITs or studies": listed.total() - len(listed),
            "Doubled payments": paid.total() - len(paid),
            "Payments missing or not due": len(due ^ paid.keys()),
            "Forms lost": sum(kept.get(pk) != ratings for pk, ratings in sent.items()),
            "Handed-in grades not recorded": sum(
                not task.grade or task.grade.ratings != sent[task.pk] for task in confirmed
            ),
            "Grades without a hand-in": Grade.objects.filter(venue=batch.venue)
            .exclude(tasks__in=confirmed)
            .count(),
            "Reviews overfilled": sum(count > GRADERS for count in counted.values()),
            "Cents over budget, with every open place": max(self.exposure() - int(batch.budget * 100), 0),
            "Cents between ledger and marketplace": abs(int(ledger.spent(batch) * 100) - self.charged()),
            "Syncs that crashed": self.worker.crashes,
        }

    def exposure(self) -> int:
        """What has been charged, and what could still be if every place on offer were taken."""
        store = self.store
        open_hits = sum(
            hits.counts(store, hit)["Available"] * (hit["reward"] + hits.fee(hit)) for hit in store.all("hit")
        )
        open_studies = sum(
            studies.places_left(store, study) * (study["reward"] + studies.fee(study["reward"]))
            for study in store.all("study")
            if study["status"] == "ACTIVE"
        )
        return self.charged() + open_hits + open_studies
