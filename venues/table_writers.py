"""Any table as CSV, JSON or xlsx. Text never becomes a formula, and negative numbers stay numbers."""

import csv
import io
import json
import math
import re
from collections.abc import Iterator
from typing import IO

from jobs.errors import UserError
from venues.tables import Cell, Table

FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")
# OpenReview's ids may start with a hyphen. With only letters and digits after it, that can call nothing.
HARMLESS_ID = re.compile(r"-[A-Za-z0-9_-]+")
XLSX_ROWS = 1_048_576
XLSX_CELL = 32_767  # in UTF-16 units, of which an emoji is two
CUT = " [Cut here, as a cell holds no more. The CSV and JSON exports have the whole text.]"


def write_csv(table: Table, file: IO[bytes], *, header: bool = True) -> None:
    text = io.TextIOWrapper(file, "utf-8", newline="")
    # With a plain line feed as its terminator, the writer would leave a carriage return unquoted.
    writer = csv.writer(_UnixLines(text))
    if header:
        writer.writerow(table.columns)
    is_id = [name.endswith("_id") for name in table.columns]
    writer.writerows(map(_guarded, row, is_id) for row in _rows(table))
    text.detach()


class _UnixLines:
    def __init__(self, text: IO[str]) -> None:
        self.text = text

    def write(self, line: str) -> None:
        self.text.write(line.removesuffix("\r\n") + "\n")


def _guarded(cell: Cell, is_id: bool) -> Cell:
    if not isinstance(cell, str) or not FORMULA.match(cell):
        return cell
    return cell if NUMBER.fullmatch(cell) or (is_id and HARMLESS_ID.fullmatch(cell)) else f"'{cell}"


def write_json(table: Table, file: IO[bytes]) -> None:
    file.write(b"[")
    for place, row in enumerate(_rows(table)):
        line = json.dumps(dict(zip(table.columns, row, strict=True)), ensure_ascii=False)
        file.write((",\n" if place else "\n").encode() + line.encode())
    file.write(b"\n]\n")


def write_xlsx(table: Table, file: IO[bytes]) -> str:
    """Returns a warning if it had to cut any text short."""
    from xlsxwriter import Workbook

    cut = 0
    with Workbook(file, {"constant_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.freeze_panes(1, 0)
        for column, name in enumerate(table.columns):
            sheet.set_column(column, column, max(12, len(name) + 3))
        sheet.write_row(0, 0, table.columns, workbook.add_format({"bold": True}))
        for number, row in enumerate(_rows(table), 1):
            if number == XLSX_ROWS:
                raise UserError("The table has more rows than a workbook can hold. Export it as CSV.")
            for column, cell in enumerate(row):
                if isinstance(cell, str):
                    fitted = _fitted(cell)
                    cut += fitted is not cell
                    sheet.write_string(number, column, fitted)
                elif cell is not None:
                    sheet.write_number(number, column, cell)
    if not cut:
        return ""
    return (
        f"Texts that were cut short, as a workbook's cell holds only {XLSX_CELL:,} characters: {cut:,}. "
        "The CSV and JSON exports have them whole."
    )


def _fitted(text: str) -> str:
    if len(text) <= XLSX_CELL // 2 or len(units := text.encode("utf-16-le", "replace")) <= 2 * XLSX_CELL:
        return text
    return units[: 2 * (XLSX_CELL - len(CUT))].decode("utf-16-le", "ignore") + CUT


def _rows(table: Table) -> Iterator[list[Cell]]:
    for row in table.rows:
        yield [None if isinstance(cell, float) and not math.isfinite(cell) else cell for cell in row]
