"""Fetches a venue from OpenReview into one file that `formats.openreview` reads.

It runs on the chair's own machine, so no Peerlens server needs their password. Requests are few and large,
since OpenReview locks a client out for up to an hour after a few dozen.
"""

import json
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import IO, Any

from jobs.errors import UserError
from jobs.progress import Progress
from venues.parsers.containers.objects import Object, as_object, dig
from venues.parsers.formats.openreview_committee import Committee, settings_of
from venues.parsers.saved_replies import SavedReplies

URL, LEGACY_URL = "https://api2.openreview.net", "https://api.openreview.net"
PAGE = 1000
TIMEOUT_SECONDS = 600
UNSTATED_WAIT_SECONDS = 300
MAX_WAITS = 20
TOKEN_SECONDS = 2 * 24 * 60 * 60  # longer than all the waits; by default a token lasts an hour
NOTE_KEYS = (
    "id",
    "forum",
    "number",
    "invitations",
    "invitation",
    "domain",
    "original",
    "ddate",
    "content",
    "details",
)


@dataclass(frozen=True)
class Login:
    url: str
    legacy_url: str  # API v1, for venues from before 2024
    token: str | None = None
    username: str | None = None
    password: str | None = None


class Denied(UserError):
    """OpenReview does not have it, or does not let this user see it."""


class Interrupted(UserError):
    """The same pull may well succeed later."""


class Puller:
    def __init__(
        self, venue_id: str, login: Login, progress: Progress, saved: SavedReplies | None = None
    ) -> None:
        self.venue_id, self.progress = venue_id.strip("/"), progress
        self.login, self.saved = login, saved or SavedReplies(None)
        self.client: Any = None
        self.warnings: list[str] = []
        self.forums: set[str] = set()
        self.numbers: set[str] = set()
        self.reviews = 0
        self.client = self._connect(legacy=False)
        self.group = self._call(self.client.get_group, self.venue_id)
        self.committee = Committee(as_object(self.group.content))
        names = [
            self._setting("review_name", "Official_Review"),
            *settings_of(self.group.content, "review_names"),
        ]
        self.review_names = list(dict.fromkeys(names))
        self.legacy = not getattr(self.group, "domain", None)
        if self.legacy:
            self.client = self._connect(legacy=True)

    def write(self, file: IO[str]) -> None:
        file.write('{"venue_group": ' + json.dumps({"id": self.venue_id, "content": self.group.content}))
        parts = {"form": self._form, "notes": self._notes, "groups": self._groups, "edges": self._edges}
        for name, items in parts.items():
            file.write(f',\n"{name}": [')
            for place, item in enumerate(items()):
                file.write(("," if place else "") + "\n" + json.dumps(item))
            file.write("\n]")
        file.write("}\n")

    def _setting(self, name: str, default: str) -> str:
        return str(dig(self.group.content, name, "value") or default)

    def _form(self) -> Iterator[Object]:
        def fetch(name: str) -> Object:
            form = self.client.get_invitation(name)
            return {"id": name, "edit": form.edit, "reply": getattr(form, "reply", None)}

        for name in self.review_names:
            if form := self._optional("the review form", fetch, f"{self.venue_id}/-/{name}"):
                yield form

    def _notes(self) -> Iterator[Object]:
        if self.legacy:
            for name in ("Blind_Submission", "Withdrawn_Submission", "Desk_Rejected_Submission"):
                yield from self._submissions(f"{self.venue_id}/-/{name}", "replies,original")
        if not self.forums:
            usual = f"{self.venue_id}/-/{self._setting('submission_name', 'Submission')}"
            yield from self._submissions(self._setting("submission_id", usual), "replies")
        if not self.reviews:
            raise UserError(
                f"OpenReview gave {len(self.forums):,} submissions and no reviews for {self.venue_id}. "
                "Check the venue's id, and sign in as one of its program chairs."
            )

    def _submissions(self, invitation: str, details: str) -> Iterator[Object]:
        def fetch(**query: Any) -> list[Object]:
            # The client's own `to_json` leaves out the number and the replies.
            return [
                {key: value for key in NOTE_KEYS if (value := getattr(note, key, None)) is not None}
                for note in self.client.get_notes(**query)
            ]

        after, suffixes = None, tuple(f"/{name}" for name in self.review_names)
        while page := self._fetch(
            fetch, invitation=invitation, details=details, limit=PAGE, sort="id", after=after
        ):
            for note in page:
                self.forums.add(note["id"])
                self.numbers.add(str(note.get("number")))
                for reply in as_object(note.get("details")).get("replies", []):
                    kinds = reply.get("invitations") or [reply.get("invitation", "")]
                    self.reviews += any(kind.endswith(suffixes) for kind in kinds)
                yield note
            self.progress("Fetching submissions and their replies", len(self.forums))
            after = page[-1]["id"]

    def _groups(self) -> Iterator[Object]:
        def fetch(**query: str) -> list[Object]:
            return [{"id": each.id, "members": each.members} for each in self.client.get_all_groups(**query)]

        prefix = f"{self.venue_id}/{self._setting('submission_name', 'Submission')}"
        query = {"regex": f"{self.venue_id}/Paper.*"} if self.legacy else {"prefix": prefix}
        found = False
        for group in self._optional("who wrote each review", fetch, **query) or []:
            about = self.committee.group(group["id"])
            if about and (about.is_signature or about.paper in self.numbers):
                found |= about.is_signature or about.role == "reviewer"
                yield group
        if not found:
            self.warnings.append(
                "The file does not say who wrote each review. Only a program chair can fetch that."
            )

    def _edges(self) -> Iterator[Object]:
        reviewers = self._setting("reviewers_name", "Reviewers")
        conflicts = {
            self._setting(
                "reviewers_conflict_id", f"{self.venue_id}/{reviewers}/-/Conflict"
            ): "reviewers' conflicts",
            self._setting("senior_area_chairs_conflict_id", ""): "senior area chairs' conflicts",
            self._setting("area_chairs_conflict_id", ""): "area chairs' conflicts",
        }
        emails = self._setting("preferred_emails_id", f"{self.venue_id}/-/Preferred_Emails")
        for invitation, what in (conflicts | {emails: "the committee's emails"}).items():
            query = {"invitation": invitation, "groupby": "head", "select": "tail"}
            for group in (invitation and self._optional(what, self.client.get_grouped_edges, **query)) or []:
                if (head := group["id"]["head"]) in self.forums or invitation == emails:
                    yield from (
                        {"invitation": invitation, "head": head, "tail": edge["tail"]}
                        for edge in group["values"]
                    )

    def _connect(self, *, legacy: bool) -> Any:
        openreview = import_openreview()
        client_class = openreview.Client if legacy else openreview.api.OpenReviewClient
        login = Login(self.login.legacy_url, "", self.client.token) if legacy else self.login
        from requests.adapters import HTTPAdapter, Retry

        class Adapter(HTTPAdapter):
            def send(self, request: Any, *arguments: Any, **options: Any) -> Any:
                options["timeout"] = TIMEOUT_SECONDS
                return super().send(request, *arguments, **options)

        client = self._call(
            client_class,
            baseurl=login.url,
            token=login.token,
            username=login.username,
            password=login.password,
            tokenExpiresIn=TOKEN_SECONDS,
        )
        # The client would retry a rate limit at once, which only prolongs it.
        retry = Retry(
            5,
            connect=1,
            status_forcelist=[500, 502, 503, 504],
            backoff_factor=2,
            raise_on_status=False,
            respect_retry_after_header=False,
        )
        client.session.mount(login.url, Adapter(max_retries=retry))
        return client

    def _optional(self, what: str, call: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        self.progress(f"Fetching {what}")
        try:
            return self._fetch(call, *arguments, **options)
        except Denied as refusal:
            self.warnings.append(f"The file lacks {what}. {refusal}")
            return None

    def _fetch(self, call: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        """`call` returns plain data, and its arguments alone tell one request from another."""
        request = self.login.url, self.venue_id, arguments, sorted(options.items())
        return self.saved.get(request, lambda: self._call(call, *arguments, **options))

    def _call(self, call: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        from openreview import OpenReviewException
        from requests import RequestException

        expired = renewed = False
        for _ in range(MAX_WAITS):
            try:
                if expired:
                    self._sign_in_again()
                    expired, renewed = False, True
                return call(*arguments, **options)
            except OpenReviewException as failure:
                error = as_object(failure.args[0] if failure.args else None)
                if error.get("name") == "TokenExpiredError":
                    if renewed or not (self.client and self.login.password):
                        raise Interrupted("The OpenReview token has expired. Get a new one.") from failure
                    expired = True
                    continue
                renewed = False
                if error.get("name") != "RateLimitError" and error.get("status") != 429:
                    kind = Denied if error.get("status") in (400, 403, 404) and not expired else Interrupted
                    raise kind(f"OpenReview says: {str(error.get('message') or failure)[:300]}") from failure
                seconds = _seconds_until(dig(error, "details", "resetTime"))
                self.progress(f"OpenReview's rate limit: waiting {seconds / 60:.0f} min")
                time.sleep(seconds)
            except RequestException as failure:
                raise Interrupted(f"OpenReview cannot be reached ({type(failure).__name__}).") from failure
        raise Interrupted("OpenReview still limits the rate of requests. Try again later.")

    def _sign_in_again(self) -> None:
        self.progress("Signing in to OpenReview again")
        self.client.headers.pop("Authorization", None)
        self.client.login_user(self.login.username, self.login.password, expiresIn=TOKEN_SECONDS)


def import_openreview() -> Any:
    try:
        import openreview
    except ImportError:
        raise UserError("This needs openreview-py. Install it with: pip install openreview-py") from None
    return openreview


def _seconds_until(moment: object) -> float:
    try:
        reset = datetime.fromisoformat(str(moment))
    except ValueError:
        return UNSTATED_WAIT_SECONDS
    return max(0.0, (reset.replace(tzinfo=reset.tzinfo or UTC) - datetime.now(UTC)).total_seconds()) + 1
