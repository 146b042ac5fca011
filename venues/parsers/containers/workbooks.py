"""Rows of text from workbooks: Excel's and LibreOffice's own, and the XML spreadsheet that CMT calls .xls."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from jobs.errors import UserError
from venues.parsers import limits
from venues.parsers.containers.sheets import Rows, Sheet
from venues.parsers.containers.sources import ZIP, Source, members
from venues.parsers.containers.text import Text

SPREADSHEET_XML = "urn:schemas-microsoft-com:office:spreadsheet"
SS = f"{{{SPREADSHEET_XML}}}"
CELL = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Za-z]+)(\d+)["'][^>]*(?<!/)>""")
# A sheet is held as a full grid, so one stray cell far from the rest could exhaust memory.
MAX_CELLS = 25_000_000


def workbook_sheets(source: Source, notes: list[str]) -> Iterator[Sheet]:
    if source.head(4) in ZIP:
        for part in members(source):
            _check_part(part, source.name)
    try:
        with _on_disk(source) as path, CalamineWorkbook.from_path(path) as workbook:
            for about in workbook.sheets_metadata:
                where = f"{source.name}, sheet {about.name}"
                if about.visible == SheetVisibleEnum.Visible:
                    yield Sheet(where, [partial(_rows, workbook.get_sheet_by_name(about.name))], about.name)
                else:
                    notes.append(f"{where} is hidden and was not read.")
    except CalamineError as error:
        raise UserError(
            f"{source.name}: the workbook is damaged or protected by a password ({error})."
        ) from error


@contextmanager
def _on_disk(source: Source) -> Iterator[str]:
    """Given an open file, calamine would hold all of it in memory. The copy has no suffix to mislead it."""
    with tempfile.NamedTemporaryFile() as copy:
        copy.writelines(source.chunks())
        copy.flush()
        yield copy.name


def _check_part(part: Source, workbook: str) -> None:
    rows, columns, tail = 0, 0, b""
    for chunk in part.chunks():
        if b"<!ENTITY" in tail + chunk:
            raise _entities_refused(workbook)
        if cells := CELL.findall(tail + chunk):
            rows = max(rows, *(int(row[:12]) for _, row in cells))
            columns = max(columns, *map(_column_number, {letters for letters, _ in cells}))
        tail = chunk[-200:]
    if rows * columns > MAX_CELLS:
        raise UserError(
            f"{workbook}: a sheet spans {rows:,} rows and {columns:,} columns, more than the limit of "
            f"{MAX_CELLS:,} cells. Delete any stray cells, or save the table as CSV."
        )


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters.upper()[:6])))


def _rows(sheet: CalamineSheet) -> Rows:
    if sheet.start is not None:
        for number, cells in enumerate(sheet.iter_rows(), 1):
            yield number, [_cell_text(cell) for cell in cells]


def _cell_text(cell: object) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def xml_sheets(text: Text) -> Iterator[Sheet]:
    """The sheets of an XML Spreadsheet 2003 file, in one pass: each can be read once, before the next."""
    with text.open() as file:
        events = _xml_events(file, text.name)
        for event, element in events:
            if event == "start" and element.tag == f"{SS}Worksheet":
                name = element.get(f"{SS}Name", "Sheet")
                where = f"{text.name}, sheet {name}"
                yield Sheet(where, [partial(_xml_rows, events, where)], name)


def _xml_events(file: object, name: str) -> Iterator[tuple[str, Element]]:
    try:
        yield from iterparse(file, ("start", "end"), forbid_dtd=True)  # type: ignore[arg-type]
    except DefusedXmlException as error:
        raise _entities_refused(name) from error
    except ParseError as error:
        raise UserError(f"{name}: the XML is damaged or cut short ({error}).") from error


def _xml_rows(events: Iterator[tuple[str, Element]], where: str) -> Rows:
    number = 0
    for event, element in events:
        if event == "end" and element.tag == f"{SS}Worksheet":
            return
        if event == "end" and element.tag == f"{SS}Row":
            number = _count(element, "Index", number + 1, limits.MAX_ROWS, where)
            cells: list[str] = []
            for cell in element.iterfind(f"{SS}Cell"):
                column = _count(cell, "Index", len(cells) + 1, limits.MAX_COLUMNS, where)
                data = cell.find(f"{SS}Data")
                cells += [""] * (column - 1 - len(cells))
                cells.append("" if data is None else "".join(data.itertext()))
                cells += [""] * _count(cell, "MergeAcross", 0, limits.MAX_COLUMNS, where)
            element.clear()
            yield number, cells


def _count(element: Element, attribute: str, default: int, most: int, where: str) -> int:
    given = element.get(SS + attribute, str(default))
    if not (given.isdecimal() and len(given) < 10 and int(given) <= most):
        raise UserError(f"{where}: a row or cell lies at {given[:20]}, past the limit of {most:,}.")
    return int(given)


def _entities_refused(name: str) -> UserError:
    return UserError(f"{name}: declares XML entities or a DTD, which no export does. It was not read.")
