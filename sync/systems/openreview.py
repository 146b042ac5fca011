"""OpenReview's API v2. It locks a client out for up to an hour after some dozens of requests."""

import base64
import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import httpx

from jobs.errors import UserError
from sync import addresses
from sync.calls import Caller
from sync.errors import Refused, TokenRefused, Unavailable
from sync.systems.interface import DecisionTerms, Fetched, RemotePaper, System
from sync.writes import Write
from venues.parsers import pull
from venues.parsers.containers.objects import Object, as_cell, as_list, as_object, dig
from venues.parsers.containers.sources import Source
from venues.parsers.decisions import guess_meaning
from venues.parsers.formats.openreview_form import unwrap

# Each public site's API. Any other host serves both.
API_HOSTS = {"openreview.net": "api2.openreview.net", "dev.openreview.net": "devapi2.openreview.net"}
SITE_HOSTS = {api: site for site, api in API_HOSTS.items()} | {"www.openreview.net": "openreview.net"}
VENUE_ID = re.compile(r"[\w.~-]+(/[\w.~+&-]+)*")
CLOSED = {"withdrawn_venue_id": "withdrawn", "desk_rejected_venue_id": "desk-rejected"}


class OpenReview(System):
    key, name, token_variable = "openreview", "OpenReview", "OPENREVIEW_TOKEN"
    most_writes = 60  # the lowest limit that has been reported is 98 requests, and a push also reads
    resumes_fetches = True

    @staticmethod
    def clean_address(text: str) -> str:
        text = text.strip()
        if "://" not in text and "?" not in text:  # the venue's id alone
            url, venue_id = addresses.parse(os.environ.get("OPENREVIEW_API_BASEURL_V2") or pull.URL), text
        else:
            url = addresses.parse(text)
            venue_id = url.params.get("id") or url.path.removeprefix("/group")
        venue_id = venue_id.strip("/")
        if not VENUE_ID.fullmatch(venue_id) or len(venue_id) > 200:
            raise UserError(
                "The address does not name a venue. Copy that of the venue's home page, such as "
                "https://openreview.net/group?id=Example.org/2027/Conference."
            )
        site = url.copy_with(
            host=SITE_HOSTS.get(url.host, url.host), path="/group", query=None, fragment=None
        )
        return f"{site}?id={venue_id.replace('&', '%26').replace('+', '%2B')}"

    @staticmethod
    def api_url(address: str) -> httpx.URL:
        url = httpx.URL(address)
        return url.copy_with(host=API_HOSTS.get(url.host, url.host), path="/", query=None)

    @staticmethod
    def site_url(address: str) -> str:
        return address.partition("/group?")[0]

    @staticmethod
    def expiry_of(token: str) -> datetime | None:
        """Its tokens are JWTs. The time is only shown, so the signature need not be checked."""
        with suppress(ValueError, LookupError, TypeError, OverflowError, OSError):
            claims = json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))
            return datetime.fromtimestamp(claims["exp"], UTC)
        return None

    @property
    def venue_id(self) -> str:
        return httpx.URL(self.address).params["id"]

    def fetch(self) -> Fetched:
        path = self.caller.new_file()
        with path.open("w") as file:
            puller = _Puller(self.venue_id, self.caller)
            puller.write(file)
        warnings = [warning.replace("The file", "The sync") for warning in puller.warnings]
        return Fetched([Source.from_path(path, "OpenReview's submissions and replies")], warnings)

    @cached_property
    def _group(self) -> Object:
        return _first(self.caller.get("groups", {"id": self.venue_id}), "groups")

    def _setting(self, name: str, default: str = "") -> str:
        return as_cell(dig(self._group, "content", name, "value"), self.name) or default

    def _decision_invitation(self, number: str) -> str:
        paper = f"{self._setting('submission_name', 'Submission')}{number}"
        return f"{self.venue_id}/{paper}/-/{self._setting('decision_name', 'Decision')}"

    def read_papers(self) -> dict[str, RemotePaper]:
        closed = {self._setting(key): state for key, state in CLOSED.items() if self._setting(key)}
        papers = {}
        for note in self._submissions():
            number, state = (
                str(note.get("number")),
                as_cell(dig(note, "content", "venueid", "value"), self.name),
            )
            papers[number] = paper = RemotePaper(closed=closed.get(state, ""), ids={"forum": note["id"]})
            decisions = [
                reply
                for reply in map(as_object, as_list(dig(note, "details", "replies")))
                if self._decision_invitation(number) in as_list(reply.get("invitations"))
                and not reply.get("ddate")
            ]
            if decisions:
                latest = max(decisions, key=lambda reply: reply.get("tmdate") or 0)
                paper.ids["note"] = latest["id"]
                paper.decision = as_cell(unwrap(dig(latest, "content", self._field)), self.name)
        if not papers:
            raise Unavailable("OpenReview's reply has no submissions.")
        return papers

    @property
    def _field(self) -> str:
        return self._setting("decision_field_name", "decision")

    def _submissions(self) -> Iterator[Object]:
        usual = f"{self.venue_id}/-/{self._setting('submission_name', 'Submission')}"
        query = {"invitation": self._setting("submission_id", usual), "details": "replies", "sort": "id"}
        after, done = None, 0
        while page := _notes(self.caller, query | {"limit": pull.PAGE, "after": after}):
            yield from page
            after, done = page[-1]["id"], done + len(page)
            self.caller.progress("Reading the decisions", done)

    def decision_terms(self, papers: dict[str, RemotePaper]) -> DecisionTerms:
        """The stage gives every paper the same options and kinds of reader, so one invitation tells all."""
        number = next((key for key, paper in papers.items() if not paper.closed), "1")
        try:
            reply = self.caller.get("invitations", {"id": self._decision_invitation(number)})
            note = as_object(dig(_first(reply, "invitations"), "edit", "note"))
        except TokenRefused:
            raise
        except Refused as refusal:
            raise Refused(
                f"OpenReview takes decisions only while its Decision Stage is open. {refusal}"
            ) from None
        accepting = as_list(dig(self._group, "content", "accept_decision_options", "value"))
        options = as_list(dig(note, "content", self._field, "value", "param", "enum"))
        outcomes = {
            label: "accept" if label in accepting else guess_meaning(label)
            for label in (as_cell(unwrap(option), self.name) for option in options)
        }
        readers = [each.rpartition("/")[2].replace("_", " ") for each in _names(note.get("readers"))]
        audience = (
            f"As the Decision Stage is set now, each decision can be read at once by: {', '.join(readers)}."
            if readers
            else "OpenReview's Decision Stage settles who can read a decision. Check it there first."
        )
        return DecisionTerms(
            outcomes, f"{audience} If the stage mails authors, they hear at once.", bool(options)
        )

    def write(self, writes: list[Write], papers: dict[str, RemotePaper]) -> None:
        signature = self._setting("program_chairs_id", f"{self.venue_id}/Program_Chairs")
        for done, write in enumerate(writes):
            self.caller.progress("Writing to OpenReview", done, len(writes))
            ids, content = papers[write.paper].ids, {self._field: {"value": write.after}}
            # An edit keeps whatever it does not name, such as a chair's comment.
            note: Object = {"id": ids["note"]} if "note" in ids else {}
            note["content"] = content if note else {"title": {"value": "Paper Decision"}} | content
            note |= {"forum": ids["forum"], "replyto": ids["forum"]}
            edit = {
                "invitation": self._decision_invitation(write.paper),
                "signatures": [signature],
                "note": note,
            }
            self.caller.post("notes/edits", edit)


class _Client:
    """The few reads of openreview-py that a pull makes, under this package's limits."""

    def __init__(self, caller: Caller, venue_id: str) -> None:
        self.caller, self.venue_id = caller, venue_id

    def get_group(self, id: str) -> SimpleNamespace:
        group = _first(self.caller.get("groups", {"id": id}), "groups")
        return SimpleNamespace(domain=group.get("domain"), content=as_object(group.get("content")))

    def get_invitation(self, id: str) -> SimpleNamespace:
        return SimpleNamespace(
            edit=_first(self.caller.get("invitations", {"id": id}), "invitations").get("edit")
        )

    def get_notes(self, **query: object) -> list[SimpleNamespace]:
        return [SimpleNamespace(**note) for note in _notes(self.caller, query)]

    def get_all_groups(self, prefix: str) -> list[SimpleNamespace]:
        reply = self.caller.get("groups", {"prefix": prefix, "domain": self.venue_id, "stream": "true"})
        groups = _listed(reply, "groups")
        return [SimpleNamespace(id=str(each.get("id")), members=each.get("members") or []) for each in groups]

    def get_grouped_edges(self, invitation: str, groupby: str, select: str) -> list[Object]:
        query = {"invitation": invitation, "groupBy": groupby, "select": select}
        return _listed(self.caller.get("edges", query), "groupedEdges")


class _Puller(pull.Puller):
    def __init__(self, venue_id: str, caller: Caller) -> None:
        self.caller = caller
        super().__init__(venue_id, pull.Login(str(caller.base), ""), caller.progress)

    def _connect(self, *, legacy: bool) -> _Client:
        if legacy:
            raise Refused("This venue is on OpenReview's old API. Use `peerlens pull-openreview` for it.")
        return _Client(self.caller, self.venue_id)

    def _call(self, call: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        return call(*arguments, **options)

    def _optional(self, what: str, call: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        try:
            return super()._optional(what, call, *arguments, **options)
        except TokenRefused:
            raise
        except Refused as refusal:
            self.warnings.append(f"The sync lacks {what}. {refusal}")
            return None


def _listed(reply: Object, key: str) -> list[Object]:
    if not isinstance(reply.get(key), list):
        raise Unavailable("OpenReview's reply was empty or cut off.")
    return [as_object(each) for each in reply[key]]


def _first(reply: Object, key: str) -> Object:
    if not (found := _listed(reply, key)):
        raise Refused("OpenReview does not have it, or does not let the token's owner see it.")
    return found[0]


def _notes(caller: Caller, query: dict[str, Any]) -> list[Object]:
    """A submission that came without its replies would seem to have lost its reviews."""
    notes = _listed(caller.get("notes", query), "notes")
    if not all(
        isinstance(note.get("id"), str) and "replies" in as_object(note.get("details")) for note in notes
    ):
        raise Unavailable("OpenReview's reply lacks the submissions' reviews.")
    if notes and notes[-1]["id"] == query.get("after"):
        raise Unavailable("OpenReview sent the same page again.")
    return notes


def _names(readers: object) -> list[str]:
    return [each for each in as_list(readers) if isinstance(each, str) and not each.startswith("$")]
