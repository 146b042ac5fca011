"""Whole commands beside an earlier release, on a simulated venue of any size and on SQLite.

python -m benchmarks.release_speed FOLDER [STAGE...] [--papers N] [--baseline CHECKOUT]

The venue has 4 reviews a paper and 3 grades a review. The baseline imports, assesses and ranks it, and this
checkout upgrades a copy, so both work on the same rows. The stages build on each other in FOLDER. By default
all run. Times are for the whole command, with one BLAS thread and the samplers compiled beforehand.
"""

import argparse
import csv
import io
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np

from benchmarks.ops_venue import CHAIR, VENUE, import_command, write_venue

CHECKOUT = Path(__file__).resolve().parents[1]
EXAMPLES = CHECKOUT / "examples"
# What the workers do after a sync or an import.
REFRESH = f"from desk.refreshing import refresh_now; refresh_now(Venue.objects.get(slug='{VENUE}'))"


@dataclass(frozen=True)
class Release:
    name: str
    checkout: Path
    home: Path

    def run(self, *arguments: object, report: bool = False) -> str:
        """With `report`, also print its cost and the longest that a grader's write would have waited."""
        env = os.environ | {"PEERLENS_HOME": str(self.home), "PYTHONPATH": str(self.checkout)}
        env |= {"NUMBA_CACHE_DIR": str(self.home / "compiled"), "DATABASE_URL": ""}
        env |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        command, longest = [sys.executable, "-m", "peerlens", *map(str, arguments)], 0.0
        start = time.monotonic()
        with tempfile.TemporaryFile("w+") as printed, tempfile.TemporaryFile("w+") as errors:
            process = subprocess.Popen(command, env=env, cwd=self.checkout, stdout=printed, stderr=errors)
            while not (ended := os.wait4(process.pid, os.WNOHANG if report else 0))[0]:
                longest = max(longest, self._wait_to_write())
            _, process.returncode, usage = ended
            printed.seek(0)
            errors.seek(0)
            if "NOT converge" in (said := errors.read()) or process.returncode:
                sys.exit(f"{self.name}: {arguments[0]} failed or did not converge.\n{said}")
            if report:
                print(
                    f"{self.name}, {arguments[0]}: {usage.ru_utime + usage.ru_stime:.1f} CPU s, "
                    f"{time.monotonic() - start:.0f} s by the clock, "
                    f"{usage.ru_maxrss * 1024 / 1e9:.2f} GB, longest write lock {longest:.2f} s",
                    flush=True,
                )
            return printed.read()

    def column(self, table: str, name: str) -> np.ndarray:
        """In order of id."""
        header, *rows = csv.reader(io.StringIO(self.run("export", VENUE, table)))
        return np.array([float(row[header.index(name)]) for row in sorted(rows)])

    def _wait_to_write(self) -> float:
        time.sleep(0.1)
        with closing(sqlite3.connect(self.home / "peerlens.sqlite3", timeout=600)) as database:
            start = time.monotonic()
            database.execute("BEGIN IMMEDIATE")
            return time.monotonic() - start


def setup(releases: list[Release], options: argparse.Namespace) -> None:
    with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts at its parent's size
        files = pool.submit(write_venue, options.folder, options.papers).result()
    first = releases[0]
    first.run(*import_command(files))
    first.run("import-grades", VENUE, options.folder / "grades.csv")
    first.run("assess", VENUE, f"--slots={options.slots}", report=True)
    _compile(first)
    first.run("rank", VENUE, f"--slots={options.slots}", report=True)


def _compile(release: Release) -> None:
    release.run("import", "small", EXAMPLES / "reviews.csv", "--accept-from=6")
    release.run("import-grades", "small", EXAMPLES / "grades.csv")
    release.run("rank", "small", "--slots=12")
    release.run("rank-reviews", "small")


def upgrade(releases: list[Release], options: argparse.Namespace) -> None:
    if len(releases) > 1:
        then, now = releases
        shutil.copytree(then.home, now.home)
        now.run("link", CHAIR, report=True)  # any command upgrades the database first
        _compile(now)


def read(releases: list[Release], options: argparse.Namespace) -> None:
    releases[-1].run("read", VENUE, "--processes=1", report=True)


def evaluate(releases: list[Release], options: argparse.Namespace) -> None:
    for release in releases:
        release.run("evaluate", VENUE, report=True)


def reviews(releases: list[Release], options: argparse.Namespace) -> None:
    for release in releases:
        release.run("rank-reviews", VENUE, report=True)
    if len(releases) > 1:
        then, now = (release.column("review-ranking", "mean_rank") for release in releases)
        print(f"Mean ranks differ by {abs(then - now).mean() / len(now):.2%} of the reviews on average.")


def assess(releases: list[Release], options: argparse.Namespace) -> None:
    """Twice, since a later run reuses what it counted in the texts."""
    for release in releases * 2:
        release.run("assess", VENUE, f"--slots={options.slots}", "--encoder=none", report=True)


def refresh(releases: list[Release], options: argparse.Namespace) -> None:
    """Import the reviews with 1% edited, up to fresh findings, assessment and ranking. Then rank afresh."""
    release, slots = releases[-1], f"--slots={options.slots}"
    release.run("import", VENUE, options.folder / "reviews.csv")  # undoes an earlier run's edits
    release.run("assess", VENUE, slots, report=True)
    release.run("rank", VENUE, slots, "--afresh", report=True)
    release.run("shell", "--command", REFRESH)
    with (options.folder / "reviews.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    random, score, text = Random(1), header.index("score"), header.index("text")
    for row in random.sample(rows, len(rows) // 100):
        row[score] = str(min(10, max(1, int(row[score]) + random.choice([-2, -1, 1, 2]))))
        row[text] += f"\n\nUpdate of {time.ctime()}: I have read the response, and changed my score."
    with (options.folder / "edited.csv").open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    release.run("import", VENUE, options.folder / "edited.csv", report=True)
    release.run("shell", "--command", REFRESH, report=True)
    chances = [release.column("ranking", "p_accept")]
    for seed in (1, 2):
        release.run("rank", VENUE, slots, "--afresh", f"--seed={seed}")
        chances.append(release.column("ranking", "p_accept"))
    near = abs(np.mean(chances, axis=0) - 0.5) < 0.4
    warm, fresh = (abs(each - chances[2])[near].mean() for each in chances[:2])
    print(f"Chances of 10 to 90% are {warm:.4f} from a fresh run's, and two fresh runs {fresh:.4f} apart.")


def main() -> None:
    stages = {stage.__name__: stage for stage in (setup, upgrade, read, evaluate, reviews, assess, refresh)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parser.add_argument("stages", nargs="*", metavar="STAGE", help=", ".join(stages))
    parser.add_argument("--papers", type=int, default=30_000)
    parser.add_argument("--baseline", type=Path, help="a checkout of the release to compare with")
    options = parser.parse_args()
    options.slots = options.papers * 3 // 10
    releases = [Release("Now", CHECKOUT, options.folder / "now")]
    if options.baseline:
        releases.insert(0, Release("Baseline", options.baseline.resolve(), options.folder / "baseline"))
    for name in options.stages or stages:
        stages[name](releases, options)


if __name__ == "__main__":
    main()
