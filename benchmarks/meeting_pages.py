"""The meeting's pages on a simulated venue, in CPU time, as a chair with conflicts.

    python -m benchmarks.meeting_pages FOLDER [PAPERS]     30,000 by default; FOLDER keeps the venue

Rows and flags are written straight to the database, and the ranking is real.
"""

import os
import sys
import time
from collections.abc import Callable
from random import Random
from statistics import median
from typing import Any

REVIEWS_A_PAPER = 4
PAPERS_AN_AREA = 20
FLAGGED_SHARE = 0.15  # of reviews
CHAIR = "chair@example.org"
VISITS = 5
PAGES = [
    "",
    "?sort=-flags",
    "?sort=scores&show=undecided&page=100",
    "?sort=-recommendation&q=17",
    "recommendations/",
    "bulk/",
    "bulk/?rule=reject_rest&held=1",
    "agenda/",
    "last-check/",
    "labels/",
]


def build(size: int) -> None:
    from desk.models import Recommendation
    from inference.flags.refreshing import outdated_checks
    from inference.models.attention import Flag, FlagVersions
    from inference.ranking.options import Options
    from inference.ranking.services import rank
    from tests.support.factories import make_member, make_venue, store_text
    from venues.bulk import insert_rows
    from venues.models import Member, Paper, Relation, Review, Role

    random, venue = Random(0), make_venue("simulated", simulated=True)
    chair, text = make_member(venue, Role.CHAIR, email=CHAIR), store_text(venue, "A simulated review.")
    insert_rows(
        Paper, ["venue", "external_id", "title"], ([venue.pk, str(n), f"Paper {n}"] for n in range(size))
    )
    area_chairs = ([venue.pk, f"AC{n}", "area_chair"] for n in range(size // PAPERS_AN_AREA + 1))
    insert_rows(Member, ["venue", "external_id", "role"], area_chairs)
    papers = list(venue.papers.values_list("pk", flat=True))
    members = list(venue.members.exclude(pk=chair.pk).values_list("pk", flat=True))
    relations = [[pk, members[n // PAPERS_AN_AREA], "area_chair"] for n, pk in enumerate(papers)]
    insert_rows(
        Relation,
        ["paper", "member", "kind"],
        relations + [[pk, chair.pk, "conflict"] for pk in papers[::100]],
    )
    reviews, advice = [], []
    for pk in papers:
        quality = random.gauss(5.1, 1.3)
        advice.append([pk, "accept" if random.gauss(quality, 0.5) > 5.8 else "reject", "A simulated note."])
        for n in range(REVIEWS_A_PAPER):
            reviews.append(
                [venue.pk, pk, f"{pk}-{n}", min(10, max(1, round(random.gauss(quality, 1.1)))), text.pk]
            )
    insert_rows(Review, ["venue", "paper", "external_id", "score", "text"], reviews)
    insert_rows(Recommendation, ["paper", "verdict", "note"], advice)
    flagged = [row for row in venue.reviews.values_list("paper_id", "pk") if random.random() < FLAGGED_SHARE]
    insert_rows(
        Flag,
        ["venue", "paper", "review", "kind", "priority"],
        ([venue.pk, *row, "short", 1] for row in flagged),
    )
    rank(venue, Options(size * 3 // 10, time_limit=30))
    venue.refresh_from_db()
    FlagVersions.objects.create(venue=venue, versions={c.name: v for c, v in outdated_checks(venue).items()})


def measure() -> None:
    from django.db import connection
    from django.test import Client

    from desk.meeting import agenda, bulk
    from desk.meeting.overview import Overview, _score_summary
    from venues.access import Viewer
    from venues.signin import account_for

    account, client = account_for(CHAIR), Client(SERVER_NAME="localhost", headers={"HX-Request": "true"})
    client.force_login(account)
    chair = Viewer.of(account, "simulated")
    assert chair
    done = []
    for rule, label in [(bulk.Rule.ACCEPT_CLEAR, "Accept"), (bulk.Rule.REJECT_CLEAR, "Reject")]:
        version = bulk.Proposal(Overview(chair), rule, 70, ["flag"]).version
        start = time.process_time()
        done.append(bulk.decide_in_bulk(chair, rule, 70, ["flag"], label, version))
        print(f"{label} {vars(done[-1])['papers']:,} papers in bulk: {time.process_time() - start:.1f} s")
    agenda.make_agenda(chair, 200)
    item = agenda.agenda_items(chair)[0]

    def report(name: str, requests: list[Any]) -> None:
        times, queries = [], []
        for request in requests:
            queries.clear()
            start = time.process_time()
            with connection.execute_wrapper(lambda run, *query: queries.append(1) or run(*query)):
                assert request().status_code == 200
            times.append(1000 * (time.process_time() - start))
        print(f"{median(times):4.0f} ms (median) {times[0]:4.0f} ms (first) {len(queries):3} queries  {name}")

    address = "/v/simulated/decisions/"
    client.get(f"{address}labels/")  # loads the site's code
    for page in [*PAGES, f"agenda/{item.pk}/", f"agenda/{item.pk}/paper/"]:
        report(f"decisions/{page}", [lambda page=page: client.get(address + page)] * VISITS)
    _score_summary.cache_clear()
    report("last-check/, once after the scores change", [lambda: client.get(f"{address}last-check/")])
    choices = [{f"paper-{item.paper_id}": label, "with_places": 1} for label in ("Accept", "Reject", "")]
    report("one choice", [lambda sent=sent: client.post(address, sent) for sent in choices])
    for each in done:
        start = time.process_time()
        print(f"Undo {bulk.undo(chair, each)[0]:,}: {time.process_time() - start:.1f} s")


def main(folder: str, papers: str = "30000", measure: Callable[[], None] = measure) -> None:
    os.environ |= {"PEERLENS_HOME": folder, "DJANGO_SETTINGS_MODULE": "peerlens.settings"}
    import django
    from django.core.management import call_command

    django.setup()
    from django.db import transaction

    from jobs.database import refresh_statistics
    from venues.models import Venue

    call_command("migrate", verbosity=0)
    if not Venue.objects.exists():
        with transaction.atomic():
            build(int(papers))
    refresh_statistics()
    measure()


if __name__ == "__main__":
    main(*sys.argv[1:])
