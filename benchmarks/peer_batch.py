"""A committee's batch on a simulated venue of 120,000 reviews and 10,000 reviewers.

python -m benchmarks.peer_batch [PAPERS]
"""

import os
import random
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import django

from crowd.peers.matching import Need, match

PAPERS = int(sys.argv[1]) if sys.argv[1:] else 30_000
PEOPLE = PAPERS // 3
rng = random.Random(0)
# For each paper, four reviewers and then eight people with a conflict.
PANELS = [rng.sample(range(PEOPLE), 12) for _ in range(PAPERS)]


@contextmanager
def timed(label: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    print(f"{label}: {time.perf_counter() - start:.2f} s", flush=True)


def time_matching() -> None:
    for spread, cap in [(True, 40), (True, 36), (True, 10), (False, 40), (False, 10)]:
        needs = [
            Need(3, {writer, *panel[4:]}, None if spread else panel[:4])
            for panel in PANELS
            for writer in panel[:4]
        ]
        with timed(f"Matching, {'committee' if spread else 'co-reviewers'}, cap {cap}"):
            graders = match(needs, dict.fromkeys(range(PEOPLE), 0), cap, rng)
        print(f"  {sum(map(len, graders))} tasks; {graders.count([])} reviews without a grader")


def store_venue() -> Any:
    from tests.support.factories import make_venue, store_text
    from venues.bulk import insert_rows
    from venues.models import Member, Paper, Relation, Review

    venue = make_venue(simulated=True)
    text = store_text(venue, "A simulated review. " * 150).pk
    rows = ([venue.pk, f"r{n}", f"r{n}@example.org"] for n in range(PEOPLE))
    insert_rows(Member, ["venue", "external_id", "email"], rows)
    insert_rows(Paper, ["venue", "external_id"], ([venue.pk, f"p{n}"] for n in range(PAPERS)))
    people = list(venue.members.values_list("pk", flat=True))
    panels = list(zip(venue.papers.values_list("pk", flat=True), PANELS, strict=True))
    rows = ([venue.pk, pk, f"{pk}-{n}", people[n], text] for pk, panel in panels for n in panel[:4])
    insert_rows(Review, ["venue", "paper", "external_id", "reviewer", "text"], rows)
    rows = ([pk, people[n], "conflict"] for pk, panel in panels for n in panel[4:])
    insert_rows(Relation, ["paper", "member", "kind"], rows)
    return venue


def time_batch() -> None:
    from django.core.management import call_command
    from django.db import transaction

    from crowd import batches
    from crowd.peers import queue
    from crowd.peers.allocation import allocate_tasks
    from crowd.peers.launching import draft_batch
    from tests.support.factories import client_of, make_member, viewer_of
    from venues.models import Role

    call_command("migrate", verbosity=0)
    with transaction.atomic():
        venue = store_venue()
    reviewer, chair = venue.members.first(), make_member(venue, Role.CHAIR)
    with timed("Drafting over the committee, cap 40: choosing, matching and storing"):
        batch = draft_batch(viewer_of(chair), spread="committee", reviews_per_person=40)
    batches.publish(viewer_of(chair), batch)
    with timed("Checking every task at the launch"):
        allocate_tasks(batch)
    with timed("Checking when nothing has changed"):
        allocate_tasks(batch)
    skipped, task = queue.tasks_of(viewer_of(reviewer))[:2]
    queue.skip(viewer_of(reviewer), skipped)
    with timed("Passing on a skipped review"):
        allocate_tasks(batch)
    for member, path in [
        (reviewer, "queue/"),
        (reviewer, f"queue/{task.pk}/"),
        (chair, f"batches/committee/{batch.pk}/"),
    ]:
        client = client_of(member)
        for visit in ("first", "second"):
            with timed(f"Page {path}, {visit} visit"):
                assert client.get(f"/v/{venue.slug}/{path}", HTTP_HOST="localhost").status_code == 200


if __name__ == "__main__":
    time_matching()
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(PEERLENS_HOME=home, DATABASE_URL="", DJANGO_SETTINGS_MODULE="peerlens.settings")
        django.setup()
        time_batch()
