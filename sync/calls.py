"""HTTP calls to one conference system, within its rate limit and our own limits on time and size."""

import json
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from itertools import count
from pathlib import Path
from typing import Any, Self

import httpx
from django.conf import settings
from django.utils import timezone
from django.utils.html import strip_tags

from jobs.progress import Progress
from sync.addresses import LOOPBACK, same_origin
from sync.errors import RateLimited, Refused, SystemProblem, TokenRefused, Unavailable
from venues.parsers import limits
from venues.parsers.containers.objects import Object, as_list, as_object, dig

PAUSES = (0.5, 1.0, 2.0, 4.0)  # seconds before each further attempt at a read
CONNECT_SECONDS = 10
# A reply may take this many times the longest silence, so one that trickles in cannot hold a worker for ever.
SILENCES_A_REPLY = 5
# A longer wait would hold up the worker's other jobs, so the work stops and is taken up again later.
LONGEST_WAIT = timedelta(seconds=65)
UNSTATED_WAIT = timedelta(seconds=60)
LONGEST_LIMIT = timedelta(days=1)
MOST_WAITS = 10
MOST_REDIRECTS = 3
MOST_BYTES = limits.MAX_BYTES  # of all the replies that a caller gets
MOST_PARSED_BYTES = 200 * 10**6  # of one reply that is read into memory
SMALL = 64_000


class TimedOut(Unavailable):
    pass


class Caller:
    """Reads are tried again, and writes are not. Replies lie in temporary files until it is closed."""

    def __init__(
        self,
        name: str,
        base: httpx.URL,
        token: str,
        progress: Progress,
        limited_until: datetime | None = None,
    ) -> None:
        self.name, self.base, self.progress = name, base, progress
        self.limited_until = limited_until
        self.replies: dict[str, Path] = {}  # to the reads so far, by request
        self.reusable: Mapping[str, Callable[[], bytes]] = {}  # from an earlier fetch that was interrupted
        self._token = token
        self._folder = tempfile.TemporaryDirectory()
        self._numbers = count()
        self._received = 0
        self._client = httpx.Client(
            headers={"Authorization": f"Bearer {token}", "User-Agent": f"Peerlens/{settings.VERSION}"},
            timeout=httpx.Timeout(settings.SYNC_TIMEOUT, connect=CONNECT_SECONDS),
            trust_env=base.host not in LOOPBACK,  # a proxy has another loopback
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._client.close()
        self._folder.cleanup()

    def new_file(self) -> Path:
        return Path(self._folder.name, str(next(self._numbers)))

    def download(self, path: str, query: Mapping[str, object], *, is_json: bool = True) -> Path:
        """A reply that may be too large for memory."""
        return self._read(path, query, MOST_BYTES, self._check_ends if is_json else lambda file: None)[0]

    def get(self, path: str, query: Mapping[str, object]) -> Object:
        return self._read(path, query, MOST_PARSED_BYTES, self._parse)[1]

    def post(self, path: str, body: object) -> Object:
        request = self._client.build_request("POST", self.base.join(path), json=body)
        return self._parse(self._call(request, MOST_PARSED_BYTES))

    def forget_replies(self) -> None:
        """Before reading the same again."""
        for file in self.replies.values():
            file.unlink()
        self.replies, self._received = {}, 0

    def words_of(self, reply: Object) -> str:
        """What the system said of a failure, without the token in case it is echoed."""
        messages = [dig(each, "message") for each in as_list(reply.get("message_list"))]
        said = " ".join(text for text in [reply.get("message"), *messages[:3]] if isinstance(text, str))
        for mark in ("<0>", "<5>"):  # HotCRP's, for plain text and HTML
            said = said.replace(mark, "")
        words = strip_tags(said.replace(self._token, "(the token)")[:2000]).split()
        return "".join(filter(str.isprintable, " ".join(words)))[:300]

    def _read(
        self, path: str, query: Mapping[str, object], most_bytes: int, check: Callable[[Path], Any]
    ) -> tuple[Path, Any]:
        given = {name: str(value) for name, value in query.items() if value is not None}
        request = self._client.build_request("GET", self.base.join(path), params=given)
        key, pauses = request.url.raw_path.decode(), list(PAUSES)
        while True:
            try:
                if key in self.reusable:
                    (file := self.new_file()).write_bytes(self.reusable[key]())
                else:
                    file = self._call(request, most_bytes)
                checked = check(file)
            except Unavailable as error:
                if not pauses:
                    raise
                time.sleep(pauses.pop(0))
                if isinstance(error, TimedOut):  # each costs minutes
                    pauses.clear()
            else:
                self.replies[key] = file
                return file, checked

    def _call(self, request: httpx.Request, most_bytes: int) -> Path:
        waits = redirects = 0
        while True:
            self._wait_for_the_limit(may_wait=waits <= MOST_WAITS)
            response, file = self._send(request, most_bytes)
            if response.headers.get("x-ratelimit-remaining") == "0":
                self._limit(_reset_time(response, {}))
            if response.is_success:
                return file
            said = _small_json(file)
            if response.status_code == httpx.codes.TOO_MANY_REQUESTS:
                self._limit(_reset_time(response, said))
                waits += 1
            elif response.next_request and redirects < MOST_REDIRECTS:
                request, redirects = self._redirected(request, response.next_request), redirects + 1
            else:
                raise self._failure(response, said)

    def _send(self, request: httpx.Request, most_bytes: int) -> tuple[httpx.Response, Path]:
        allowed, file = min(most_bytes, MOST_BYTES - self._received), self.new_file()
        deadline = time.monotonic() + SILENCES_A_REPLY * settings.SYNC_TIMEOUT
        too_large = SystemProblem(f"{self.name} sent more than the limit of {allowed / 1e6:,.0f} MB.")
        try:
            response = self._client.send(request, stream=True)
            try:
                announced = response.headers.get("content-length", "")
                if announced.isdecimal() and int(announced) > allowed:
                    raise too_large
                with file.open("wb") as output:
                    for chunk in response.iter_bytes():  # unpacked, if it came compressed
                        if output.tell() + len(chunk) > allowed:
                            raise too_large
                        if time.monotonic() > deadline:
                            raise httpx.ReadTimeout("")
                        output.write(chunk)
                    self._received += output.tell()
            finally:
                response.close()
        except httpx.TimeoutException:
            raise TimedOut(f"{self.name} did not answer in time.") from None
        except httpx.ConnectError as error:
            if "CERTIFICATE" in str(error):
                raise SystemProblem(f"The certificate of {self.base.host} is not trusted.") from None
            raise Unavailable(f"{self.name} cannot be reached at {self.base.netloc.decode()}.") from None
        except (httpx.HTTPError, httpx.InvalidURL):
            raise self._cut_off() from None
        return response, file

    def _redirected(self, request: httpx.Request, next_request: httpx.Request) -> httpx.Request:
        if request.method != "GET" or not same_origin(next_request.url, self.base):
            place = f"{next_request.url.scheme}://{next_request.url.netloc.decode()}"
            raise SystemProblem(
                f"{self.name} redirects to {place.replace(self._token, '')[:200]}, and Peerlens does not "
                "follow. If the conference has moved, connect it at its new address."
            )
        return next_request

    def _failure(self, response: httpx.Response, said: Object) -> SystemProblem:
        status, words = response.status_code, self.words_of(said)
        quoted = f" It says: {words}" if words else ""
        if status == httpx.codes.UNAUTHORIZED or said.get("name") in (
            "TokenExpiredError",
            "InvalidTokenError",
        ):
            return TokenRefused(
                f"{self.name} does not accept the token. It has expired, was revoked, or does not allow this."
            )
        if response.is_server_error or status == httpx.codes.REQUEST_TIMEOUT:
            return Unavailable(f"{self.name} has a fault on its side (HTTP {status}).")
        if response.is_client_error:
            return Refused(f"{self.name} refused the request (HTTP {status}).{quoted}")
        return SystemProblem(f"{self.name} redirects in circles. Check the address.")

    def _limit(self, until: datetime) -> None:
        now = timezone.now()
        self.limited_until = min(max(until, now + timedelta(seconds=PAUSES[0])), now + LONGEST_LIMIT)

    def _wait_for_the_limit(self, *, may_wait: bool) -> None:
        if self.limited_until is None or (wait := self.limited_until - timezone.now()) <= timedelta():
            return
        if wait > LONGEST_WAIT or not may_wait:
            moment = f"{timezone.localtime(self.limited_until):%H:%M %Z}"
            message = f"{self.name} limits how often it may be called, and asked for a pause until {moment}."
            raise RateLimited(message, self.limited_until)
        self.progress(f"Waiting {wait.total_seconds():.0f} s for {self.name}'s rate limit")
        time.sleep(wait.total_seconds())

    def _check_ends(self, file: Path) -> None:
        """A quick look. Whatever else is wrong with a large reply, its reader finds."""
        if file.stat().st_size <= SMALL:
            self._parse(file)
            return
        with file.open("rb") as reply:
            start = reply.read(100)
            reply.seek(-100, 2)
            if not (start.lstrip().startswith(b"{") and reply.read().rstrip().endswith(b"}")):
                raise self._unreadable(start)

    def _parse(self, file: Path) -> Object:
        content = file.read_bytes()
        try:
            reply = json.loads(content)
        except (ValueError, RecursionError):
            raise self._unreadable(content[:100]) from None
        if not isinstance(reply, dict):
            raise self._unreadable(content[:100])
        if reply.get("ok") is False:  # HotCRP refuses with status 200 too
            raise Refused(f"{self.name} refused the request. {self.words_of(reply)}".strip())
        return reply

    def _unreadable(self, start: bytes) -> SystemProblem:
        if start.lstrip().startswith(b"<"):
            return Refused(f"The address gives a web page where {self.name}'s API should be. Check it.")
        return self._cut_off()

    def _cut_off(self) -> Unavailable:
        return Unavailable(f"{self.name}'s reply was empty or cut off.")


def _small_json(file: Path) -> Object:
    with file.open("rb") as reply, suppress(ValueError, RecursionError):
        return as_object(json.loads(reply.read(SMALL)))
    return {}


def _reset_time(response: httpx.Response, said: Object) -> datetime:
    """When a rate limit ends, in any of the ways that the two systems state it."""
    after = response.headers.get("retry-after", "")
    readings: list[Callable[[], datetime]] = [
        lambda: timezone.now() + timedelta(seconds=float(after)),
        lambda: parsedate_to_datetime(after),
        lambda: datetime.fromisoformat(str(dig(said, "details", "resetTime"))),
        lambda: datetime.fromtimestamp(float(response.headers.get("x-ratelimit-reset", "")), UTC),
    ]
    for read in readings:
        with suppress(ValueError, OverflowError, OSError):
            moment = read()
            return moment.replace(tzinfo=moment.tzinfo or UTC)
    return timezone.now() + UNSTATED_WAIT
