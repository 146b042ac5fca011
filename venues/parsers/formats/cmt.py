"""Microsoft CMT's exports: reviews, submissions, meta-reviews, review ratings and conflicts."""

import re

from venues.parsers import cells, metareviews
from venues.parsers.bundle import Bundle
from venues.parsers.records import PaperRecord, PersonRecord, RatingRecord, ReviewRecord
from venues.parsers.tables import Layout, Row, Table

QUESTION = re.compile(r"(Q\d+)\s*\((.*?)(\s-\s*Value)?\)", re.DOTALL | re.IGNORECASE)
PAPER = {"paper": "paperid #paperid", "title": "papertitle"}
REVIEWER = {"email": "revieweremail", "name": "reviewername"}
META_REVIEWER = {"email": "metarevieweremail", "name": "metareviewername"}


def _add_paper(row: Row, bundle: Bundle, track: str | None = None) -> str:
    key = row.needed_id("paper")
    bundle.add_paper(
        PaperRecord(key, row.get("title"), track, row.get("status"), abstract=row.get("abstract")), row.where
    )
    return key


def _add_person(row: Row, bundle: Bundle, role: str) -> str:
    return bundle.add_person(PersonRecord("", row.email(), row.text("name"), role), row.where)


def _questions(table: Table, bundle: Bundle) -> dict[str, tuple[int | None, int | None]]:
    """The columns of each question's label and number. Tracks number one question differently."""
    places: dict[str, list[int | None]] = {}
    wording: dict[str, str] = {}
    for place, header in table.other_columns.items():
        if found := QUESTION.fullmatch(header):
            number, name = found[1].upper(), " ".join(found[2].split())
            if number not in wording:
                wording[number] = f"{name} ({number})" if name in places or not name else name
                bundle.field(wording[number]).aliases |= {number, header}
            table.used.add(place)
            places.setdefault(wording[number], [None, None])[bool(found[3])] = place
    return {name: (label, value) for name, (label, value) in places.items()}


def read_reviews(table: Table, bundle: Bundle) -> None:
    questions = _questions(table, bundle)
    bundle.columns[table.sheet.where] = {bundle.field(name).name for name in questions}
    for row in table:
        paper = _add_paper(row, bundle, table.sheet.name or None)
        answers = {
            name: ": ".join(row.cells[at] for at in (value, label) if at is not None and row.cells[at])
            for name, (label, value) in questions.items()
        }
        key = f"{paper}-{number}" if (number := row.id("number")) else ""
        bundle.add_review(ReviewRecord(row.where, paper, key, _add_person(row, bundle, "reviewer")), answers)


def _has_questions(table: Table, bundle: Bundle) -> bool:
    return any(map(QUESTION.fullmatch, table.other_columns.values()))


def read_metareviews(table: Table, bundle: Bundle) -> None:
    # Its questions are not the review form's, so they are named here and not in the bundle.
    names = {
        place: " ".join(found[2].split()) or found[1]
        for place, header in table.other_columns.items()
        if (found := QUESTION.fullmatch(header)) and not found[3]
    }
    table.used.update(place for place, name in table.other_columns.items() if QUESTION.fullmatch(name))
    for row in table:
        paper, person = _add_paper(row, bundle), _add_person(row, bundle, "area_chair")
        bundle.relate(paper, person, "area_chair")
        answers = {name: row.cells[place] for place, name in names.items() if row.cells[place]}
        metareviews.add_from_table(bundle, row.where, paper, person, answers)


def read_submissions(table: Table, bundle: Bundle) -> None:
    bundle.lists_all_papers = True
    for row in table:
        paper = _add_paper(row, bundle, row.get("track"))
        for column, role, kind in [
            ("authors", "", "author"),
            ("metas", "area_chair", "area_chair"),
            ("reviewers", "reviewer", "assigned"),
        ]:
            # A star marks the primary contact.
            for address in re.findall(r"(?<![^\s;,*()<>])[^\s;,*()<>]+@[^\s;,*()<>]+", row.text(column)):
                person = PersonRecord("", cells.email(address, row.where), role=role)
                bundle.relate(paper, bundle.add_person(person, row.where), kind)


def read_ratings(table: Table, bundle: Bundle) -> None:
    for row in table:
        bundle.ratings.append(
            RatingRecord(row.where, row.needed_id("paper"), row.text("rating"), reviewer=row.email())
        )


def read_conflicts(table: Table, bundle: Bundle) -> None:
    for row in table:
        bundle.relate(row.needed_id("paper"), _add_person(row, bundle, ""), "conflict")


LAYOUTS = [
    Layout(
        "CMT review ratings",
        PAPER | REVIEWER | {"rating": "rating", "rater": "metarevieweremail"},
        "paper email rating rater",
        read_ratings,
        lambda table, bundle: not table.other_columns,
    ),
    Layout(
        "CMT reviews",
        PAPER | REVIEWER | {"number": "reviewernumber"},
        "paper email",
        read_reviews,
        _has_questions,
    ),
    Layout("CMT meta-reviews", PAPER | META_REVIEWER, "paper email", read_metareviews, _has_questions),
    Layout(
        "CMT submissions",
        PAPER
        | {"authors": "authoremails", "status": "status", "track": "trackname", "abstract": "abstract"}
        | {"metas": "metarevieweremails", "reviewers": "revieweremails"},
        "paper title authors",
        read_submissions,
    ),
    Layout(
        "conflicts",
        {
            "paper": "paperid #paperid submissionid paper",
            "email": "revieweremail metarevieweremail email pcemail",
        },
        "paper email",
        read_conflicts,
        lambda table, bundle: (
            "conflict" in table.sheet.where.rpartition("/")[2].lower()
            and not {"relation", "score", "conflict"} & set(map(cells.squash, table.header))
        ),
    ),
]
