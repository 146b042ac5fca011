"""`assess --encoder none` beside an earlier release, and how long it keeps other writers waiting on SQLite.

    python -m benchmarks.pgpr_assess_speed CHECKOUT [PAPERS]      default: 5000

CHECKOUT holds the earlier release. The venue is simulated, with four reviews a paper and three grades each.
The reviews are read beforehand, as they are after an import.
"""

import os
import resource
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import django

HERE = Path(__file__).parents[1]


def run(checkout: Path, home: Path, *arguments: object) -> tuple[float, float]:
    """The command's CPU seconds, and the longest wait of a writer who tries 20 times a second."""
    environment = os.environ | {"PYTHONPATH": str(checkout), "PEERLENS_HOME": str(home), "DATABASE_URL": ""}
    command, longest, before = [sys.executable, "-m", "peerlens", *map(str, arguments)], 0.0, _cpu_seconds()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=checkout, env=environment, **quiet) as process:
        while arguments[0] == "assess" and process.poll() is None:
            with closing(sqlite3.connect(home / "peerlens.sqlite3", timeout=90)) as database:
                start = time.perf_counter()
                database.execute("BEGIN IMMEDIATE")
                longest = max(longest, time.perf_counter() - start)
            time.sleep(0.05)
    if process.returncode:
        sys.exit(f"Failed in {checkout}: {' '.join(command)}")
    return _cpu_seconds() - before, longest


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "peerlens.settings")
    django.setup()
    from benchmarks.ops_venue import VENUE, import_command, write_venue

    earlier, papers = Path(sys.argv[1]).resolve(), int(sys.argv[2]) if len(sys.argv) > 2 else 5000
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run(earlier, folder / "then", *import_command(write_venue(folder, papers)[:2]))
        run(earlier, folder / "then", "import-grades", VENUE, folder / "grades.csv")
        shutil.copytree(folder / "then", folder / "now")
        print(
            f"Reading: {run(HERE, folder / 'now', 'read', VENUE, '--encoder=none')[0]:.1f} CPU s", flush=True
        )
        for turn in ("first", "again"):
            for home, checkout in {"then": earlier, "now": HERE}.items():
                cpu, wait = run(checkout, folder / home, "assess", VENUE, "--encoder=none")
                print(f"{home:5}{turn:6}{cpu:6.1f} CPU s, longest wait {wait:.2f} s", flush=True)


if __name__ == "__main__":
    main()
