"""The fault run itself; see sync_faults. Its audit trusts only the stand-in's own records."""

import random
import subprocess
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.utils import timezone

from inference.ranking.options import Options
from inference.ranking.selectors import ranking_for
from inference.ranking.services import rank
from jobs.models import Job
from jobs.progress import silent
from sync import jobs
from sync.connecting import connect_and_sync
from sync.models import Connection, Push
from tests.support.factories import make_member, viewer_of
from tests.support.hotcrp import HotCRP
from tests.support.openreview import OpenReview
from tests.support.site import Site
from tests.support.stand_in import Call
from venues.edits import set_by_hand
from venues.models import Role, Venue
from venues.parsers.choices import Choices

PAPERS = 80
FAULT_RATE = 0.1
KILLS = {"GET": 0.015, "POST": 0.1}  # the chance that a call's worker is killed before it hears the reply
OURS = (jobs.SYNC, jobs.PREVIEW_PUSH, jobs.PUSH)
LONGEST_SECONDS = 900


class FaultRun(ABC):
    system: str
    accept_from: str
    labels: tuple[str, str]

    def __init__(self, site: Site, seed: int) -> None:
        self.site, self.random = site, random.Random(seed)
        self.worker: subprocess.Popen | None = None
        self.kills: Counter[str] = Counter()
        self.wanted: Counter[tuple[int, str, str]] = Counter()  # the writes that a chair has asked for
        self.remote = self.stand_in()
        self.remote.random = random.Random(seed)

    @abstractmethod
    def stand_in(self) -> Any: ...

    @abstractmethod
    def edit_a_review(self, number: int, text: str) -> None: ...

    @abstractmethod
    def decide_there(self, number: int, label: str) -> None: ...

    @abstractmethod
    def there(self) -> tuple[dict[str, tuple[float, str]], dict[str, str], int]:
        """Each review's score and last text, each paper's decision, and the number of comments."""

    def play(self, rounds: int) -> tuple[dict[str, int], dict[str, int]]:
        with self.remote as remote:
            self.venue = Venue(slug=self.system, name=self.system, simulated=True)
            choices = Choices(accept_from=self.accept_from)
            connect_and_sync(self.venue, self.system, remote.address, remote.token, 0, choices, silent)
            self.chair = viewer_of(make_member(self.venue, Role.CHAIR))
            remote.calls.clear()
            remote.fault_rate, remote.on_call = FAULT_RATE, self._perhaps_kill
            try:
                for number in range(rounds):
                    self._round(number)
                self._finish()
                self._sync()
            finally:
                if self.worker:
                    self.worker.kill()
                    self.worker.wait()
        figures = {
            "calls": len(remote.calls),
            "failed calls": remote.faults,
            "writes saved": remote.saved.total(),
        }
        return figures | {
            f"workers killed in a {method}": n for method, n in self.kills.items()
        }, self._audit()

    def _round(self, round_number: int) -> None:
        """Chairs here decide the first half of the papers, and chairs over there the second."""
        with self.remote.lock:
            for number in self.random.sample(range(1, PAPERS + 1), 8):
                self.edit_a_review(number, f"Edited in round {round_number}.")
            self.decide_there(self.random.randint(PAPERS // 2 + 1, PAPERS), self.random.choice(self.labels))
        for number in self.random.sample(range(1, PAPERS // 2 + 1), 5):
            paper = self.venue.papers.get(external_id=number)
            label = self.labels[paper.decision == self.labels[0]]
            set_by_hand(self.chair, paper, decision=label)
            self.wanted[number, "decision", label] += 1
        steps = [self._sync, lambda: self._push(Push.Kind.DECISIONS)]
        for step in self.random.sample(steps, 2):
            step()

    def _finish(self) -> None:
        self._push(Push.Kind.DECISIONS)  # a repeat, which must write nothing

    def _sync(self) -> None:
        self._until_done(lambda: jobs.start_sync(self.chair))

    def _push(self, kind: str) -> None:
        self._until_done(lambda: jobs.start_push_preview(self.chair, kind))
        push = Push.objects.filter(connection__venue=self.venue).latest("pk")
        jobs.start_push(self.chair, push, [])
        self._work()

    def _until_done(self, start: Callable[[], Job]) -> None:
        """A chair whose job has failed presses the button again."""
        for _ in range(10):
            job = start()
            self._work()
            if Job.objects.get(pk=job.pk).state == Job.State.DONE:
                return
        raise AssertionError(Job.objects.get(pk=job.pk).message)

    def _work(self) -> None:
        """Keeps a worker alive until nothing is left, and spares it the minutes before a retry."""
        unfinished = Job.objects.filter(kind__in=OURS, finished_at=None)
        sending, deadline = Push.objects.filter(state=Push.State.SENDING), time.monotonic() + LONGEST_SECONDS
        while unfinished.exists() or sending.exists():
            assert time.monotonic() < deadline
            if self.worker is None or self.worker.poll() is not None:
                unfinished.update(heartbeat_at=timezone.now() - timedelta(minutes=1))
                self.worker = subprocess.Popen(self.site.command("worker", "--lane=fit"), env=self.site.env)
            if not unfinished.exists():
                sending.update(resume_at=timezone.now())
                jobs.start_what_is_due()
            time.sleep(0.3)

    def _perhaps_kill(self, call: Call) -> None:
        first_write = call.method == "POST" and not self.kills["POST"]
        if self.worker and (first_write or self.random.random() < KILLS[call.method]):
            self.kills[call.method] += 1
            self.worker.kill()

    def _audit(self) -> dict[str, int]:
        reviews, decisions, comments = self.there()
        stored = self.venue.reviews.filter(removed=False).values_list("external_id", "score", "text__body")
        here = {key: (score, text) for key, score, text in stored}
        decided = dict(self.venue.papers.values_list("external_id", "decision"))
        entries = self.venue.history.values_list("paper", "review", "what", "text_before", "text_after")
        return {
            "reviews that differ": len(here.keys() ^ reviews.keys())
            + sum(
                here[key][0] != score or not here[key][1].endswith(text)
                for key, (score, text) in reviews.items()
            ),
            "decisions that differ": sum(decided[key] != label for key, label in decisions.items()),
            "comments lost or doubled": abs(self.venue.posts.count() - comments),
            "writes doubled or never asked for": (self.remote.saved - self.wanted).total(),
            "writes lost": (self.wanted - self.remote.saved).total(),
            "edits recorded twice": sum(n - 1 for n in Counter(entries.filter(what="text")).values()),
            "connections left failing": Connection.objects.filter(venue=self.venue, failures__gt=0).count(),
        }


class HotCRPRun(FaultRun):
    system, accept_from, labels = "hotcrp", "3", ("Accepted", "Rejected")

    def stand_in(self) -> HotCRP:
        remote = HotCRP()
        remote.grow(PAPERS, lambda pid, review: review.update(OveMer=self.random.randint(1, 5)))
        return remote

    def edit_a_review(self, number: int, text: str) -> None:
        self.remote.review(f"{number}A").update(ComAut=text, OveMer=self.random.randint(1, 5))
        self.remote.comment(number, text)

    def decide_there(self, number: int, label: str) -> None:
        self.remote.decide(number, label)

    def there(self) -> tuple[dict[str, tuple[float, str]], dict[str, str], int]:
        papers = self.remote.papers
        reviews = {
            f"{pid}{review['ordinal']}": (review["OveMer"], review["ComAut"].strip())
            for pid, paper in papers.items()
            for review in paper["reviews"]
        }
        return (
            reviews,
            {str(pid): each.get("decision", "") for pid, each in papers.items()},
            len(self.remote.comments),
        )

    def _finish(self) -> None:
        super()._finish()
        self._sync()
        self.venue.refresh_from_db()
        rank(self.venue, Options(PAPERS // 4))
        numbers, ranking = dict(self.venue.papers.values_list("pk", "external_id")), ranking_for(self.chair)
        assert ranking
        self.wanted.update((int(numbers[row.paper]), "tag", f"~~rank#{row.rank}") for row in ranking.rows())
        for _ in range(2):
            self._push(Push.Kind.RANKING)
        flagged = self.venue.flags.filter(active=True).exclude(review=None).exclude(kind="dissent")
        self.wanted.update({(int(numbers[flag.paper_id]), "tag", "~~checkreview") for flag in flagged})


class OpenReviewRun(FaultRun):
    system, accept_from, labels = "openreview", "6", ("Accept (Poster)", "Reject")

    def stand_in(self) -> OpenReview:
        remote = OpenReview()
        remote.grow(PAPERS)
        remote.page_size = 30
        return remote

    def edit_a_review(self, number: int, text: str) -> None:
        content = {"review": {"value": text}, "rating": {"value": self.random.randint(1, 10)}}
        self.remote.replies(number)[0]["content"] |= content
        self.remote.post(number, "Official_Comment", "Authors", comment=text)

    def decide_there(self, number: int, label: str) -> None:
        self.remote.replies(number)[:] = [
            r for r in self.remote.replies(number) if "decision" not in r["content"]
        ]
        self.remote.post(number, "Decision", "Program_Chairs", decision=label)

    def there(self) -> tuple[dict[str, tuple[float, str]], dict[str, str], int]:
        replies = [reply for note in self.remote.notes for reply in note["details"]["replies"]]
        reviews = {
            reply["id"]: (reply["content"]["rating"]["value"], reply["content"]["review"]["value"])
            for reply in replies
            if "rating" in reply["content"]
        }
        notes = self.remote.decisions()
        decisions = {str(number): " and ".join(notes.get(number, [])) for number in range(1, PAPERS + 1)}
        return reviews, decisions, sum("comment" in reply["content"] for reply in replies)


RUNS: dict[str, Callable[[Site, int], FaultRun]] = {"hotcrp": HotCRPRun, "openreview": OpenReviewRun}
