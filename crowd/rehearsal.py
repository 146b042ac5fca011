"""Simulated workers, who take a practice batch's tasks from the practice marketplace and grade them."""

import random
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import timedelta
from itertools import count
from urllib.parse import parse_qsl, urlsplit

import httpx
from django.db.models import F

from crowd import batches, checks, work
from crowd.channels import channel_of
from crowd.channels.market import Marketplace
from crowd.channels.mturk import receipt
from crowd.models import Assignment, Batch, Listing, Task
from crowd.practice import local
from crowd.syncing import sync
from grading.forms import RECOMMENDATIONS, GradeForm
from grading.rubric import BEST, CRITERIA, QUOTED, WORST
from grading.shown_review import ShownReview, show_review
from grading.wording import rubric_for
from jobs.errors import UserError
from jobs.progress import Progress, silent
from venues.models import Review

# What a review deserves on each criterion.
Truth = Callable[[Review], Mapping[str, float]]

CARELESS_SHARE = 0.12
HITS_A_WORKER = 12
MOST_ROUNDS, MOST_ADAPTIVE_ROUNDS = 12, 60


@dataclass(frozen=True)
class Worker:
    number: int
    bias: float
    noise: float
    careless: bool


def made_up_truth(review: Review) -> Mapping[str, float]:
    return dict.fromkeys(CRITERIA, random.Random(review.pk).triangular(WORST, BEST, 3.2))


class SimulatedCrowd:
    def __init__(self, batch: Batch, seed: int = 0, truth: Truth = made_up_truth) -> None:
        batches.require_rehearsable(batch)
        channel = channel_of(batch)
        assert isinstance(channel, Marketplace)
        self.batch, self.channel, self.truth = batch, channel, truth
        self.random = random.Random(seed)
        self.marketplace = httpx.Client(
            base_url=local.address(), headers={"Accept": "application/json"}, timeout=60, trust_env=False
        )
        self._newcomers = map(self._new_worker, count(batch.assignments.count() + 1))
        self._regulars: list[Worker] = []
        Batch.objects.filter(pk=batch.pk).update(rehearsed=True)

    def _new_worker(self, number: int) -> Worker:
        draw = self.random
        return Worker(number, draw.gauss(0, 0.3), draw.uniform(0.25, 0.6), draw.random() < CARELESS_SHARE)

    def arrivals(self) -> Iterator[Assignment]:
        """Take every place that is on offer now. Each is to be graded, handed in or left by the caller."""
        for listing in list(self.channel.listings().filter(settled=False).exclude(external_id="")):
            while self.batch.state == Batch.State.RUNNING and (assignment := self._arrive(listing)):
                yield assignment

    def _arrive(self, listing: Listing) -> Assignment | None:
        if listing.item_id:
            self.worker = self._regular_for(listing)
            fields = {"hit": listing.external_id, "worker": _mturk_id(self.worker)}
            reply = self.marketplace.post("/mturk/groups/any/accept", data=fields)
        else:
            self.worker = next(self._newcomers)
            fields = {"participant": f"5133{self.worker.number:020x}"}
            reply = self.marketplace.post(f"/prolific/studies/{listing.external_id}/start", data=fields)
        if not reply.is_success:
            return None
        query = dict(parse_qsl(urlsplit(reply.json()["url"]).query))
        try:
            assignment = self.admit(listing, query)
        except UserError:
            if not listing.item_id:
                raise
            self.marketplace.post(f"/mturk/assignments/{query['assignmentId']}/return")
            self._regulars.remove(self.worker)
            return self._arrive(listing) if checks.keeps_failing(self.batch, query["workerId"]) else None
        assignment.simulated = True
        assignment.save(update_fields=["simulated"])
        work.consent(assignment)
        return assignment

    def admit(self, listing: Listing, query: dict[str, str]) -> Assignment:
        return self.channel.admit(listing, query)

    def _regular_for(self, listing: Listing) -> Worker:
        """HITs go to a pool of regulars, so that each grades enough reviews for a bias to show."""
        seen = Task.objects.filter(item__review__batch_items=listing.item_id)
        been = set(seen.values_list("assignment__worker", flat=True))
        size = self.batch.items.count() * self.batch.graders_per_review / HITS_A_WORKER
        while len(self._regulars) < size or all(_mturk_id(worker) in been for worker in self._regulars):
            self._regulars.append(next(self._newcomers))
        return self.random.choice([worker for worker in self._regulars if _mturk_id(worker) not in been])

    def grade(self, assignment: Assignment) -> bool:
        """Grade all that the latest arrival is given. False if there was nothing."""
        try:
            while task := work.advance(assignment):
                self._spend_time(assignment, task)
                self.send(assignment, task)
        except UserError:
            self.give_back(assignment)
            return False
        return True

    def send(self, assignment: Assignment, task: Task) -> None:
        work.submit(assignment, task, self.filled_form(task))

    def _spend_time(self, assignment: Assignment, task: Task) -> None:
        share = self.random.uniform(0.01, 0.2) if self.worker.careless else self.random.uniform(0.6, 1.2)
        taken = timedelta(minutes=share * self.batch.minutes)
        task.leased_at -= taken
        Assignment.objects.filter(pk=assignment.pk).update(started_at=F("started_at") - taken)

    def filled_form(self, task: Task) -> GradeForm:
        shown, word = show_review(task.item.review), checks.instructed_word(task)
        worker, draw = self.worker, self.random
        truth = (
            self.truth(task.item.review)
            if task.item.gold is None
            else dict.fromkeys(CRITERIA, task.item.gold)
        )
        impression = worker.bias + draw.gauss(0, worker.noise / 2)
        data: dict[str, object] = {
            key: draw.randint(WORST, BEST)
            if worker.careless
            else min(max(round(truth[key] + impression + draw.gauss(0, worker.noise)), WORST), BEST)
            for key in CRITERIA
        }
        recommended = next(name for name, side in RECOMMENDATIONS.items() if side == shown.side)
        data["recommendation"] = draw.choice(list(RECOMMENDATIONS)) if worker.careless else recommended
        data["instructed"] = draw.choice(checks.WORDS) if worker.careless else word
        for key in QUOTED:
            data |= {f"{key}_quote": self._passage(shown), f"{key}_no_quote": True}
        form = checks.form_asking_for(word)(data, shown=shown, rubric=rubric_for(self.batch.venue), full=True)
        if not form.is_valid():
            unquoted = {name: value for name, value in data.items() if name not in form.errors}
            form = type(form)(unquoted, shown=shown, rubric=form.rubric, full=True)
            form.full_clean()
        return form

    def _passage(self, shown: ShownReview) -> str:
        return self.random.choice(shown.text.split(". "))[:300]

    def hand_in(self, assignment: Assignment) -> bool:
        if assignment.listing and assignment.listing.item_id:
            fields = {"assignmentId": assignment.external_id, "receipt": receipt(assignment)}
            reply = self.marketplace.post("/mturk/externalSubmit", data=fields)
        else:
            query = {"submission": assignment.external_id, "cc": self.batch.completion_code}
            reply = self.marketplace.get("/submissions/complete", params=query)
        return not reply.is_error

    def give_back(self, assignment: Assignment) -> None:
        kind = (
            "mturk/assignments"
            if assignment.listing and assignment.listing.item_id
            else "prolific/submissions"
        )
        self.marketplace.post(f"/{kind}/{assignment.external_id}/return")


def rehearse(
    batch: Batch,
    progress: Progress = silent,
    *,
    seed: int = 0,
    limit: int | None = None,
    truth: Truth = made_up_truth,
) -> int:
    """Work through a batch, replacements included, or through `limit` places. Returns how many were done."""
    crowd, done = SimulatedCrowd(batch, seed, truth), 0
    with crowd.marketplace:
        sync(batch)
        for _ in range(MOST_ADAPTIVE_ROUNDS if batch.adaptive else MOST_ROUNDS):
            before, places = done, sum(batch.listings.values_list("places", flat=True))
            try:
                for assignment in crowd.arrivals():
                    if not crowd.grade(assignment):
                        break
                    done += crowd.hand_in(assignment)
                    progress("Simulated workers are grading", done, limit or places)
                    if done == limit:
                        break
            except httpx.HTTPError:
                raise UserError(f"The practice marketplace does not answer at {local.address()}.") from None
            sync(batch)
            if done in (before, limit) or batch.is_over:
                break
    return done


def _mturk_id(worker: Worker) -> str:
    return f"ASIMULATED{worker.number}"
