"""HotCRP's CSV downloads: reviews, scores, conflicts, assignments and authors."""

import re

from venues.parsers.bundle import Bundle
from venues.parsers.cells import squash
from venues.parsers.records import PaperRecord, PersonRecord, ReviewRecord
from venues.parsers.tables import Layout, Row, Table

# The scores download heads its columns with search keywords.
STOCK_KEYWORDS = {"ovemer": "Overall merit", "revexp": "Reviewer expertise", "revcon": "Reviewer confidence"}
ORDINAL = re.compile(r"\d*[A-Z]{1,2}")
PAPER = {"paper": "paper pid", "title": "title"}
PERSON = {"email": "email", "first": "givenname first", "last": "familyname last"}
ASSIGNMENTS = {
    "assigned": "primary primaryreview secondary secondaryreview optionalreview pcreview review external",
    "area_chair": "metareview meta lead",
    "conflict": "conflict",
}


def _add_paper(row: Row, bundle: Bundle) -> str:
    key = row.needed_id("paper")
    bundle.add_paper(PaperRecord(key, row.get("title"), decision=row.get("decision")), row.where)
    return key


def _add_person(row: Row, bundle: Bundle, role: str) -> str:
    name = row.text("name") or row.text("first", "last")
    return bundle.add_person(PersonRecord("", row.email(), name, role), row.where)


def read_reviews(table: Table, bundle: Bundle) -> None:
    for row in table:
        paper, key = _add_paper(row, bundle), row.id("review")
        # The token accounts of anonymous reviewers have a user name in place of an email.
        reviewer = _add_person(row, bundle, "reviewer") if "@" in row.text("email") else ""
        answers = {STOCK_KEYWORDS.get(squash(name), name): cell for name, cell in row.others().items()}
        bundle.add_review(
            ReviewRecord(row.where, paper, paper + key if key.isalpha() else key, reviewer), answers
        )
    for keyword, name in STOCK_KEYWORDS.items():
        if name in bundle.fields:
            bundle.fields[name].aliases.add(keyword)


def _is_review_download(table: Table, bundle: Bundle) -> bool:
    """In other tables, "review" may be the review's text, and the reviewer may have an id."""
    names = set(map(squash, table.other_columns.values()))
    if names & {"reviewer", "reviewerid", "revieweremail", "reviewid"}:
        return False
    if "review" in table.places:
        return bool(ORDINAL.fullmatch(table.peek(table.places["review"])))
    return "title" in table.places and bool(names & {"overallmerit", "ovemer"})


def read_conflicts(table: Table, bundle: Bundle) -> None:
    for row in table:
        kind = "author" if squash(row.text("type")) in ("author", "contact") else "conflict"
        bundle.relate(_add_paper(row, bundle), _add_person(row, bundle, "reviewer"), kind)


def read_assignments(table: Table, bundle: Bundle) -> None:
    for row in table:
        action = squash(row.text("action"))
        kind = next((kind for kind, actions in ASSIGNMENTS.items() if action in actions.split()), "")
        if kind and "@" in row.text("email"):
            role = "area_chair" if kind == "area_chair" else "reviewer"
            bundle.relate(_add_paper(row, bundle), _add_person(row, bundle, role), kind)
        else:
            bundle.skip(row.where, "assigns nobody", row.id("paper"))


def read_authors(table: Table, bundle: Bundle) -> None:
    for row in table:
        bundle.relate(_add_paper(row, bundle), _add_person(row, bundle, ""), "author")


LAYOUTS = [
    Layout("HotCRP conflicts", PAPER | PERSON | {"type": "conflicttype"}, "paper email type", read_conflicts),
    Layout(
        "HotCRP assignments", PAPER | PERSON | {"action": "action"}, "paper email action", read_assignments
    ),
    Layout(
        "HotCRP authors",
        PAPER | PERSON | {"affiliation": "affiliation"},
        "paper email first last affiliation",
        read_authors,
    ),
    Layout(
        "HotCRP reviews",
        PAPER | {"decision": "decision", "review": "review", "name": "reviewername", "email": "email"},
        "paper",
        read_reviews,
        _is_review_download,
    ),
]
