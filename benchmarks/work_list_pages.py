"""The work list, a paper's page and the area chairs' pages, in CPU time, as a chair with conflicts.

    python -m benchmarks.work_list_pages FOLDER [PAPERS]     30,000 by default; FOLDER keeps the venue

The venue is that of `meeting_pages`, whose flags stand on 15% of the reviews.
"""

import gc
import sys
import time
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

from benchmarks.meeting_pages import CHAIR, VISITS, main


def report(name: str, request: Callable[[], Any]) -> None:
    from django.db import connection

    times, queries = [], []
    for _ in range(VISITS):
        queries.clear()
        start = time.process_time()
        with connection.execute_wrapper(lambda run, *query: queries.append(1) or run(*query)):
            reply = request()
        times.append(1000 * (time.process_time() - start))
        assert reply.status_code == 200
    print(
        f"{median(times):4.0f} ms (median) {times[0]:4.0f} ms (first) {len(queries):3} queries "
        f"{len(reply.content) // 1000:4} kB  {name}"
    )


def measure() -> None:
    from django.test import Client

    from venues.access import Viewer
    from venues.signin import account_for

    account, client = account_for(CHAIR), Client(SERVER_NAME="localhost")
    client.force_login(account)
    chair = Viewer.of(account, "simulated")
    assert chair
    flag = chair.venue.flags.filter(chair.paper_filter("paper_id"), review__isnull=False).latest("pk")
    area_chair = flag.paper.relations.filter(kind="area_chair").latest("pk").member_id
    client.get("/v/simulated/steps/")  # loads the site's code
    gc.freeze()  # as the web server does
    for page in [
        "attention/",
        "attention/?kind=short&page=100",
        "attention/?decisive=1",
        "attention/?state=emergency",
        "attention/?q=17",
        f"attention/?area_chair={area_chair}",
        f"reviews/{flag.review_id}/drawer/",
        f"reviews/{flag.review_id}/",
        f"ranking/papers/{flag.paper_id}/",
        "area-chairs/",
        "area-chairs/digests/",
        f"area-chairs/{area_chair}/digest/",
    ]:
        report(page, partial(client.get, f"/v/simulated/{page}"))
    sent = {"action": "confirm", "chosen": f"{flag.review_id}:{flag.pk}"}
    report(
        "one action", partial(client.post, "/v/simulated/attention/act/", sent, headers={"HX-Request": "1"})
    )


if __name__ == "__main__":
    main(*sys.argv[1:], measure=measure)
