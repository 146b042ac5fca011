"""Tables of no particular system: reviews, papers, people and relations."""

import ast
import re
from collections import Counter

from jobs.errors import UserError
from venues.parsers import fields
from venues.parsers.bundle import Bundle
from venues.parsers.cells import is_blank, listed, quoted, squash
from venues.parsers.formats.easychair import split_sections
from venues.parsers.records import PaperRecord, PersonRecord, ReviewRecord
from venues.parsers.tables import Layout, Row, Table

PAPER = (
    "paperid paper# papernumber paperno submissionid submission# submissionnumber submissionno pid "
    "manuscriptid articleid paper submission forum forumid"
)
REVIEW = "reviewid review# reviewnumber reviewno rid"
PERSON = "reviewerid reviewer# personid memberid userid profileid refereeid reviewer referee"
EMAIL = "revieweremail email emailaddress revieweremailaddress mail"
ABOUT_PAPER = {
    "title": "papertitle submissiontitle title",
    "decision": "decision finaldecision paperdecision outcome",
    "track": "track trackname",
}
ROLES = {
    "chair": "chair pcchair programchair programmechair trackchair",
    "area_chair": "areachair ac seniorareachair sac metareviewer seniorpcmember seniorpc spc associatechair",
    "reviewer": "reviewer pc pcmember member ordinarypcmember externalreviewer subreviewer referee",
    "": "author none",
}
RELATIONS = {
    "author": "author coauthor",
    "conflict": "conflict conflicted coi conflictofinterest",
    "area_chair": "areachair ac metareviewer",
    "assigned": "assigned assignment reviewer",
}
NUMBER_WITHIN_PAPER = re.compile(r"(r|review(er)? ?#?)?(\d\d?|[a-z])", re.IGNORECASE)
LIKE_AN_ID = re.compile(r"[\w.#-]{0,20}\d[\w.-]{0,20}")
GONE = re.compile(r"withdrawn|deskreject(ed)?")


def _word(row: Row, purpose: str, meanings: dict[str, str]) -> str:
    cell = row.text(purpose)
    for meaning, synonyms in meanings.items():
        if squash(cell) in synonyms.split():
            return meaning
    raise UserError(
        f"{row.where}: the {purpose} {quoted(cell)} is not one of {', '.join(filter(None, meanings))}."
    )


def _add_paper(row: Row, bundle: Bundle) -> str:
    key, status = row.needed_id("paper"), row.get("status")
    decision = row.get("decision")
    if status and (decision is None or GONE.fullmatch(squash(status))):
        decision = status
    record = PaperRecord(key, row.get("title"), row.get("track"), decision)
    if status and not is_blank(status) and not GONE.fullmatch(squash(status)):
        record.active, record.decision = True, decision or None
    bundle.add_paper(record, row.where)
    return key


def _add_person(row: Row, bundle: Bundle, role: str = "") -> str:
    key = "" if is_blank(row.text("person")) else row.id("person")
    name = row.text("name") or row.text("first", "last")
    return bundle.add_person(PersonRecord(key, row.email(), name, role), row.where)


def _needed_person(row: Row, bundle: Bundle, role: str = "") -> str:
    if key := _add_person(row, bundle, role):
        return key
    raise UserError(f"{row.where}: has neither a reviewer_id nor an email.")


def _unwrapped(cell: str) -> str:
    """Scripts that write OpenReview's notes as CSV leave cells like `{'value': 6}`."""
    if cell.startswith("{'value':"):
        try:
            return str(ast.literal_eval(cell)["value"]).strip()
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            pass
    return cell


def _settle_columns(table: Table, bundle: Bundle) -> None:
    """A column called "review" may hold ids or text, and one called "decision" may be the chosen score."""
    places = {
        purpose: place
        for purpose, place in table.places.items()
        if purpose != "decision" or squash(table.header[place]) != squash(bundle.score_hint)
    }
    for place, name in table.other_columns.items():
        if (
            squash(name) == "review"
            and LIKE_AN_ID.fullmatch(table.peek(place))
            and squash(bundle.score_hint) != "review"
        ):
            places.setdefault("review", place)
    table.relocate(places)


def read_reviews(table: Table, bundle: Bundle) -> None:
    _settle_columns(table, bundle)
    first = len(bundle.reviews)
    for row in table:
        answers: dict[str, str] = {}
        for name, cell in row.others().items():
            # Text pasted from EasyChair brings the remarks to the committee along.
            if "(CONFIDENTIAL" in cell:
                answers |= split_sections(cell, name)
            else:
                answers[name] = _unwrapped(cell)
        paper, reviewer = _add_paper(row, bundle), _add_person(row, bundle, "reviewer")
        bundle.add_review(ReviewRecord(row.where, paper, row.id("review"), reviewer), answers)
    _qualify_numbers_within_papers(bundle.reviews[first:], bundle)
    _doubt_numbered_reviewers(bundle.reviews[first:], bundle)
    bundle.columns[table.sheet.where] = {bundle.field(name).name for name in table.other_columns.values()}
    if "name" in table.places and not {"person", "email"} & table.places.keys():
        bundle.note(
            f"{table.sheet.where} names reviewers but has no reviewer_id or email, so none is linked."
        )


def _qualify_numbers_within_papers(reviews: list[ReviewRecord], bundle: Bundle) -> None:
    """Ids such as R1, R2, R1, R2 count each paper's reviews, and need the paper's id to be unique."""
    uses = Counter(key for _, key in {(review.paper, review.key) for review in reviews})
    if sum(count > 1 for count in uses.values()) > 1 and all(map(NUMBER_WITHIN_PAPER.fullmatch, uses)):
        for review in reviews:
            review.key = f"{review.paper}-{review.key}"
        bundle.note("Review ids start again with each paper, so each was prefixed with its paper's id.")


def _doubt_numbered_reviewers(reviews: list[ReviewRecord], bundle: Bundle) -> None:
    papers = {review.paper for review in reviews}
    for reviewer, count in Counter(review.reviewer for review in reviews).most_common(1):
        if reviewer and count > max(20, 0.7 * len(papers)):
            bundle.note(
                "One reviewer id is on nearly every paper. If the ids only number each paper's reviewers, "
                "remove that column: an id must stand for one person throughout."
            )


def _holds_reviews(table: Table, bundle: Bundle) -> bool:
    others = list(table.other_columns.values())
    names = set(map(squash, others))
    return bool(
        {"person", "email"} & table.places.keys()
        or "review" in table.places
        or (bundle.score_hint and squash(bundle.score_hint) in map(squash, table.header))
        or names & {*fields.SCORE_NAMES, "text", "review", "reviewtext", "confidence"}
        or (fields.score_fields(others) and not {"title", "decision"} & table.places.keys())
    )


def read_papers(table: Table, bundle: Bundle) -> None:
    bundle.lists_all_papers |= "title" in table.places
    for row in table:
        _add_paper(row, bundle)
    if table.other_columns:
        unused = listed(list(table.other_columns.values()))
        bundle.note(f"{table.sheet.where} was read as a list of papers, without the columns {unused}.")


def read_people(table: Table, bundle: Bundle) -> None:
    for row in table:
        _needed_person(row, bundle, _word(row, "role", ROLES) if row.text("role") else "reviewer")


def read_relations(table: Table, bundle: Bundle) -> None:
    for row in table:
        kind = _word(row, "relation", RELATIONS)
        role = {"area_chair": "area_chair", "assigned": "reviewer"}.get(kind, "")
        bundle.relate(row.needed_id("paper"), _needed_person(row, bundle, role), kind, row.where)


def _names_people(table: Table, bundle: Bundle) -> bool:
    return bool({"person", "email"} & table.places.keys())


LAYOUTS = [
    Layout(
        "relations",
        {
            "paper": PAPER,
            "person": PERSON,
            "email": EMAIL,
            "relation": "relation relationship type kind role",
        },
        "paper relation",
        read_relations,
        lambda table, bundle: (
            _names_people(table, bundle) and not fields.score_fields([*table.other_columns.values()])
        ),
    ),
    Layout(
        "reviews",
        {"paper": PAPER, "review": REVIEW + " id", "person": PERSON, "email": EMAIL, "name": "reviewername"}
        | ABOUT_PAPER,
        "paper",
        read_reviews,
        _holds_reviews,
    ),
    Layout(
        "papers",
        {"paper": PAPER + " id number #", "status": "status paperstatus"} | ABOUT_PAPER,
        "paper",
        read_papers,
        lambda table, bundle: (
            (len(table.places) > 1 or list(map(squash, table.header)) == ["paperid"])
            and not fields.SCORE_NAMES & set(map(squash, table.header))
        ),
    ),
    Layout(
        "people",
        {
            "email": EMAIL,
            "person": PERSON + " id",
            "name": "name fullname reviewername",
            "first": "firstname givenname first",
            "last": "lastname familyname surname last",
            "role": "role",
        },
        "email",
        read_people,
        lambda table, bundle: not fields.score_fields([*table.other_columns.values()]),
    ),
]
