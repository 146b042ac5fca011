"""HotCRP. It cannot say what has changed, so each sync fetches everything, in four requests."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx

from jobs.errors import UserError
from sync import addresses
from sync.calls import SMALL
from sync.errors import Refused, TokenRefused, Unavailable
from sync.systems.interface import DecisionTerms, Fetched, RemotePaper, System
from sync.writes import BARE_TAG, DECISION, Write
from venues.parsers.containers.objects import Object, as_cell, as_list, as_object, dig, top_level, walk
from venues.parsers.containers.sources import Source
from venues.parsers.containers.text import as_text

# "All" has the withdrawn and desk-rejected papers too, which "Submitted" leaves out.
ALL_PAPERS = {"q": "", "t": "all"}
# A page of the site, and the part that picks one of several accounts that are signed in.
PAGE = re.compile(
    r"(/u/\d+)?(/(api|index|search|paper|review|profile|settings|signin|users)(\.php)?(/.*)?)?/*$"
)
OUTCOMES = {"accept": "accept", "reject": "reject"}
STOCK_DECISIONS = {"Accepted": "accept", "Rejected": "reject"}
CLOSED = {"withdrawn": "withdrawn", "desk_reject": "desk-rejected", "draft": "not submitted"}
DOWNLOAD = "HotCRP's papers and reviews"


class HotCRP(System):
    key, name, token_variable = "hotcrp", "HotCRP", "HOTCRP_TOKEN"
    tags_audience = "Only HotCRP's chairs and administrators see these tags, since they begin with ~~."
    clears_decisions = True

    @staticmethod
    def clean_address(text: str) -> str:
        url = addresses.parse(text)
        return str(url.copy_with(path=PAGE.sub("", url.path, count=1), query=None, fragment=None)).rstrip("/")

    @staticmethod
    def api_url(address: str) -> httpx.URL:
        return httpx.URL(f"{address}/api/")

    @staticmethod
    def site_url(address: str) -> str:
        return address

    def fetch(self) -> Fetched:
        download, papers = self._download()
        fetched = Fetched([download])
        # A sync without the leads would take their papers from them, so a passing fault is not overlooked.
        with _optional(fetched, "discussion leads", Refused):
            fetched.sources += self._leads(papers)
        for what, path, query in [("committee", "pc", {}), ("comments", "comments", ALL_PAPERS)]:
            self.caller.progress(f"Fetching the {what}")
            with _optional(fetched, what, (Refused, Unavailable)):
                file = self.caller.download(path, query)
                source = Source.from_path(file, f"HotCRP's {what}")
                if source.size > SMALL or isinstance(top_level(as_text(source, []), path), list):
                    fetched.sources.append(source)
        return fetched

    def read_papers(self) -> dict[str, RemotePaper]:
        return self._download()[1]

    def _download(self) -> tuple[Source, dict[str, RemotePaper]]:
        self.caller.progress("Fetching the papers and reviews")
        try:
            file = self.caller.download("searchaction", {"action": "get/jsonrqc", **ALL_PAPERS})
        except TokenRefused:
            raise
        except Refused as refusal:
            advice = "It needs the address of a HotCRP of version 3.1 or later, and a chair's token."
            raise Refused(f"{refusal} {advice}") from None
        source, papers = Source.from_path(file, DOWNLOAD), {}

        def take(item: Object, path: list[str]) -> bool:
            if "pid" in item and "rid" not in item:
                papers[as_cell(item["pid"], DOWNLOAD)] = _remote_paper(item)
            return "pid" in item

        try:
            walk(as_text(source, []), take)
        except UserError:
            raise Unavailable("HotCRP's reply was damaged or cut off.") from None
        if not papers:
            raise Unavailable("HotCRP's reply has no papers.")
        return source, papers

    def _leads(self, papers: dict[str, RemotePaper]) -> list[Source]:
        """As assignments, and only of the download's papers: to name another would say it has no reviews."""
        self.caller.progress("Fetching the discussion leads")
        file = self.caller.download("searchaction", {"action": "get/lead", **ALL_PAPERS}, is_json=False)
        shown = {key for key, paper in papers.items() if not paper.hidden and paper.closed != CLOSED["draft"]}
        with file.open(encoding="utf-8-sig", errors="replace", newline="") as lines:
            rows = [
                [row["paper"], "lead", row["leademail"], row.get("given_name"), row.get("family_name")]
                for row in csv.DictReader(lines)
                if row.get("paper") in shown and row.get("leademail")
            ]
        table = io.StringIO()
        csv.writer(table).writerows([["paper", "action", "email", "given_name", "family_name"], *rows])
        return [Source.from_bytes("HotCRP's discussion leads", table.getvalue().encode())] if rows else []

    def decision_terms(self, papers: dict[str, RemotePaper]) -> DecisionTerms:
        audience = (
            "Chairs see decisions at once. The committee and the authors see them as soon as HotCRP's "
            "Settings › Decisions lets them, which may be already. HotCRP sends no mail."
        )
        try:
            listed = as_list(
                dig(self.caller.get("settings", {"filter": "rf OR decision"}), "settings", "decision")
            )
        except Refused:  # a token of narrow scope cannot read the settings
            listed = []
        known = {
            as_cell(each.get("name"), self.name): OUTCOMES.get(as_cell(each.get("category"), self.name), "")
            for each in map(as_object, listed)
        }
        in_use = {paper.decision: paper.outcome for paper in papers.values() if paper.decision}
        return DecisionTerms(known or STOCK_DECISIONS | in_use, audience, all_known=bool(known))

    def write(self, writes: list[Write], papers: dict[str, RemotePaper]) -> None:
        """HotCRP saves all of one request or none of it."""
        scope = "paper:admin" if writes[0].field == DECISION else "tag:admin"
        try:
            reply = self.caller.post("assign", [_assignment(write) for write in writes])
        except Refused as refusal:
            raise Refused(f"{refusal} To write this, a token needs the scope {scope}.") from None
        if reply.get("valid") is False:
            raise Refused(f"HotCRP did not save it. {self.caller.words_of(reply)}".strip())


@contextmanager
def _optional(fetched: Fetched, what: str, overlooked: Any) -> Iterator[None]:
    try:
        yield
    except overlooked as problem:
        why = "The token needs the scope “read”." if isinstance(problem, TokenRefused) else problem
        fetched.warnings.append(f"The {what} could not be read. {why}")


def _remote_paper(item: Object) -> RemotePaper:
    status = as_cell(item.get("status"), DOWNLOAD)
    tags = [as_cell(tag, DOWNLOAD).partition("#") for tag in as_list(item.get("tags"))]
    return RemotePaper(
        decision=as_cell(item.get("decision"), DOWNLOAD),
        outcome=OUTCOMES.get(status, ""),
        tags={name.lower(): value or BARE_TAG for name, _, value in tags},
        closed=CLOSED.get(status, ""),
        hidden="error" in item,
    )


def _assignment(write: Write) -> Object:
    paper = {"pid": int(write.paper)}
    if write.field == DECISION:
        return paper | {"action": "decision", "decision": write.after or "none"}
    if write.after:
        tag = write.field if write.after == BARE_TAG and not write.before else f"{write.field}#{write.after}"
        return paper | {"action": "tag", "tag": tag}
    return paper | {"action": "cleartag", "tag": write.field}
