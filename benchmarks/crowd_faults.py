"""A batch on each practice marketplace, while calls fail and the worker process is killed.

    python -m benchmarks.crowd_faults [mturk] [prolific] [--reviews 300] [--seed 0]

It ends with status 1 if a HIT, study or payment is doubled, a grade is lost, or the books differ.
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
    parser.add_argument("channels", nargs="*", default=["mturk", "prolific"])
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

        broken = []
        for channel in options.channels:
            run = FaultRun(site, channel, options.reviews, options.seed, options.calls_a_life)
            figures, violations = run.play()
            print(f"\n{channel}, simulated workers, seed {options.seed}")
            for name, value in (figures | violations).items():
                print(f"  {name:<44}{value}")
            broken += [f"{channel}: {name}" for name, count in violations.items() if count]
        connections.close_all()
    sys.exit("; ".join(broken) or None)


if __name__ == "__main__":
    main()
