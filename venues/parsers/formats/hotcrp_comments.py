"""The comments and authors' responses that HotCRP's API gives."""

from venues.parsers.bundle import Bundle
from venues.parsers.cells import moment
from venues.parsers.containers.objects import Object, as_cell
from venues.parsers.records import PostRecord, Readers

SOURCE = "hotcrp comments"
# A comment for the PC is hidden only from external reviewers.
READERS = {"au": Readers.WITH_AUTHORS, "rev": Readers.COMMITTEE, "pc": Readers.COMMITTEE, "admin": ""}


def add_comment(bundle: Bundle, paper: str, item: Object, where: str) -> None:
    if item.get("draft"):
        bundle.skip(where, "is a comment that has not been submitted", paper)
        return
    by_author = item.get("by_author") or item.get("response")
    record = PostRecord(
        where,
        paper,
        f"comment {as_cell(item.get('cid'), where)[:40]}",
        "rebuttal" if item.get("response") else "comment",
        READERS.get(as_cell(item.get("visibility"), where), Readers.WITH_AUTHORS if by_author else ""),
        "author" if by_author else "",
        writer=as_cell(item.get("author_email"), where).lower(),
        posted_at=moment(item.get("modified_at")),
        source=SOURCE,
    )
    bundle.add_post(record, {"comment": as_cell(item.get("text"), where)})
