"""Every page that a chair can reach, and grading while both models run, on the site of `ops_memory`.

python -m benchmarks.ops_pages FOLDER/site.zip [--postgresql]
"""

import argparse
import html
import re
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from random import Random
from urllib.parse import parse_qsl, urlsplit

import httpx
import numpy as np

from benchmarks.ops_graders import LinkGrader, working
from benchmarks.ops_venue import CHAIR, VENUE, open_link_batch, postgres, signed_in
from tests.support.site import Site

TARGET_MS = 300
VISITS = 20
GRADERS = 4
ORDERINGS = ("sort", "order")
DOWNLOAD = re.compile(r"\.\w+$|/export/.")
# A worker would run these in turn, at low priority. As commands they take both cores at once.
MODELS = [["assess", VENUE, "--seed=1"], ["rank", VENUE, "--slots=9000", "--seed=1"]]


def kind_of(url: str) -> str:
    """Pages that differ only in a row's number or a filter's value are of one kind."""
    parts = urlsplit(url)
    query = [f"{name}={value}" if name in ORDERINGS else name for name, value in parse_qsl(parts.query)]
    path = re.sub(r"/\d+/", "/N/", parts.path.removeprefix(f"/v/{VENUE}"))
    return f"{path}?{query[-1]}" if query else path


def links_in(page: httpx.Response) -> Iterator[str]:
    """Its links, and each choice of its filters."""
    yield from map(html.unescape, re.findall(r'<a [^>]*href="([^"#]+)', page.text))
    if page.url.query:
        return
    for form in re.findall(r'<form(?![^>]*method="post").*?</form>', page.text, re.DOTALL):
        if 'name="q"' in form:
            yield "?q=17"
        for name in re.findall(r'type="checkbox"[^>]* name="(\w+)"', form):
            yield f"?q=baseline&{name}=on"
        for name, options in re.findall(r'<select[^>]* name="(\w+)"(.*?)</select>', form, re.DOTALL):
            yield from (f"?{name}={value}" for value in re.findall(r'value="([^"]+)"', options))


def crawl(browser: httpx.Client) -> dict[str, list[str]]:
    """The addresses of each kind of page, found by following links from the venue's home."""
    home = f"/v/{VENUE}/"
    found, waiting = {kind_of(home): [home]}, deque([home])
    while waiting:
        page = browser.get(waiting.popleft()).raise_for_status()
        for url in map(page.url.join, links_in(page)):
            if url.path.startswith(home) and not DOWNLOAD.search(url.path):
                if kind_of(str(url)) not in found:
                    waiting.append(str(url))
                found.setdefault(kind_of(str(url)), []).append(str(url))
    return found


def time_pages(browser: httpx.Client, visits: int) -> None:
    random, times = Random(0), {}
    for kind, urls in crawl(browser).items():
        seconds = []
        for url in random.choices(urls, k=visits):
            start = time.perf_counter()
            browser.get(url).raise_for_status()
            seconds.append(time.perf_counter() - start)
        times[kind] = 1000 * np.percentile(seconds, [95, 50])
    for kind, (slow, median) in sorted(times.items(), key=lambda entry: -entry[1][0]):
        print(f"{slow:6.0f} ms (95%) {median:6.0f} ms (median)  {kind}")
    within = sum(slow <= TARGET_MS for slow, _ in times.values())
    print(f"{within} of {len(times)} kinds of page answer within {TARGET_MS} ms", flush=True)


def time_grading(label: str, site: Site, link: str, commands: list[list[str]]) -> None:
    graders = [LinkGrader(site.port, link, f"{len(commands)}-{number}") for number in range(GRADERS)]
    start = time.monotonic()
    with working(graders, pause=0.5) as tally, ThreadPoolExecutor() as pool:
        runs = [pool.submit(site.run, *command) for command in commands]
        time.sleep(8)
        for run in runs:
            run.result()
    print(
        f"Grading {label}, for {time.monotonic() - start:.0f} s: {len(tally.seconds)} requests, "
        f"{tally.milliseconds(50):.0f} ms (median), {tally.milliseconds(95):.0f} ms (95%), "
        f"{tally.milliseconds(100):.0f} ms (slowest), {len(tally.failures)} failed",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backup", type=Path)
    parser.add_argument("--postgresql", action="store_true")
    parser.add_argument("--visits", type=int, default=VISITS, help="to each kind of page")
    parser.add_argument("--no-models", action="store_true", help="time the pages alone")
    options = parser.parse_args()
    with ExitStack() as stack:
        url = stack.enter_context(postgres()).url if options.postgresql else ""
        site = Site(Path(stack.enter_context(tempfile.TemporaryDirectory())), url)
        site.run("restore", options.backup)
        link = open_link_batch(site, "--top=5000", "--graders=5")
        stack.enter_context(site.running("serve", "--no-practice"))
        time_pages(stack.enter_context(signed_in(site, CHAIR)), options.visits)
        if not options.no_models:
            time_grading("alone", site, link, [])
            time_grading("beside both models", site, link, MODELS)


if __name__ == "__main__":
    main()
