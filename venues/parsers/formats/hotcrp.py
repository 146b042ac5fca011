"""HotCRP's CSVs: reviews, scores, papers, conflicts, assignments, leads, authors and the committee."""

import re

from venues.parsers import fields
from venues.parsers.bundle import Bundle
from venues.parsers.cells import squash, words
from venues.parsers.formats.hotcrp_fields import KEYWORD
from venues.parsers.records import PaperRecord, PersonRecord, ReviewRecord
from venues.parsers.tables import Layout, Row, Table

ORDINAL = re.compile(r"\d*[A-Z]{1,2}")
PAPER = {"paper": "paper pid", "title": "title"}
PERSON = {"email": "email pcemail", "first": "givenname first", "last": "familyname last"}
ASSIGNMENTS = {
    "assigned": "primary primaryreview secondary secondaryreview optionalreview pcreview review external",
    "area_chair": "metareview meta lead",
    "conflict": "conflict",
}
NOT_SUBMITTED = {"draft", "notready", "nosubmission"}
SEARCH_ALL = (
    'In HotCRP, search "All" before you download. "Submitted" leaves out the papers that were withdrawn or '
    "desk-rejected, and Peerlens would go on taking them to be under review."
)


def _add_paper(row: Row, bundle: Bundle) -> str:
    key = row.needed_id("paper")
    bundle.add_paper(PaperRecord(key, row.get("title"), decision=row.get("decision")), row.where)
    return key


def _add_person(row: Row, bundle: Bundle, role: str) -> str:
    name = row.text("name") or row.text("first", "last")
    return bundle.add_person(PersonRecord("", row.email(), name, role), row.where)


def read_reviews(table: Table, bundle: Bundle) -> None:
    names = table.other_columns.values()
    # The scores download heads its columns with search keywords.
    abbreviated = all(KEYWORD.fullmatch(name) for name in names)
    for name in names:
        bundle.hotcrp_field(name, is_keyword=abbreviated or squash(name) in ("ovemer", "revexp", "revcon"))
    for row in table:
        paper, key = _add_paper(row, bundle), row.id("review")
        # The token accounts of anonymous reviewers have a user name in place of an email.
        reviewer = _add_person(row, bundle, "reviewer") if "@" in row.text("email") else ""
        record = ReviewRecord(row.where, paper, paper + key if key.isalpha() else key, reviewer)
        record.may_be_metareview = True
        bundle.add_review(record, row.others())
    bundle.note(SEARCH_ALL)


def _is_review_download(table: Table, bundle: Bundle) -> bool:
    """In other tables, "review" may be the review's text, and the reviewer may have an id."""
    names = set(map(squash, table.other_columns.values()))
    if names & {"reviewer", "reviewerid", "revieweremail", "reviewid"}:
        return False
    if "review" in table.places:
        return bool(ORDINAL.fullmatch(table.peek(table.places["review"])))
    return "title" in table.places and bool(names & {"overallmerit", "ovemer"})


def read_papers(table: Table, bundle: Bundle) -> None:
    bundle.lists_all_papers = True
    bundle.note(SEARCH_ALL)
    for row in table:
        key, status = row.needed_id("paper"), row.text("status")
        if squash(status) in NOT_SUBMITTED:
            bundle.skip(row.where, "was never submitted", key)
            continue
        # "Submitted" is also what a chair is shown of a decided paper with which they have a conflict.
        submitted = squash(status) == "submitted"
        record = PaperRecord(key, row.get("title"), None, None if submitted else status, active=submitted)
        bundle.add_paper(record, row.where)
    bundle.note(
        f"{table.sheet.where} has no reviews. They are in HotCRP's download "
        '"JSON for reviewqualitycollector.org".'
    )


def read_conflicts(table: Table, bundle: Bundle) -> None:
    for row in table:
        kind = "author" if squash(row.text("type")) in ("author", "contact") else "conflict"
        bundle.relate(_add_paper(row, bundle), _add_person(row, bundle, "reviewer"), kind)


def read_assignments(table: Table, bundle: Bundle) -> None:
    bundle.tells_metareviews = True
    for row in table:
        action = squash(row.text("action"))
        kind = next((kind for kind, actions in ASSIGNMENTS.items() if action in actions.split()), "")
        if kind and "@" in row.text("email"):
            paper = _add_paper(row, bundle)
            person = _add_person(row, bundle, "area_chair" if kind == "area_chair" else "reviewer")
            bundle.relate(paper, person, kind)
            if kind == "assigned" or action.startswith("meta"):
                bundle.metareviews[paper, person] = action.startswith("meta")
        else:
            bundle.skip(row.where, "assigns nobody", row.id("paper"))


def read_leads(table: Table, bundle: Bundle) -> None:
    for row in table:
        bundle.relate(_add_paper(row, bundle), _add_person(row, bundle, "area_chair"), "area_chair")


def read_authors(table: Table, bundle: Bundle) -> None:
    for row in table:
        bundle.relate(_add_paper(row, bundle), _add_person(row, bundle, ""), "author")


def read_committee(table: Table, bundle: Bundle) -> None:
    for row in table:
        roles = words(row.text("roles"))
        _add_person(row, bundle, "chair" if "chair" in roles else "reviewer" if "pc" in roles else "")


LAYOUTS = [
    Layout(
        "HotCRP conflicts",
        PAPER | PERSON | {"type": "conflicttype"},
        "paper email type",
        read_conflicts,
        lambda table, bundle: not fields.SCORE_NAMES & set(map(squash, table.header)),
    ),
    Layout(
        "HotCRP assignments", PAPER | PERSON | {"action": "action"}, "paper email action", read_assignments
    ),
    Layout("HotCRP leads", PAPER | PERSON | {"email": "leademail"}, "paper email", read_leads),
    Layout(
        "HotCRP authors",
        PAPER | PERSON | {"affiliation": "affiliation"},
        "paper email first last affiliation",
        read_authors,
    ),
    Layout("HotCRP committee", PERSON | {"roles": "roles"}, "email first last roles", read_committee),
    Layout(
        "HotCRP papers",
        {"paper": "id", "title": "title", "status": "status"},
        "paper title status",
        read_papers,
        lambda table, bundle: bool({"#reviews", "ovemer"} & set(map(squash, table.header))),
    ),
    Layout(
        "HotCRP reviews",
        PAPER
        | {"decision": "decision", "review": "review", "name": "reviewername", "email": "email"}
        | {"round": "round", "time": "submittedat", "version": "vtag"},
        "paper",
        read_reviews,
        _is_review_download,
        fields_may_repeat_names=True,
    ),
]
