"""Graders who work over HTTP, on loopback only. The client is light, as it shares the cores."""

import html
import re
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from random import Random
from threading import Event
from urllib.parse import urlencode

import numpy as np

from benchmarks.ops_venue import ACCEPT_FROM
from grading.rubric import CRITERIA, QUOTED

TIMEOUT_SECONDS = 120
LONGEST_RUN_SECONDS = 900


class Stopped(Exception):
    pass


@dataclass
class Tally:
    """What all the graders of one run saw."""

    stop: Event = field(default_factory=Event)
    acknowledged: list[tuple[float, str]] = field(default_factory=list)  # when, and the task's path
    seconds: list[float] = field(default_factory=list)  # of each request
    failures: list[str] = field(default_factory=list)

    def milliseconds(self, percentile: int) -> float:
        return 1000 * float(np.percentile(self.seconds, percentile))


class Browser:
    def __init__(self, port: int, tally: Tally, cookies: dict[str, str] | None = None) -> None:
        self.connection = HTTPConnection("127.0.0.1", port, timeout=TIMEOUT_SECONDS)
        self.tally, self.cookies = tally, cookies or {}

    def send(self, path: str, form: dict[str, object] | None = None) -> tuple[str, str]:
        """The page, and where it redirects to. A request that fails is counted, and sent again."""
        headers = {"Cookie": "; ".join(f"{name}={value}" for name, value in self.cookies.items())}
        if form is not None:
            headers["Content-Type"] = "application/x-www-form-urlencoded"
            headers["X-CSRFToken"] = self.cookies.get("csrftoken", "")
        while not self.tally.stop.is_set():
            start = time.perf_counter()
            try:
                self.connection.request(
                    "GET" if form is None else "POST", path, urlencode(form or {}), headers
                )
                response = self.connection.getresponse()
                page, status = response.read().decode(), response.status
            except (OSError, HTTPException) as error:
                self.connection.close()
                status = type(error).__name__
            if status in (200, 302):
                self.tally.seconds.append(time.perf_counter() - start)
                for cookie in response.headers.get_all("Set-Cookie", []):
                    self.cookies.update([cookie.partition(";")[0].split("=", 1)])
                return page, response.headers.get("Location", "")
            self.tally.failures.append(str(status))
            self.tally.stop.wait(0.5)
        raise Stopped


class Grader:
    """Starts at `path`, and grades each review that the site sends them on to."""

    def __init__(self, port: int, path: str, cookies: dict[str, str] | None = None) -> None:
        self.port, self.path, self.cookies, self.random = port, path, cookies, Random(f"{path}{cookies}")

    def work(self, tally: Tally, pause: float) -> None:
        browser = Browser(self.port, tally, self.cookies)
        path = self.enter(browser)
        while True:
            page, onward = browser.send(path)
            if not onward:
                if not (form := self.fill_in(browser, page)):
                    return
                _, onward = browser.send(path, form)
                assert onward, "The form was refused."
                tally.acknowledged.append((time.monotonic(), path))
                tally.stop.wait(pause)
            path = onward

    def enter(self, browser: Browser) -> str:
        return self.path

    def fill_in(self, browser: Browser, page: str) -> dict[str, object] | None:
        if not (text := re.search(r'id="review-text".*?class="prose"[^>]*>([^<]*)', page, re.DOTALL)):
            return None
        score = int(re.search(r"Score <strong>(\d+)", page)[1])
        word = re.search(r"choose “(\w+)” here", page)
        return self.answers(html.unescape(text[1])[:40]) | {
            "recommendation": "accept" if score >= ACCEPT_FROM else "reject",
            "instructed": word[1] if word else "",
        }

    def answers(self, passage: str) -> dict[str, object]:
        ratings = {key: self.random.randint(1, 4) for key in CRITERIA}
        return ratings | {f"{key}_quote": passage for key in QUOTED}


class LinkGrader(Grader):
    def __init__(self, port: int, link: str, participant: str) -> None:
        super().__init__(port, link)
        self.participant, self.random = participant, Random(participant)

    def enter(self, browser: Browser) -> str:
        return browser.send(self.path, {"participant": self.participant})[1]


@contextmanager
def working(graders: Sequence[Grader], pause: float = 0) -> Iterator[Tally]:
    """The graders work for as long as the block lasts, and then finish the request that they are in."""
    tally = Tally()
    with ThreadPoolExecutor(len(graders) + 1) as pool:
        pool.submit(lambda: tally.stop.wait(LONGEST_RUN_SECONDS) or tally.stop.set())
        runs = [pool.submit(grader.work, tally, pause) for grader in graders]
        try:
            yield tally
        finally:
            tally.stop.set()
    for run in runs:
        if not isinstance(run.exception(), Stopped):
            run.result()
