"""`rank`, `rank-reviews` and `evaluate` beside an earlier release, on a simulated venue of any size.

python -m benchmarks.rank_speed FOLDER [STAGE...] [--papers N] [--baseline CHECKOUT]

The venue has 4 reviews a paper and 3 grades a review. The baseline imports and assesses it, and this checkout
upgrades a copy, so both work on the same rows. The stages build on `setup` in FOLDER. By default all run.
Times are CPU seconds of the whole command, with the samplers compiled beforehand.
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

from benchmarks.ops_venue import VENUE, import_command, write_venue

CHECKOUT = Path(__file__).resolve().parents[1]
EXAMPLES = CHECKOUT / "examples"


@dataclass(frozen=True)
class Release:
    name: str
    checkout: Path
    home: Path

    def run(self, *arguments: object, report: bool = False) -> str:
        """With `report`, also print its cost and the longest that a grader's write would have waited."""
        env = os.environ | {"PEERLENS_HOME": str(self.home), "PYTHONPATH": str(self.checkout)}
        env |= {"NUMBA_CACHE_DIR": str(self.home / "compiled"), "PYTHONDONTWRITEBYTECODE": "1"}
        command, longest = [sys.executable, "-m", "peerlens", *map(str, arguments)], 0.0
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
                    f"{usage.ru_maxrss / 1024:.0f} MB, longest write lock {longest:.2f} s",
                    flush=True,
                )
            return printed.read()

    def column(self, table: str, name: str) -> np.ndarray:
        """In order of id."""
        header, *rows = csv.reader(io.StringIO(self.run("export", VENUE, table)))
        return np.array([float(row[header.index(name)]) for row in sorted(rows)])

    def _wait_to_write(self) -> float:
        time.sleep(0.05)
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
    first.run("assess", VENUE, f"--slots={options.slots}", "--encoder=none")
    first.run("import", "small", EXAMPLES / "reviews.csv", "--accept-from=6")
    first.run("import-grades", "small", EXAMPLES / "grades.csv")
    for release in releases[1:]:
        shutil.copytree(first.home, release.home)
    for release in releases:
        release.run("rank", "small", "--slots=12")
        release.run("rank-reviews", "small")


def evaluate(releases: list[Release], options: argparse.Namespace) -> None:
    for release in releases:
        release.run("evaluate", VENUE, report=True)


def reviews(releases: list[Release], options: argparse.Namespace) -> None:
    for release in releases:
        release.run("rank-reviews", VENUE, report=True)
    if len(releases) > 1:
        then, now = (release.column("review-ranking", "mean_rank") for release in releases)
        print(f"Mean ranks differ by {abs(then - now).mean() / len(now):.2%} of the reviews on average.")


def papers(releases: list[Release], options: argparse.Namespace) -> None:
    """Rank, change 1% of the scores, and rank again: from the last run, and then afresh with two seeds."""
    rank, release = ("rank", VENUE, f"--slots={options.slots}"), releases[-1]
    for each in releases:
        each.run(*rank, report=True)
    with (options.folder / "reviews.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    random, score = Random(1), header.index("score")
    for row in random.sample(rows, len(rows) // 100):
        row[score] = str(min(10, max(1, int(row[score]) + random.choice([-2, -1, 1, 2]))))
    with (options.folder / "edited.csv").open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    release.run("import", VENUE, options.folder / "edited.csv")
    chances = []
    for label, flags in {
        "From the last run": [],
        "Afresh": ["--afresh"],
        "Again": ["--afresh", "--seed=1"],
    }.items():
        print(label, end=". ")
        release.run(*rank, *flags, report=True)
        chances.append(release.column("ranking", "p_accept"))
    near = abs(np.mean(chances, axis=0) - 0.5) < 0.4
    warm, fresh = (abs(each - chances[2])[near].mean() for each in chances[:2])
    print(
        f"Chances of 10 to 90% are off the third run's by {warm:.4f} if updated, and {fresh:.4f} if afresh."
    )


def main() -> None:
    stages = {stage.__name__: stage for stage in (setup, evaluate, reviews, papers)}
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
