"""Rows of text from CSV and its kin."""

import csv
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from functools import partial

from jobs.errors import UserError
from venues.parsers import limits
from venues.parsers.containers.text import Text

Rows = Generator[tuple[int, list[str]]]
SEPARATORS = ",;\t|"
MAX_LINE = 100 * limits.MAX_FIELD


@dataclass(frozen=True)
class Sheet:
    """A grid whose header is yet to be found. `readings` are the ways to split it into numbered rows."""

    where: str
    readings: list[Callable[[], Rows]]
    name: str = ""  # in a workbook; such a sheet's rows cannot be ragged


def delimited(text: Text) -> Sheet:
    likeliest = sorted(SEPARATORS, key=lambda separator: -text.head.partition("\n")[0].count(separator))
    return Sheet(text.name, [partial(_rows, text, separator) for separator in likeliest])


def _rows(text: Text, separator: str) -> Rows:
    last_line, number, width = "", 0, 0

    def lines() -> Iterator[str]:
        nonlocal last_line
        for last_line in iter(partial(file.readline, MAX_LINE), ""):
            if len(last_line) == MAX_LINE:
                raise limits.field_too_long(f"{text.name}, row {number + 1}")
            yield last_line

    # Windows line ends count twice until the cell is cleaned.
    csv.field_size_limit(2 * limits.MAX_FIELD)
    with text.open() as file:
        try:
            for cells in csv.reader(lines(), delimiter=separator, strict=True, skipinitialspace=True):
                number += 1
                if len(cells) < width and "".join(cells).strip() and not last_line.endswith(("\n", "\r")):
                    raise UserError(f"{text.name}, row {number}: the file ends in mid-row. It is cut short.")
                width = len(cells)
                yield number, cells
        except csv.Error as error:
            raise _explained(error, f"{text.name}, row {number + 1}") from error


def _explained(error: csv.Error, where: str) -> UserError:
    if "field limit" in str(error):
        return limits.field_too_long(where)
    if "end of data" in str(error):
        return UserError(f"{where}: a quotation mark is never closed. The file may be cut short.")
    return UserError(f'{where}: text follows a closing quotation mark. Inside a quoted cell, write " as "".')
