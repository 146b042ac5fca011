"""Finds every kind of page that a chair can reach, and times each. `ops_scale` runs it."""

import html
import re
import sys
import time
from collections import deque
from collections.abc import Iterator
from random import Random
from urllib.parse import parse_qsl, urlsplit

import httpx
import numpy as np

from benchmarks.ops_venue import VENUE

TARGET_MS = 300
ORDERINGS = ("sort", "order")
DOWNLOAD = re.compile(r"\.\w+$|/export/.")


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
        print(f"{len(times)}: {sum(seconds):.1f} s for {kind}", file=sys.stderr, flush=True)
    for kind, (slow, median) in sorted(times.items(), key=lambda entry: -entry[1][0]):
        print(f"{slow:6.0f} ms (95%) {median:6.0f} ms (median)  {kind}")
    within = sum(slow <= TARGET_MS for slow, _ in times.values())
    print(f"{within} of {len(times)} kinds of page answer within {TARGET_MS} ms", flush=True)
