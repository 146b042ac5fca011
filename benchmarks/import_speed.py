"""Time and peak memory of `peerlens import` on simulated exports, beside a bare copy from CSV into SQLite.

python -m benchmarks.import_speed [--reviews 12000 120000] [--formats plain xlsx ...]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks import import_files

# The least that any importer must do. It checks and compares nothing.
BARE_COPY = """
import csv, sqlite3, sys
with sqlite3.connect(sys.argv[2]) as db, open(sys.argv[1], encoding="utf-8", newline="") as file:
    db.execute("create table reviews (a, b, c, d, e, f)")
    db.executemany("insert into reviews values (?, ?, ?, ?, ?, ?)", csv.reader(file))
"""


def run(home: Path, *arguments: object) -> tuple[float, float]:
    """Seconds from start to exit, and peak megabytes."""
    start, command = time.perf_counter(), [sys.executable, *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(
            command, env=os.environ | {"PEERLENS_HOME": str(home)}, stdout=log, stderr=log
        )
        _, status, usage = os.wait4(process.pid, 0)
        log.seek(0)
        if status:
            sys.exit(log.read())
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def measure(folder: Path, format: str, count: int, with_archive: bool) -> None:
    home, file, slug = folder / "home", folder / "export", f"{format}-{count}-{os.getpid()}"
    with ProcessPoolExecutor(1) as apart:  # a child's peak memory starts at its parent's
        apart.submit(import_files.WRITERS[format], file, count).result()
    run(home, "-m", "peerlens", "migrate")
    steps = {f"import, {format}": ["-m", "peerlens", "import", slug, file, "--accept-from", "6"]}
    if format == "plain":
        import_files.grades(folder / "grades", count)
        steps |= {
            "bare copy of the same CSV": ["-c", BARE_COPY, file, folder / "bare"],
            "import again, unchanged": ["-m", "peerlens", "import", slug, file],
            "import-grades, 3 a review": ["-m", "peerlens", "import-grades", slug, folder / "grades"],
            "export grades": ["-m", "peerlens", "export", slug, "grades", "-o", folder / "out"],
        }
    if format == "plain" and with_archive:
        steps |= {
            "archive": ["-m", "peerlens", "archive", slug, folder / "archive"],
            "import-archive": [
                "-m",
                "peerlens",
                "import-archive",
                folder / "archive",
                "--as",
                f"{slug}-copy",
            ],
        }
    for name, arguments in steps.items():
        seconds, megabytes = run(home, *arguments)
        size = f"{file.stat().st_size / 1e6:.0f}" if name.startswith("import,") else ""
        print(f"| {name} | {count:,} | {size} | {seconds:.1f} | {megabytes:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reviews", type=int, nargs="+", default=[12_000, 120_000])
    parser.add_argument(
        "--formats", choices=import_files.WRITERS, nargs="+", default=list(import_files.WRITERS)
    )
    options = parser.parse_args()
    print("| Step | Reviews | File, MB | Seconds | Peak memory, MB |\n|---|--:|--:|--:|--:|")
    for format in options.formats:
        for count in options.reviews:
            with tempfile.TemporaryDirectory() as folder:
                measure(Path(folder), format, count, with_archive=count == min(options.reviews))


if __name__ == "__main__":
    main()
