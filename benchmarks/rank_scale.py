"""The whole `rank` command on simulated venues: time, peak memory and convergence, then its pages' times.

python -m benchmarks.rank_scale [PAPERS ...]     by default 752 (KDD 2015's size), 3000 and 30000
"""

import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.rank_venues import KDD_2015, MODELS, simulate


def peerlens(*arguments: object) -> tuple[str, float, float, float]:
    """What a command printed, its seconds on the clock and of CPU, and its peak memory in MB."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "peerlens", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        printed = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(printed)
    return printed, time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def import_venue(papers: int, folder: Path) -> str:
    size = KDD_2015 if papers == KDD_2015[0] else (papers, papers * 4 // 5, papers * 4)
    scores, _ = simulate(MODELS["NeurIPS 2014's variances"], 2015, size)
    path = folder / f"{papers}.csv"
    with path.open("w", newline="") as file:
        rows = zip(scores.paper, scores.reviewer, scores.value.astype(int), strict=True)
        csv.writer(file).writerows([("paper_id", "reviewer_id", "score"), *rows])
    peerlens("import", f"v{papers}", path, "--accept-from", 1, "--simulated")
    return f"v{papers}"


def time_pages(slug: str) -> None:
    """As a chair with 200 conflicts, which is the slow case."""
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "peerlens.settings")
    import django

    django.setup()
    from django.test import Client

    from venues.models import Relation, Role
    from venues.services import add_member, get_venue
    from venues.signin import account_for

    venue = get_venue(slug)
    chair = add_member(venue, "chair@example.org", Role.CHAIR)
    first, *conflicts = venue.papers.order_by("pk")[:201]
    Relation.objects.bulk_create(Relation(member=chair, paper=p, kind="conflict") for p in conflicts)
    client = Client(SERVER_NAME="localhost")
    client.force_login(account_for(chair.email))
    queries = "", "?sort=-spread&show=grey&slots=500&page=2", "summary/", "reviewers/", "what-if/?slots=500"
    for page in (*queries, f"papers/{first.pk}/"):
        times = []
        for _ in range(5):
            start = time.perf_counter()
            status = client.get(f"/v/{slug}/ranking/{page}").status_code
            times.append(time.perf_counter() - start)
        print(f"ranking/{page}: status {status}, {1000 * median(times):.0f} ms", flush=True)


def main(sizes: list[int]) -> None:
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"PEERLENS_HOME": home, "NUMBA_CACHE_DIR": f"{home}/compiled"}
        for papers in sizes:
            slug = import_venue(papers, Path(home))
            for method in ("bopa", "calibrated"):
                arguments = "rank", slug, "--slots", round(papers * 160 / 752), "--method", method
                if papers == sizes[0]:
                    print(f"First run of {method}, which compiles: {peerlens(*arguments)[1]:.1f} s")
                printed, seconds, cpu, megabytes = peerlens(*arguments)
                verdict = next(line for line in printed.splitlines() if "worst R-hat" in line)
                print(
                    f"{papers} papers, {method}: {seconds:.1f} s, {cpu:.1f} CPU s, {megabytes:.0f} MB.",
                    verdict,
                )
        time_pages(slug)


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [752, 3000, 30_000])
