"""Rows of text from workbooks: Excel's and LibreOffice's own, and the XML spreadsheet that CMT calls .xls."""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import takewhile
from typing import IO
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from jobs.errors import UserError
from venues.parsers import limits
from venues.parsers.cells import quoted
from venues.parsers.containers import workbook_process
from venues.parsers.containers.sheets import Rows, Sheet
from venues.parsers.containers.sources import MAX_COMPRESSION, SURELY_HARMLESS, ZIP, Source, members
from venues.parsers.containers.text import Text

SPREADSHEET_XML = "urn:schemas-microsoft-com:office:spreadsheet"
SS = f"{{{SPREADSHEET_XML}}}"
CELL = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Za-z]+)(\d+)["'][^>]*(?<!/)>""")
# A sheet is held as a full grid, so one stray cell far from the rest could exhaust memory.
MAX_CELLS = 25_000_000
# What reading may take, by the workbook's unpacked size.
BASE_MEMORY, MEMORY_FOR_A_BYTE = 500 << 20, 6


def workbook_sheets(source: Source, notes: list[str]) -> Iterator[Sheet]:
    parts = members(source) if source.head(4) in ZIP else []
    for part in parts:
        _check_part(part, source.name)
    with tempfile.TemporaryFile() as output:
        _convert(source, sum(part.size for part in parts) or source.size, output)
        output.seek(0)
        starts, position = [], 0
        for line in output:
            position += len(line)
            if line.startswith(b"{"):
                starts.append((json.loads(line), position))
        for about, position in starts:
            where = f"{source.name}, sheet {about['name']}"
            if about["visible"]:
                yield Sheet(where, [partial(_rows, output, position)], about["name"])
            else:
                notes.append(f"{where} is hidden and was not read.")


def _convert(source: Source, unpacked_size: int, output: IO[bytes]) -> None:
    memory = BASE_MEMORY + MEMORY_FOR_A_BYTE * unpacked_size
    characters = min(limits.MAX_BYTES, max(SURELY_HARMLESS, MAX_COMPRESSION * source.size))
    with _on_disk(source) as path:
        arguments = [workbook_process.__file__, path, str(memory), str(characters), str(MAX_CELLS)]
        done = subprocess.run([sys.executable, "-P", *arguments], stdout=output, stderr=subprocess.PIPE)
    cause = done.stderr.decode(errors="replace").strip()
    if done.returncode == workbook_process.TOO_LARGE or "memory allocation" in cause or done.returncode < 0:
        raise UserError(
            f"{source.name}: unpacks to far more than its size, past the limit of an import. Delete any "
            "stray cells far from the table and any long text that is filled down, or save the table as CSV."
        )
    if done.returncode:
        cause = quoted(cause.rpartition("\n")[2], 200)
        raise UserError(f"{source.name}: the workbook is damaged or protected by a password ({cause}).")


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


def _rows(output: IO[bytes], position: int) -> Rows:
    output.seek(position)
    yield from map(json.loads, takewhile(lambda line: line.startswith(b"["), output))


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
