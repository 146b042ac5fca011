"""Tables of no particular system: reviews, papers, people and relations."""

import ast
import re
from collections import Counter, defaultdict

from jobs.errors import UserError
from venues.parsers import fields, metareviews
from venues.parsers.bundle import Bundle
from venues.parsers.cells import is_blank, quoted, squash
from venues.parsers.formats.easychair import split_sections
from venues.parsers.records import METAREVIEW, PaperRecord, PersonRecord, ReviewRecord
from venues.parsers.tables import Layout, Row, Table

PAPER = (
    "paperid paper# papernumber paperno submissionid submission# submissionnumber submissionno pid "
    "manuscriptid articleid proposalid abstractid paper submission forum forumid"
)
REVIEW = "reviewid review# reviewnumber reviewno rid"
PERSON = "reviewerid reviewer# personid memberid userid profileid workerid refereeid reviewer referee"
EMAIL = "revieweremail email emailaddress revieweremailaddress mail pcemail pcmemberemail memberemail"
ABOUT_PAPER = {
    "title": "papertitle submissiontitle proposaltitle manuscripttitle title",
    "decision": "decision finaldecision paperdecision outcome",
    "track": "track trackname",
    "abstract": "abstract paperabstract",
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
YES = {"yes", "true", "1", "y", "x"}
NO = {"no", "false", "0", "n", "noconflict"}
GONE = re.compile(r"withdrawn|deskreject(ed)?")


def _word(row: Row, purpose: str, meanings: dict[str, str]) -> str:
    cell = row.text(purpose)
    for meaning, synonyms in meanings.items():
        if squash(cell) in synonyms.split():
            return meaning
    raise UserError(
        f"{row.where}: the {purpose} {quoted(cell)} is not one of {', '.join(filter(None, meanings))}."
    )


def add_paper(row: Row, bundle: Bundle, *, with_title: bool = True) -> str:
    key, status = row.needed_id("paper"), row.get("status")
    decision = row.get("decision")
    if status and (decision is None or GONE.fullmatch(squash(status))):
        decision = status
    record = PaperRecord(key, row.get("title") if with_title else None, row.get("track"), decision)
    record.abstract = row.get("abstract")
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
    first, titles = len(bundle.reviews), []
    for row in table:
        if squash(row.text("meta")) in YES:
            bundle.skip(row.where, METAREVIEW, row.id("paper"))
            writer = row.id("review") or row.text("person", "email")
            metareviews.add_from_table(bundle, row.where, row.id("paper"), writer, row.others())
            continue
        answers: dict[str, str] = {}
        for name, cell in row.others().items():
            # Text pasted from EasyChair brings the remarks to the committee along.
            if "(CONFIDENTIAL" in cell:
                answers |= split_sections(cell, name)
            else:
                answers[name] = _unwrapped(cell)
        paper, reviewer = add_paper(row, bundle, with_title=False), _add_person(row, bundle, "reviewer")
        bundle.add_review(ReviewRecord(row.where, paper, row.id("review"), reviewer), answers)
        titles.append(row.text("title"))
    if any(titles):
        _settle_titles(table, bundle, list(zip(bundle.reviews[first:], titles, strict=True)))
    _qualify_numbers_within_papers(bundle.reviews[first:], bundle)
    _doubt_numbered_reviewers(bundle.reviews[first:], bundle)
    bundle.columns[table.sheet.where] = {bundle.field(name).name for name in table.other_columns.values()}
    if "name" in table.places and not {"person", "email"} & table.places.keys():
        bundle.note(
            f"{table.sheet.where} names reviewers but has no reviewer_id or email, so none is linked."
        )


def _settle_titles(table: Table, bundle: Bundle, titles: list[tuple[ReviewRecord, str]]) -> None:
    """A column called "title" may hold the papers' titles, or each review's headline as OpenReview's does."""
    by_paper: dict[str, list[str]] = defaultdict(list)
    for review, title in titles:
        by_paper[review.paper] += [title] * bool(title)
    varies = [len(set(map(squash, given))) > 1 for given in by_paper.values() if len(given) > 1]
    name = table.column_name("title")
    from_openreview = squash(table.column_name("paper")).startswith("forum")
    if squash(name) == "title" and (2 * sum(varies) >= len(varies) if varies else from_openreview):
        for review, title in titles:
            bundle.set_answers(review, bundle.answers(review) | {name: title})
        bundle.note(
            f"{table.sheet.where}: {quoted(name)} was read as each review's headline, not the paper's title."
        )
        return
    if any(varies):
        bundle.note(
            f"{table.sheet.where}: some papers have more than one {quoted(name)}. The first was used."
        )
    bundle.likely_titles = {
        paper: given[0] for paper, given in by_paper.items() if given
    } | bundle.likely_titles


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
        add_paper(row, bundle)


def read_people(table: Table, bundle: Bundle) -> None:
    for row in table:
        _needed_person(row, bundle, _word(row, "role", ROLES) if row.text("role") else "reviewer")


def read_relations(table: Table, bundle: Bundle) -> None:
    for row in table:
        kind = _word(row, "relation", RELATIONS)
        role = {"area_chair": "area_chair", "assigned": "reviewer"}.get(kind, "")
        bundle.relate(row.needed_id("paper"), _needed_person(row, bundle, role), kind, row.where)


def read_preferences(table: Table, bundle: Bundle) -> None:
    """Of bids and preferences, only the conflicts matter here."""
    for row in table:
        said = row.text("conflict")
        if not (is_blank(said) or squash(said) in NO) or squash(row.text("bid")) in ("conflict", "coi"):
            kind = "author" if squash(said) in ("author", "contact") else "conflict"
            bundle.relate(add_paper(row, bundle), _needed_person(row, bundle, "reviewer"), kind)
    bundle.note(f"{table.sheet.where} holds no reviews. Only its conflicts were read.")


def _holds_preferences(table: Table, bundle: Bundle) -> bool:
    names = set(map(squash, table.other_columns.values()))
    is_review = names & {*fields.SCORE_NAMES, "text", "review", "reviewid", squash(bundle.score_hint)} or any(
        fields.is_surely_the_score(name) for name in table.other_columns.values()
    )
    return bool({"bid", "conflict"} & table.places.keys()) and _names_people(table, bundle) and not is_review


def read_reviews_by_id(table: Table, bundle: Bundle) -> None:
    name = quoted(table.column_name("paper"))
    bundle.note(f"{table.sheet.where}: {name} repeats from row to row, so it was read as the paper's id.")
    read_reviews(table, bundle)


def _repeats_its_id(table: Table, bundle: Bundle) -> bool:
    ids = table.first_cells(table.places["paper"])
    has_score = {*fields.SCORE_NAMES, squash(bundle.score_hint)} & set(
        map(squash, table.other_columns.values())
    )
    return bool(has_score) and len(set(ids)) < 0.75 * len(ids)


def _names_people(table: Table, bundle: Bundle) -> bool:
    return bool({"person", "email"} & table.places.keys())


OF_A_REVIEW = {"person": PERSON, "email": EMAIL, "name": "reviewername", "meta": "ismetareview"} | ABOUT_PAPER
REVIEWS = Layout(
    "reviews",
    {"paper": PAPER, "review": REVIEW + " id"} | OF_A_REVIEW,
    "paper",
    read_reviews,
    _holds_reviews,
    is_general=True,
)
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
        "preferences or conflicts",
        {"paper": PAPER, "title": ABOUT_PAPER["title"], "person": PERSON, "email": EMAIL}
        | {
            "name": "reviewername name",
            "first": "givenname firstname first",
            "last": "familyname lastname last",
        }
        | {
            "bid": "preference pref bid",
            "conflict": "conflict conflicttype conflicted coi conflictofinterest",
        },
        "paper",
        read_preferences,
        _holds_preferences,
    ),
    REVIEWS,
    Layout(
        "reviews",
        {"paper": "id number #", "review": REVIEW} | OF_A_REVIEW,
        "paper",
        read_reviews_by_id,
        _repeats_its_id,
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
            "name": "reviewername name fullname",
            "first": "firstname givenname first",
            "last": "lastname familyname surname last",
            "role": "role",
        },
        "email",
        read_people,
        lambda table, bundle: not fields.score_fields([*table.other_columns.values()]),
    ),
]
