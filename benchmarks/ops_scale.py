"""A site of 30,000 simulated papers: commands' peak memory, grading beside the models, and a chair's pages.

python -m benchmarks.ops_scale FOLDER [STAGE...]

The stages build on each other in FOLDER. With none named, all run.
"""

import argparse
import os
import re
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

from benchmarks.ops_graders import LinkGrader, working
from benchmarks.ops_pages import time_pages
from benchmarks.ops_venue import (
    CHAIR,
    VENUE,
    import_command,
    open_link_batch,
    postgres,
    signed_in,
    write_venue,
)
from tests.support.site import Site

PAPERS, SLOTS = 30_000, 9_000
GRADERS = 4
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


def imports(site: Site, options: argparse.Namespace) -> None:
    # In a process of its own: a child's peak starts at its parent's size.
    with ProcessPoolExecutor(1) as pool:
        files = pool.submit(write_venue, options.folder, PAPERS).result()
    measured(site, *import_command(files))
    measured(site, "import-grades", VENUE, options.folder / "grades.csv")


def models(site: Site, options: argparse.Namespace) -> None:
    """A worker would run the two in turn, at low priority. As commands they take both cores at once."""
    link = open_link_batch(site, "--top=5000", "--strategy=random", "--graders=5")
    both = [["assess", VENUE, f"--slots={SLOTS}", "--encoder=none"], ["rank", VENUE, f"--slots={SLOTS}"]]
    with site.running("serve", "--no-practice", "--no-worker"):
        for label, commands in [("alone", []), ("beside both models", both)]:
            graders = [LinkGrader(site.port, link, f"{len(commands)}-{number}") for number in range(GRADERS)]
            with working(graders, pause=1) as tally, ThreadPoolExecutor() as pool:
                runs = [pool.submit(measured, site, *command) for command in commands]
                time.sleep(8)
                for run in runs:
                    run.result()
            print(
                f"Grading {label}: {len(tally.seconds)} requests, {tally.milliseconds(50):.0f} ms (median), "
                f"{tally.milliseconds(95):.0f} ms (95%), {tally.milliseconds(100):.0f} ms (slowest), "
                f"{len(tally.failures)} failed",
                flush=True,
            )


def committee(site: Site, options: argparse.Namespace) -> None:
    # Four graders, since the reviews have three grades already.
    terms = ["--channel=peers", "--all", "--graders=4", "--per-person=40"]
    draft = measured(site, "batch", "create", VENUE, *terms)
    measured(site, "batch", "publish", re.search(r"Batch (\d+)", draft)[1])


def reports(site: Site, options: argparse.Namespace) -> None:
    measured(site, "evaluate", VENUE)
    for table in ("reviews", "ranking", "graders", "grades"):
        measured(site, "export", VENUE, table)
    measured(site, "rank-reviews", VENUE)


def pages(site: Site, options: argparse.Namespace) -> None:
    # With no worker, whatever a page sets going cannot disturb the next one's time.
    with site.running("serve", "--no-practice", "--no-worker"), signed_in(site, CHAIR) as browser:
        time_pages(browser, options.visits)


def postgresql(site: Site, options: argparse.Namespace) -> None:
    """Move the site, and time its pages there."""
    measured(site, "backup", options.folder / "site.zip", "--overwrite")
    with postgres() as server, tempfile.TemporaryDirectory() as home:
        moved = Site(Path(home), server.url)
        measured(moved, "restore", options.folder / "site.zip")
        pages(moved, options)


def archive(site: Site, options: argparse.Namespace) -> None:
    measured(site, "archive", VENUE, options.folder / "venue.zip")
    measured(site, "import-archive", options.folder / "venue.zip", "--as=copy")
    measured(site, "delete-venue", "copy", "--yes")


def encoder(site: Site, options: argparse.Namespace) -> None:
    measured(site, "assess", VENUE, f"--slots={SLOTS}")
    measured(site, "evaluate", VENUE)


def main() -> None:
    stages = {
        stage.__name__: stage
        for stage in (imports, models, committee, reports, pages, postgresql, archive, encoder)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("stages", nargs="*", metavar="STAGE", help=", ".join(stages))
    parser.add_argument("--visits", type=int, default=20, help="to each kind of page")
    options = parser.parse_args()
    for name in options.stages or stages:
        stages[name](Site(options.folder / "home"), options)


if __name__ == "__main__":
    main()
