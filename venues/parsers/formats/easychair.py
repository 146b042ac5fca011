"""EasyChair's conference data download, as CSV files or as the sheets of a workbook."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from jobs.errors import UserError
from venues.parsers import fields, metareviews
from venues.parsers.bundle import Bundle
from venues.parsers.cells import quoted, squash, words
from venues.parsers.containers.text import Unrecognised
from venues.parsers.records import PaperRecord, PersonRecord, PostRecord, Readers, ReviewRecord
from venues.parsers.tables import Layout, Row, Table

REVIEW_HEADER = [
    "#", "submission #", "member #", "member name", "number", "version", "text", "scores", "total score",
    "reviewer first name", "reviewer last name", "reviewer email", "reviewer person #", "date", "time",
    "attachment?",
]  # fmt: skip
HEADING = re.compile(
    r"^[ \t]*\(([A-Z][^a-z()\n]*(?:\([^a-z()\n]*\)[^a-z()\n]*)?)\)|\(((?i:confidential remarks)[^()]*)\)",
    re.M,
)
LONGEST_ACRONYM = 4
COMMON_HEADING = 0.05  # of the reviews
# However rare, a heading with one of these may be a confidential field's.
OF_A_FORM = {
    "notes", "remarks", "reviewer", "reviewers", "subreviewer", "authors", "expertise", "confidence",
    "conflict", "conflicts", "award", "nomination", "recommendation", "discussion", "plagiarism", "shepherd",
    "shepherding",
}  # fmt: skip
MEMBER = {"member": "member#", "name": "membername"}
META_FIELDS = {"recommendation": "Recommendation", "text": "Meta-review", "private": "For the PC"}
PAPER = {"paper": "submission#"}
NAMED = {"person": "person#", "first": "firstname", "last": "lastname", "email": "email"}


def _is_heading(name: str) -> bool:
    """Reviewers start lines with "(MAJOR)" and "(SIGIR 2019)" too."""
    said = set(words(name))
    confidential = fields.is_private(" ".join(said - {"not", "only", "know"})) or said & OF_A_FORM
    return bool(confidential or fields.is_public(name))


def _form_headings(texts: Iterable[str]) -> set[str]:
    """The headings that a text starts with, or that many reviews have."""
    counts: Counter[str] = Counter()
    opening, total = set(), 0
    for text in texts:
        total += 1
        found = {match.start(): match[1] for match in HEADING.finditer(text) if match[1]}
        opening |= {squash(found[0])} if 0 in found else set()
        counts.update({squash(name) for name in found.values() if _could_name_a_field(name)})
    return opening | {name for name, count in counts.items() if count >= max(3, COMMON_HEADING * total)}


def _could_name_a_field(name: str) -> bool:
    return len(name) > LONGEST_ACRONYM and not set(words(name)) <= fields.FILLER


def split_sections(text: str, untitled: str = "Review", on_the_form: Collection[str] = ()) -> dict[str, str]:
    """EasyChair puts all of a review's text fields in one cell, confidential remarks included."""
    starts: list[tuple[int, int, str]] = []
    for found in HEADING.finditer(text):
        name = found[1] or found[2]
        # "(NOVELTY)" among confidential remarks must not make the rest of them public.
        in_doubt = starts and fields.is_private(starts[-1][2]) and fields.CRITERIA.intersection(words(name))
        if squash(name) in on_the_form or (_is_heading(name) and not in_doubt):
            starts.append((found.start(), found.end(), fields.heading(name)))
    sections: dict[str, str] = {}
    ends = [start for start, _, _ in starts] + [len(text)]
    for (_, start, name), end in zip([(0, 0, untitled), *starts], ends, strict=True):
        if body := text[start:end].strip():
            sections[name] = f"{sections[name]}\n\n{body}" if name in sections else body
    return sections


def _scores(row: Row) -> dict[str, str]:
    scores = {}
    for line in filter(str.strip, row.text("scores").splitlines()):
        found = re.fullmatch(r"(.+?):\s*([-+−–]?\s?\d.*)", line.strip()) or re.fullmatch(r"(.+):(.*)", line)
        if not found:
            raise UserError(f'{row.where}: the scores hold {quoted(line)}, which is not "Name: number".')
        scores[found[1].strip()] = found[2].strip()
    return scores


def _member(row: Row, bundle: Bundle, role: str = "reviewer") -> str:
    name = row.text("name") or row.text("first", "last")
    return bundle.add_person(
        PersonRecord(f"member-{row.needed_id('member')}", row.email(), name, role), row.where
    )


def _person(row: Row, bundle: Bundle, role: str) -> str:
    """Subreviewers and authors go by "person #", which is not the same series as "member #"."""
    key = f"person-{number}" if (number := row.id("person")) else ""
    # One person may give another address on each paper, so the address is only a second name for them.
    address = "" if key in bundle.people else row.email("address")
    return bundle.add_person(PersonRecord(key, address, row.text("first", "last"), role), row.where)


@dataclass(slots=True)
class _Version:
    number: int
    review: ReviewRecord


def read_reviews(table: Table, bundle: Bundle) -> None:
    if "supersed" in table.sheet.name.lower():
        raise Unrecognised(f"{table.sheet.where}: holds earlier versions of reviews.")
    latest: dict[str, _Version] = {}
    reviews: list[ReviewRecord] = []
    superseded: list[ReviewRecord] = []
    for row in table:
        paper, member = row.needed_id("paper"), _member(row, bundle)
        writer = _person(row, bundle, "reviewer") or member
        # The row's own "#" may change with each version; the review's number on its paper does not.
        key = f"{paper}-{row.needed_id('number')}"
        review = ReviewRecord(row.where, paper, key, writer, "" if writer == member else member)
        bundle.set_aside(review, _scores(row) | {"": row.text("text")})
        reviews.append(review)
        version = _Version(int(row.id("version")) if row.id("version").isdecimal() else 0, review)
        other = latest.setdefault(key, version)
        if other.number != version.number:
            older, latest[key] = sorted([other, version], key=lambda each: each.number)
            superseded.append(older.review)
    for review in superseded:
        bundle.skip(review.where, "a later version of this review is in the file", review.paper)
    dropped = set(map(id, superseded))
    _add_reviews([review for review in reviews if id(review) not in dropped], bundle)


def _add_reviews(reviews: list[ReviewRecord], bundle: Bundle) -> None:
    """Each has its scores set aside, and under no name its text."""
    headings = _form_headings(bundle.answers(review)[""] for review in reviews)
    for review in reviews:
        scores = bundle.answers(review)
        text = scores.pop("")
        scored = set(map(squash, scores))
        texts = split_sections(text, on_the_form=headings | scored)
        for name in [name for name in texts if squash(name) in scored]:  # one field may have both
            texts[f"{name} text"] = texts.pop(name)
            bundle.field(f"{name} text").aliases.add(name)
        bundle.add_review(review, scores | texts)


def _header_of_bare_reviews(row: list[str]) -> list[str] | None:
    if len(row) in (15, 16) and all(row[place].isdecimal() for place in (0, 1, 2, 4, 5)) and ":" in row[7]:
        return [name for name in REVIEW_HEADER if len(row) == 16 or name != "total score"]
    return None


def read_submissions(table: Table, bundle: Bundle) -> None:
    for row in table:
        deleted = squash(row.text("deleted")) in ("yes", "true", "1") or "✔" in row.text("deleted")
        paper = PaperRecord(
            row.needed_id("paper"), row.get("title"), row.get("track"), row.get("decision"), deleted
        )
        paper.abstract = row.get("abstract")
        paper.active = not deleted and "deleted" in table.places
        paper.decision = None if paper.decision == "" else paper.decision  # an empty cell erases nothing
        bundle.add_paper(paper, row.where)
    bundle.lists_all_papers = True


def read_committee(table: Table, bundle: Bundle) -> None:
    for row in table:
        role = squash(row.text("role"))
        ours = (
            "area_chair"
            if role.startswith(("senior", "associate"))
            else "chair"
            if "chair" in role
            else "reviewer"
        )
        bundle.person_aliases[f"person-{row.id('person')}"] = _member(row, bundle, ours)


def read_authors(table: Table, bundle: Bundle) -> None:
    for row in table:
        bundle.relate(row.needed_id("paper"), _person(row, bundle, ""), "author")


def read_metareviews(table: Table, bundle: Bundle) -> None:
    for row in table:
        paper, member = row.needed_id("paper"), _member(row, bundle, "area_chair")
        bundle.relate(paper, member, "area_chair")
        answers = {name: row.text(purpose) for purpose, name in META_FIELDS.items()}
        metareviews.add_from_table(bundle, row.where, paper, member, answers)


def read_comments(table: Table, bundle: Bundle) -> None:
    """The export gives its times no zone, so they serve only to tell comments apart."""
    for row in table:
        member = _member(row, bundle)
        key = f"comment {row.text('number') or row.text('member', 'date', 'time')}"[:200].replace("#", "")
        record = PostRecord(
            row.where, row.needed_id("paper"), key, "comment", Readers.COMMITTEE, writer=member
        )
        bundle.add_post(record, {"comment": row.text("text")})


def read_bids(table: Table, bundle: Bundle) -> None:
    for row in table:
        if squash(row.text("bid")) == "conflict":
            bundle.relate(row.needed_id("paper"), _member(row, bundle), "conflict")


def read_pairs(table: Table, bundle: Bundle) -> None:
    """Assignments and conflicts have the same columns. Only the name of the file or sheet tells which."""
    name = (table.sheet.name or table.sheet.where.rpartition("/")[2]).lower()
    kind = "conflict" if "conflict" in name else "assigned" if "assign" in name else ""
    if not kind:
        raise Unrecognised(
            f"{table.sheet.where}: has no reviews, and its name does not say assignment or conflict. "
            "EasyChair's reviews are in review.csv."
        )
    for row in table:
        bundle.relate(row.needed_id("paper"), _member(row, bundle), kind)


LAYOUTS = [
    Layout(
        "EasyChair reviews",
        PAPER
        | MEMBER
        | {"number": "number", "version": "version", "text": "text", "scores": "scores"}
        | {"person": "reviewerperson#", "address": "revieweremail"}
        | {"first": "reviewerfirstname", "last": "reviewerlastname"},
        "paper member number scores",
        read_reviews,
        implied_header=_header_of_bare_reviews,
    ),
    Layout(
        "EasyChair submissions",
        {"paper": "#", "title": "title", "authors": "authors", "decision": "decision"}
        | {"deleted": "deleted", "track": "trackname track", "abstract": "abstract"},
        "paper title authors",
        read_submissions,
    ),
    Layout(
        "EasyChair committee", NAMED | {"member": "#", "role": "role"}, "member person role", read_committee
    ),
    Layout(
        "EasyChair authors",
        PAPER | {"person": "person#", "first": "firstname", "last": "lastname", "address": "email"},
        "paper person first last",
        read_authors,
    ),
    Layout(
        "EasyChair meta-reviews",
        PAPER | MEMBER | {"recommendation": "recommendation", "text": "text", "private": "pconlypart"},
        "paper member recommendation",
        read_metareviews,
    ),
    Layout(
        "EasyChair comments",
        PAPER | MEMBER | {"number": "#", "text": "text comment", "date": "date", "time": "time"},
        "paper member text date",
        read_comments,
        lambda table, bundle: not table.other_columns,
    ),
    Layout("EasyChair bids", PAPER | MEMBER | {"bid": "bid"}, "paper member bid", read_bids),
    Layout("EasyChair assignments or conflicts", PAPER | MEMBER, "paper member name", read_pairs),
]
