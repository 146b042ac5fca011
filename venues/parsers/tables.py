"""Finds a sheet's header, and gives out its rows by what each column is for."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from jobs.errors import UserError
from jobs.progress import Progress, silent
from venues.parsers import cells, limits
from venues.parsers.containers.sheets import Sheet
from venues.parsers.containers.text import Unrecognised
from venues.parsers.headers import SHORT, Reading
from venues.parsers.records import Skipped

ROWS_SEARCHED_FOR_HEADER = 40
SUMMARY_ROW = re.compile(r"((grand|sub) ?)?(totals?|sum|average|mean):?", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """One kind of table.

    `columns` gives, for each purpose, the column's names as `cells.squash` writes them, likeliest first and
    with spaces between. The first of `required` is the column that every row must fill.
    """

    name: str
    columns: Mapping[str, str]
    required: str
    read: Callable[["Table", Any], None]
    fits: Callable[["Table", Any], bool] = lambda table, into: True
    # For a table that may come without a header: the header that a first row implies, if it is one of these.
    implied_header: Callable[[list[str]], list[str] | None] = lambda first_row: None
    fields_may_repeat_names: bool = False  # a field may have the name of one of `columns`, which comes first
    is_general: bool = False  # what a table that fits no layout was probably meant to be

    def locate(self, header: list[str]) -> dict[str, int]:
        names = [cells.squash(name[:500]) for name in header]
        found: dict[str, int] = {}
        for purpose, synonyms in self.columns.items():
            places = [_plainest(name, names, header) for name in synonyms.split() if name in names]
            if free := [place for place in places if place not in found.values()]:
                found[purpose] = free[0]
        return found


def _plainest(name: str, names: list[str], header: list[str]) -> int:
    """Of columns such as `Score*` and `Score`, the one without a symbol."""
    return min((at for at, each in enumerate(names) if each == name), key=lambda at: len(header[at]))


@dataclass(slots=True)
class Row:
    table: "Table"
    where: str
    cells: list[str]
    number: int = 0

    def get(self, purpose: str) -> str | None:
        """The cell, or None if the table has no such column."""
        place = self.table.places.get(purpose)
        return None if place is None else self.cells[place]

    def text(self, *purposes: str) -> str:
        return " ".join(filter(None, map(self.get, purposes)))

    def id(self, purpose: str) -> str:
        return cells.identifier(self.text(purpose), self.where)

    def needed_id(self, purpose: str) -> str:
        if not cells.is_blank(key := self.id(purpose)):
            return key
        raise UserError(f"{self.where}: {cells.quoted(self.table.column_name(purpose))} is empty.")

    def email(self, purpose: str = "email") -> str:
        return cells.email(self.text(purpose), self.where)

    def others(self) -> dict[str, str]:
        """The cells of the columns that the layout does not name: a review form's own fields."""
        self.table.used.update(self.table.other_columns)
        return {name: self.cells[place] for place, name in self.table.other_columns.items()}


@dataclass
class Table:
    layout: Layout
    sheet: Sheet
    header: list[str]
    places: dict[str, int]
    first_rows: list[tuple[int, list[str]]]
    later_rows: Iterator[tuple[int, list[str]]]
    progress: Progress = silent
    skipped: list[Skipped] = field(default_factory=list)
    row_count: int = 0
    used: set[int] = field(default_factory=set)  # those of `other_columns` that were read

    def __post_init__(self) -> None:
        self._nameless: set[int] = set()  # columns that hold something
        self.relocate(self.places)

    def relocate(self, places: dict[str, int]) -> None:
        """Say anew what the columns are for, where their cells tell more than their names."""
        self.places, named = places, set(places.values())
        self.other_columns = {at: name for at, name in enumerate(self.header) if name and at not in named}
        # Names that differ only by a symbol would be taken for one field.
        seen: dict[str, str] = {}
        for at, name in sorted(self.other_columns.items(), key=lambda column: len(column[1])):
            if _spelling(seen.setdefault(cells.squash(name), name)) != _spelling(name):
                self.other_columns[at] = f"{name} (column {at + 1})"

    def unused_columns(self) -> list[str]:
        """Once the rows are read."""
        named = [name for at, name in self.other_columns.items() if at not in self.used]
        return named + [f"column {at + 1}, which has no name" for at in sorted(self._nameless)]

    def column_name(self, purpose: str) -> str:
        return self.header[self.places[purpose]]

    def peek(self, place: int) -> str:
        """A column's first filled cell, for where the header alone does not tell what it holds."""
        return next(iter(self.first_cells(place)), "")

    def first_cells(self, place: int) -> list[str]:
        return list(filter(None, (row[place].strip() for _, row in self.first_rows if place < len(row))))

    def __iter__(self) -> Iterator[Row]:
        self._check_header()
        key_place = self.places[self.layout.required.split()[0]]
        overlong, exact = "", False
        nameless = [at for at, name in enumerate(self.header) if not name]
        for number, raw in chain(self.first_rows, self.later_rows):
            where = f"{self.sheet.where}, row {number}"
            if number > limits.MAX_ROWS:
                raise UserError(f"{where}: more than the limit of {limits.MAX_ROWS:,} rows.")
            if number % 2000 == 0:
                self.progress(f"Reading {self.sheet.where}", number)
            values = [cells.clean(cell, where) for cell in raw]
            if not any(values):
                continue
            row = Row(self, where, values + [""] * (len(self.header) - len(values)), number)
            key = row.cells[key_place]
            if SUMMARY_ROW.fullmatch(key or next(filter(None, values))):
                self.skipped.append(Skipped(where, "is a row of totals"))
            elif key == self.header[key_place] and row.cells == self.header:
                self.skipped.append(Skipped(where, "repeats the header"))
            else:
                if not self.sheet.name:
                    self._check_width(where, values, key)
                    # A separator after every row is harmless; after only some, it has shifted their cells.
                    overlong = overlong or (where if len(values) > len(self.header) else "")
                    exact = exact or len(values) == len(self.header)
                    if overlong and exact:
                        raise _too_many_cells(overlong)
                self._nameless.update(at for at in nameless if row.cells[at])
                self.row_count += 1
                yield row
        self._check_repeats([self.other_columns[at] for at in self.used if at in self.other_columns])

    def _check_header(self) -> None:
        if len(self.header) > limits.MAX_COLUMNS:
            raise UserError(f"{self.sheet.where}: more than the limit of {limits.MAX_COLUMNS:,} columns.")
        if not self.layout.fields_may_repeat_names:
            placed = {_spelling(self.header[at]) for at in self.places.values()}
            self._check_repeats([name for name in self.header if _spelling(name) in placed])

    def _check_repeats(self, names: list[str]) -> None:
        """Only columns that are read must have names of their own."""
        seen: set[str] = set()
        for name in names:
            if _spelling(name) in seen:
                raise UserError(
                    f"{self.sheet.where}: two columns are called {cells.quoted(name)}. Rename one."
                )
            seen.add(_spelling(name))

    def _check_width(self, where: str, values: list[str], key: str) -> None:
        width = len(self.header)
        while not self.header[width - 1]:
            width -= 1
        if any(values[width:]):
            raise _too_many_cells(where)
        # Some programs leave out a row's last empty cells. A piece of a broken line is not such a row.
        if len(values) < width and (2 * len(values) <= width or " " in key):
            raise UserError(
                f"{where}: has {len(values)} of the header's {width} cells. The file is cut short, or a "
                "text with a line break is not in quotation marks."
            )


def _spelling(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.casefold())


def _too_many_cells(where: str) -> UserError:
    return UserError(
        f"{where}: has more cells than the header. A text or a number that holds the separator must be in "
        "quotation marks."
    )


def find_table(
    sheet: Sheet, layouts: Sequence[Layout], into: Any, expected: str, reading: Reading | None = None
) -> Table:
    """The table under the first row that is the header of one of `layouts`, trying each separator."""
    reading = reading or Reading()
    widest: list[str] = []
    failures = []
    for read_rows in sheet.readings:
        rows = read_rows()
        start: list[tuple[int, list[str]]] = []
        failure = None
        try:
            start.extend(islice(rows, ROWS_SEARCHED_FOR_HEADER))
        except UserError as error:  # perhaps only because this separator is the wrong one
            failures.append(failure := error)
        for place, (number, raw) in enumerate(start):
            written = [cells.clean(cell, f"{sheet.where}, row {number}") for cell in raw]
            widest = max(widest, list(filter(None, written)), key=len)
            row = reading.rewritten(written)
            for layout in layouts:
                implied = layout.implied_header(row)
                places = layout.locate(implied or row)
                if places.keys() >= set(layout.required.split()):
                    body = start[place if implied else place + 1 :]
                    table = Table(layout, sheet, implied or row, places, body, rows)
                    if layout.fits(table, into):
                        if failure:
                            raise failure
                        reading.record(sheet.where, implied or written)
                        return table
        rows.close()
    if len(failures) == len(sheet.readings):
        raise failures[0]
    if len(widest) < 2:
        raise Unrecognised(f"{sheet.where}: no header was recognised. It has no columns. {expected}")
    missing = [
        SHORT[purpose]
        for layout in layouts
        if layout.is_general
        for purpose in layout.required.split()
        if purpose not in layout.locate(reading.rewritten(widest))
    ]
    lacks = f", as the column {' and '.join(missing)} is missing" if missing else ""
    advice = f" If it has another name, say which it is (--column {missing[0]}=NAME)." if missing else ""
    raise Unrecognised(
        f"{sheet.where}: no header was recognised{lacks}. Its columns seem to be {cells.listed(widest, 20)}."
        f"{advice} {expected}"
    )
