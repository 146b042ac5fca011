"""A batch on each practice marketplace and on a paid link, while people leave, calls fail and workers die.

    python -m benchmarks.crowd_faults [mturk] [prolific] [link] [--reviews 300] [--seed 0]

Each run starts by publishing two drafts of the same reviews at once. It ends with status 1 if both open, a
HIT, study or payment is doubled, a grade is lost, money stays promised, or the books differ.
The seed fixes the faults, the kills and the simulated workers; how the processes interleave still varies.
Set DATABASE_URL to run on a PostgreSQL server.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import django
from django.core.management import call_command
from django.db import connections

from tests.support.site import Site, scratch_database


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("channels", nargs="*", default=["mturk", "prolific", "link"])
    parser.add_argument("--reviews", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--timeout", type=float, default=0.5, help="seconds that a call may take")
    parser.add_argument(
        "--calls-a-life", type=int, default=200, help="mean calls before the worker is killed"
    )
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder, scratch_database() as database_url:
        site = Site(Path(folder), database_url)
        site.env["PEERLENS_MARKETPLACE_TIMEOUT"] = str(options.timeout)
        os.environ.update(site.env)
        django.setup()
        call_command("migrate", verbosity=0, skip_checks=True)
        from benchmarks.crowd_fault_run import FaultRun
        from benchmarks.crowd_link_run import LinkRun

        broken = []
        for channel in options.channels:
            if channel == "link":
                figures, violations = LinkRun(options.reviews, options.seed).play()
            else:
                figures, violations = FaultRun(
                    site, channel, options.reviews, options.seed, options.calls_a_life
                ).play()
            print(f"\n{channel}, simulated workers, seed {options.seed}")
            for name, value in (figures | violations).items():
                print(f"  {name:<44}{value}")
            broken += [f"{channel}: {name}" for name, count in violations.items() if count]
        connections.close_all()
    sys.exit("; ".join(broken) or None)


if __name__ == "__main__":
    main()
