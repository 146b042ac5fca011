"""Syncs and pushes against stand-ins that fail a tenth of their calls, with workers that are killed mid-call.

python -m benchmarks.sync_faults [hotcrp] [openreview] [--rounds 8] [--seed 0]
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import django
from django.core.management import call_command

from tests.support.site import Site, scratch_database


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("systems", nargs="*", default=["hotcrp", "openreview"])
    parser.add_argument("--rounds", type=int, default=8)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder, scratch_database() as database_url:
        site = Site(Path(folder), database_url)
        os.environ.update(site.env)
        django.setup()
        call_command("migrate", verbosity=0, skip_checks=True)
        from benchmarks.sync_fault_run import RUNS

        broken = []
        for system in options.systems:
            figures, violations = RUNS[system](site, options.seed).play(options.rounds)
            print(f"\n{system}, a stand-in with simulated changes, seed {options.seed}")
            for name, value in (figures | violations).items():
                print(f"  {name:<44}{value}")
            broken += [f"{system}: {name}" for name, count in violations.items() if count]
    sys.exit("; ".join(broken) or None)


if __name__ == "__main__":
    main()
