"""A worker stops while it fetches from a stand-in HotCRP, and while it merges what it fetched."""

from collections import Counter
from functools import partial
from random import Random
from threading import Event

from django.utils import timezone

from benchmarks.ops_failures.trial import PATIENCE, Trial, await_quiet, chair_of, fresh, new_venue
from jobs.models import Job
from jobs.progress import silent
from jobs.queue import Lane
from sync.connecting import USUAL_MINUTES, connect_and_sync
from sync.jobs import SYNC, start_sync, start_what_is_due
from sync.models import Connection
from tests.support.hotcrp import HotCRP
from tests.support.site import wait_for
from tests.support.stand_in import Call
from venues.models import Review, Venue
from venues.parsers.choices import Choices

# Enough that a merge can be caught under way. Few texts change, since each must then be read.
PAPERS, EDITED_TEXTS = 1000, 50


def interrupt_syncs(trial: Trial) -> None:
    venue, random = new_venue("synced"), Random(0)
    with HotCRP() as remote:
        remote.grow(PAPERS, lambda pid, review: review.update(OveMer=random.randint(1, 5)))
        choices = Choices(accept_from="3")
        connect_and_sync(venue, "hotcrp", remote.address, remote.token, USUAL_MINUTES, choices, silent)
        syncs = [
            ("a chair's sync fetches", _asked_for, _kill_in_the_fetch),
            ("a chair's sync merges", _asked_for, _kill_in_the_merge),
            ("a scheduled sync fetches", _scheduled, _kill_in_the_fetch),
        ]
        for number, (moment, start, kill) in enumerate(syncs):
            recorded = _history(venue)
            changes = _change(remote, random, number)
            kill(trial, remote, partial(start, venue), f"Worker killed while {moment}")
            _audit(trial, venue, remote, changes, _history(venue) - recorded)
        await_quiet(venue)


def _asked_for(venue: Venue) -> Job:
    return start_sync(chair_of(venue))


def _scheduled(venue: Venue) -> Job:
    Connection.objects.filter(venue=venue).update(next_sync_at=timezone.now())
    start_what_is_due()
    return Job.objects.filter(venue_id=venue.pk, kind=SYNC).latest("pk")


def _kill_in_the_fetch(trial: Trial, remote: HotCRP, start: partial[Job], how: str) -> None:
    killed = Event()

    def kill_before_the_reply(call: Call) -> None:
        if call.path.endswith("/comments") and not killed.is_set():
            trial.kill_workers(Lane.FIT)
            killed.set()

    remote.on_call = kill_before_the_reply
    job = start()
    wait_for(lambda: killed.is_set() or fresh(job).is_finished, PATIENCE)
    trial.await_resumption(job, how)


def _kill_in_the_merge(trial: Trial, remote: HotCRP, start: partial[Job], how: str) -> None:
    trial.interrupt(start(), how, partial(trial.kill_workers, Lane.FIT), lambda: trial.is_storing(Review))


def _change(remote: HotCRP, random: Random, number: int) -> Counter[str]:
    """Changes every score and decision and some texts, comments on every paper, and counts the changes."""
    changes: Counter[str] = Counter()
    with remote.lock:
        for pid, paper in remote.papers.items():
            remote.decide(pid, "Rejected" if paper.get("decision") == "Accepted" else "Accepted")
            remote.comment(pid, f"Comment {number} on paper {pid}.")
            for review in paper["reviews"]:
                review["OveMer"] = random.choice([n for n in range(1, 6) if n != review["OveMer"]])
            changes.update(decision=1, score=len(paper["reviews"]))
        for pid in random.sample(range(1, PAPERS + 1), EDITED_TEXTS):
            remote.review(f"{pid}A")["ComAut"] = f"Edit {number} of the review of paper {pid}."
    return changes + Counter(text=EDITED_TEXTS)


def _history(venue: Venue) -> Counter[str]:
    return Counter(venue.history.values_list("what", flat=True))


def _audit(trial: Trial, venue: Venue, remote: HotCRP, changes: Counter[str], recorded: Counter[str]) -> None:
    there = {
        f"{pid}{each['ordinal']}": each for pid, paper in remote.papers.items() for each in paper["reviews"]
    }
    here = list(venue.reviews.filter(removed=False).values_list("external_id", "score", "text__body"))
    reviews = abs(len(here) - len(there)) + sum(
        score != there[key]["OveMer"] or not text.endswith(there[key]["ComAut"].strip())
        for key, score, text in here
    )
    decided = dict(venue.papers.values_list("external_id", "decision"))
    decisions = sum(decided[str(pid)] != paper["decision"] for pid, paper in remote.papers.items())
    posts = Counter(venue.posts.values_list("body", flat=True))
    posts.subtract(each["text"] for each in remote.comments)
    comments = sum(map(abs, posts.values()))
    trial.report(
        f"{reviews} of {len(there)} reviews, {decisions} of {PAPERS} decisions and {comments} of "
        f"{len(remote.comments)} comments differ from the source",
        not (reviews or decisions or comments),
    )
    trial.report(
        f"The history gained {recorded.total()} entries for {changes.total()} changes", recorded == changes
    )
