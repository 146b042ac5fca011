"""Builds a site of 30,000 simulated papers by a chair's commands, and reports each one's peak memory.

python -m benchmarks.ops_memory FOLDER

FOLDER/site.zip is then the backup that `benchmarks.ops_pages` starts from.
"""

import argparse
import os
import re
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.ops_venue import VENUE, import_command, write_venue
from tests.support.site import Site

KIBIBYTES_A_GIGABYTE = 1e9 / 1024


def measured(site: Site, *arguments: object) -> str:
    """Run a command, report it, and return the start of what it printed."""
    with tempfile.TemporaryFile("w+") as printed, tempfile.TemporaryFile("w+") as errors:
        start = time.monotonic()
        process = subprocess.Popen(site.command(*arguments), env=site.env, stdout=printed, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        printed.seek(0)
        errors.seek(0)
        label = " ".join(str(word) for word in arguments if not isinstance(word, Path) and word != VENUE)
        print(
            f"{usage.ru_maxrss / KIBIBYTES_A_GIGABYTE:5.2f} GB {time.monotonic() - start:5.0f} s "
            f"({usage.ru_utime + usage.ru_stime:.0f} s of CPU)  {label}",
            f"FAILED: {errors.read()[-500:]}" if status else "",
            flush=True,
        )
        return printed.read(10_000)


def build(site: Site, folder: Path, papers: int) -> None:
    # In a process of its own: a child's peak starts at its parent's size.
    with ProcessPoolExecutor(1) as pool:
        files = pool.submit(write_venue, folder, papers).result()
    measured(site, *import_command(files))
    measured(site, "import-grades", VENUE, folder / "grades.csv")
    measured(site, "assess", VENUE, "--slots", papers * 3 // 10)
    measured(site, "rank", VENUE, "--slots", papers * 3 // 10)
    # Four graders, since the reviews have three grades already.
    draft = measured(site, "batch", "create", VENUE, "--channel=peers", "--all", "--graders=4")
    measured(site, "batch", "publish", re.search(r"Batch (\d+)", draft)[1])
    measured(site, "backup", folder / "site.zip", "--overwrite")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--papers", type=int, default=30_000)
    options = parser.parse_args()
    folder = options.folder
    site = Site(folder / "home")
    build(site, folder, options.papers)
    measured(site, "evaluate", VENUE)
    for table in ("reviews", "ranking", "graders", "grades"):
        measured(site, "export", VENUE, table)
    measured(site, "rank", VENUE, "--slots", options.papers * 3 // 10, "--method=bopa")
    with tempfile.TemporaryDirectory() as home:
        measured(Site(Path(home)), "restore", folder / "site.zip")
    measured(site, "delete-venue", VENUE, "--yes")


if __name__ == "__main__":
    main()
