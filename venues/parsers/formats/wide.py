"""A sheet with a row for each paper, and columns such as `Score 1` and `Score 2` for its reviews."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice

from venues.parsers import fields
from venues.parsers.bundle import Bundle
from venues.parsers.cells import is_blank, squash, words
from venues.parsers.formats import plain
from venues.parsers.tables import ROWS_SEARCHED_FOR_HEADER, Layout, Table

Slots = dict[str, dict[str, int]]  # for each review of a paper, the place of each of its fields
WHOSE = {"r", "rev", "review", "reviewer", "referee"}
OF_A_PERSON = {"id": "reviewer_id", "email": "reviewer_email", "name": "reviewer_name"}
SCORE = "Score"


def _split(name: str) -> tuple[str, str]:
    """`Reviewer 2 score` and `score_2` both give ("2", "Score"). Other names give no number."""
    parts = [piece for word in words(name) for piece in fields.LETTERS_OR_DIGITS.findall(word)]
    numbers = [part for part in parts if part.isdecimal() and len(part) < 3]
    numbers = numbers or [part for part in parts[1:] if part in tuple("abcdef")]
    if len(numbers) != 1:
        return "", name
    rest = [part for part in parts if part != numbers[0]]
    if rest[:1] and rest[0] in WHOSE and len(rest) > 1:
        rest = rest[1:]
    stem = " ".join(rest)
    return numbers[0], "reviewer" if stem in WHOSE - {"review"} else OF_A_PERSON.get(stem, stem.capitalize())


def _slots(table: Table, bundle: Bundle) -> Slots:
    chosen = {
        place: name
        for place, name in table.other_columns.items()
        if squash(name) in map(squash, bundle.score_columns)
    }
    slots: Slots = defaultdict(dict)
    for place, name in table.other_columns.items():
        number, stem = _split(name)
        if number and stem:
            slots[number][SCORE if place in chosen and stem == "reviewer" else stem] = place
    stems = [stem for slot in slots.values() for stem in slot]
    wanted = {stem for slot in slots.values() for stem, place in slot.items() if place in chosen}
    wanted |= {stem for stem in stems if squash(stem) in map(squash, bundle.score_columns)}
    has_own_score = bool(chosen) and not wanted
    if not has_own_score and any(stems.count(stem) > 1 for stem in wanted or fields.score_fields(stems)):
        return slots
    # The chair may have named a column for each reviewer. A first and a final rating are no such columns.
    if len(chosen) > 1 and not any(fields.score_fields([name]) for name in chosen.values()):
        filled = (
            sum(place < len(row) and bool(row[place]) for place in chosen) for _, row in table.first_rows
        )
        if max(filled, default=0) > 1:
            return {str(number): {SCORE: place} for number, place in enumerate(chosen, 1)}
    return {}


def _has_a_row_a_paper(table: Table, bundle: Bundle) -> bool:
    """If papers repeat, or a row names its one reviewer, the numbered scores are criteria of one review."""
    papers = table.first_cells(table.places["paper"])
    is_one_review = {"person", "email", "review"} & table.places.keys()
    return not is_one_review and len(set(papers)) == len(papers) and bool(_slots(table, bundle))


def read_reviews(table: Table, bundle: Bundle) -> None:
    slots = _slots(table, bundle)
    stems = list(dict.fromkeys(stem for slot in slots.values() for stem in slot))
    about = [purpose for purpose in table.places if purpose != "paper"]
    header = ["paper_id", "review_id", *({"title": "paper_title"}.get(each, each) for each in about)]
    header += [f"Review {stem}" if stem.lower() in plain.ABOUT_PAPER else stem for stem in stems]
    answers = [stem for stem in stems if not stem.startswith("reviewer")]
    table.used |= {place for slot in slots.values() for place in slot.values()}

    def rows() -> Iterator[tuple[int, list[str]]]:
        for row in table:
            paper = plain.add_paper(row, bundle)
            for number, slot in slots.items():
                cells = {stem: row.cells[place] for stem, place in slot.items()}
                if not all(is_blank(cells.get(stem, "")) for stem in answers):
                    start = [paper, f"{paper}-{number}", *map(row.text, about)]
                    yield row.number, start + [cells.get(stem, "") for stem in stems]
                elif not all(map(is_blank, cells.values())):
                    bundle.skip(row.where, "names a reviewer who has given no review", paper)

    long = rows()
    first = list(islice(long, ROWS_SEARCHED_FOR_HEADER))
    layout = plain.REVIEWS
    plain.read_reviews(Table(layout, table.sheet, header, layout.locate(header), first, chain(long)), bundle)
    for slot in slots.values():
        for stem in slot.keys() & answers:
            bundle.field(stem).aliases.add(table.header[slot[stem]])
    bundle.note(f"{table.sheet.where} has a row for each paper, with up to {len(slots)} reviews in each.")


LAYOUTS = [
    Layout(
        "reviews, a row for each paper",
        {"paper": plain.PAPER + " id number #", "review": plain.REVIEW, "person": plain.PERSON}
        | {"email": plain.EMAIL}
        | plain.ABOUT_PAPER,
        "paper",
        read_reviews,
        _has_a_row_a_paper,
    )
]
