"""The time from a fetch to fresh findings, when 100 of 5,000 reviews have been edited.

python -m benchmarks.sync_speed [--reviews 5000] [--edited 100]

A stand-in HotCRP serves ICLR's review texts. This process does the two jobs that workers would, one after the
other. Its first round also loads the reader, as a worker does that has just started.
"""

import argparse
import os
import random
import tempfile
import time
from pathlib import Path

import django

from benchmarks.pgpr_data import rows
from tests.support.hotcrp import HotCRP
from tests.support.needs import SHARED
from tests.support.site import Site, scratch_database

REVIEWS_A_PAPER = 4
INSULT = "It is embarrassing that grown researchers put their names to such amateurish drivel."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--reviews", type=int, default=5000)
    parser.add_argument("--edited", type=int, default=100)
    options = parser.parse_args()
    chance = random.Random(0)
    files = sorted(SHARED.glob("data/iclr201[89]/reviews*"), reverse=True)
    texts = (row["text"] for file in files for row in rows(file))

    with tempfile.TemporaryDirectory() as folder, scratch_database() as database_url, HotCRP() as remote:
        remote.grow(
            options.reviews // REVIEWS_A_PAPER,
            lambda pid, review: review.update(PapSum=None, ComAut=next(texts), OveMer=chance.randint(1, 5)),
        )
        site = Site(Path(folder), database_url)
        site.env["HOTCRP_TOKEN"] = remote.token
        site.run("connect", "conf", "hotcrp", remote.address, "--accept-from", 3)
        os.environ.update(site.env)
        django.setup()
        reviews = [review for paper in remote.download["papers"] for review in paper["reviews"]]
        chance.shuffle(reviews)
        print(f"{len(reviews):,} reviews. Seconds of CPU, with wall seconds in brackets.")
        print(f"{'':<28}{'fetch and merge':>18}{'read and flag':>18}{'new findings':>14}")
        for name, count in [
            ("no change", 0),
            ("edited, reader not loaded", options.edited),
            ("edited", options.edited),
        ]:
            for review in [reviews.pop() for _ in range(count)]:
                review["ComAut"] = f"{INSULT}\n\n{review['ComAut']}"
            print(f"{name:<28}{_timed_sync()}")


def _timed_sync() -> str:
    from django.utils import timezone

    from desk.attention.reading import READ
    from inference.models.attention import Flag
    from jobs.models import Job
    from jobs.runner import run_job
    from sync.jobs import SYNC, start_sync
    from venues.access import Viewer
    from venues.models import Venue

    began, cells = timezone.now(), ""
    start_sync(Viewer.operator(Venue.objects.get()))
    for kind in (SYNC, READ):
        cpu, wall = time.process_time(), time.perf_counter()
        for job in Job.objects.filter(kind=kind, state=Job.State.QUEUED):
            run_job(job.pk)
        cells += f"{time.process_time() - cpu:.1f} ({time.perf_counter() - wall:.1f})".rjust(18)
    assert not Job.objects.filter(state=Job.State.FAILED).exists()
    return f"{cells}{Flag.objects.filter(kind=Flag.Kind.TONE, raised_at__gt=began).count():>14}"


if __name__ == "__main__":
    main()
