"""Graders who claim, load and submit with no pause, on 5,000 simulated reviews × 3, beside Turkle.

python -m venv /tmp/turkle && /tmp/turkle/bin/pip install turkle==3.1.0 gunicorn "psycopg[binary]"
python -m benchmarks.ops_load --turkle /tmp/turkle/bin/python
"""

import argparse
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from benchmarks.ops_graders import Grader, LinkGrader, Tally, working
from benchmarks.ops_turkle import turkle_graders
from benchmarks.ops_venue import import_command, open_link_batch, postgres, write_venue
from tests.support.site import Site, scratch_database, wait_for

PAPERS = 1250

AUDIT = """
from django.db.models import Count
counted = Grade.objects.filter(current=True, excluded_reason="")
overfilled = counted.values("review").annotate(grades=Count("pk")).filter(grades__gt=3)
print(f"{Grade.objects.count()} stored, {counted.count()} counted, {overfilled.count()} reviews overfilled")
"""


def measure(label: str, graders: Sequence[Grader], seconds: float) -> Tally:
    with working(graders) as tally:
        # The clock starts after the first round, in which everyone arrives at once.
        wait_for(lambda: len(tally.acknowledged) >= len(graders), 120)
        start = time.monotonic()
        time.sleep(seconds)
    rate = sum(start <= at < start + seconds for at, _ in tally.acknowledged) / seconds
    print(
        f"{label}, {len(graders)} graders: {rate:.1f} grades/s; requests {tally.milliseconds(50):.0f} ms "
        f"(median) and {tally.milliseconds(95):.0f} ms (95%); of {len(tally.seconds)}, "
        f"{len(tally.failures)} failed {dict(Counter(tally.failures)) or ''}",
        flush=True,
    )
    return tally


def measure_peerlens(label: str, site: Site, files: list[Path], options: argparse.Namespace) -> None:
    site.run(*import_command(files))
    link, acknowledged = open_link_batch(site, "--all"), 0
    if site.env["DATABASE_URL"]:
        # As for Turkle. Autovacuum would do it within a minute.
        site.evaluate("from django.db import connection; connection.cursor().execute('ANALYZE')")
    with site.running("serve", "--no-practice"):
        for count in options.graders:
            graders = [LinkGrader(site.port, link, f"run{count}-{number}") for number in range(count)]
            acknowledged += len(measure(f"Peerlens on {label}", graders, options.seconds).acknowledged)
    print(f"  {acknowledged} acknowledged, {site.evaluate(AUDIT)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turkle", type=Path, metavar="PYTHON", help="an interpreter that has Turkle")
    parser.add_argument("--graders", type=int, nargs="+", default=[50, 200])
    parser.add_argument("--seconds", type=float, default=20)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, postgres() as server:
        folder = Path(scratch)
        files = write_venue(folder, PAPERS)
        if options.turkle:
            with (
                scratch_database(server.url) as url,
                turkle_graders(
                    options.turkle, folder, url, folder / "reviews.csv", options.graders[0]
                ) as graders,
            ):
                # Its graders move in rounds of about 12 s, so it needs a longer window.
                measure("Turkle on PostgreSQL", graders, 2 * options.seconds)
        with scratch_database(server.url) as url:
            measure_peerlens("PostgreSQL", Site(folder / "postgresql", url), files, options)
        measure_peerlens("SQLite", Site(folder / "sqlite"), files, options)


if __name__ == "__main__":
    main()
