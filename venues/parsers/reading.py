"""Detects what each file is from its content, and has it read."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from jobs.errors import UserError
from jobs.progress import Progress, silent
from venues.parsers import formats
from venues.parsers.bundle import Bundle
from venues.parsers.cells import listed, squash
from venues.parsers.containers import objects
from venues.parsers.containers.json_tables import json_sheets
from venues.parsers.containers.sheets import Sheet, delimited
from venues.parsers.containers.sources import Source, is_workbook, unpack, unpacking
from venues.parsers.containers.text import Text, Unrecognised, as_text
from venues.parsers.containers.workbooks import SPREADSHEET_XML, workbook_sheets, xml_sheets
from venues.parsers.formats import hotcrp_fields, unusable
from venues.parsers.headers import SHORT, Reading
from venues.parsers.records import Skipped
from venues.parsers.tables import Layout, find_table

EXPECTED = (
    "Expected an export of HotCRP, OpenReview, EasyChair or CMT, or a table of reviews (paper_id, score), "
    "papers (paper_id, title), people (reviewer_id, email) or relations (paper_id, reviewer_id, relation)."
)


class Collector(Protocol):
    """Whatever the layouts in use add their records to."""

    files: list[tuple[str, str]]
    skipped: list[Skipped]
    notes: list[str]


def read_files(sources: Sequence[Source], bundle: Bundle, progress: Progress = silent) -> None:
    """Fill `bundle` from a conference's files."""
    read_json = partial(_read_json, bundle=bundle, progress=progress)
    read_each(sources, formats.LAYOUTS, bundle, EXPECTED, progress, read_json, bundle.reading)
    hotcrp_fields.settle_fields(bundle)
    bundle.join()


def read_each(
    sources: Sequence[Source],
    layouts: Sequence[Layout],
    into: Collector,
    expected: str,
    progress: Progress,
    read_json: Callable[[Text], bool | None],
    reading: Reading | None = None,
) -> None:
    """Every file that was named must be of use, though not everything in an archive need be.

    JSON of which `read_json` returns False is read as tables.
    """
    tables = _Tables(layouts, into, expected, progress, reading or Reading())
    for source, parts in zip(sources, unpack(sources), strict=True):
        unused = []
        for part in parts:
            try:
                with unpacking(part.name):
                    content = _open_file(part, into, tables.reading)
                    if not isinstance(content, Text):
                        tables.read(content)
                    elif read_json(content) is False:
                        tables.read_json(content)
            except Unrecognised as error:
                unused.append(error)
        if len(unused) == len(parts):
            raise (
                unused[0]
                if len(parts) == 1
                else UserError(f"{source.name}: nothing in it can be imported. {expected}")
            )
        into.notes += map(_left_out, unused)
    tables.reading.check_all_found()


def _open_file(source: Source, into: Collector, reading: Reading) -> Text | Iterator[Sheet]:
    """The file's sheets or, if it is JSON, its text."""
    if is_workbook(source):
        return workbook_sheets(source, into.notes)
    text = as_text(source, into.notes, reading.encoding)
    reading.encodings[source.name] = text.encoding.removesuffix("-sig")
    start = text.head.lstrip()
    if start.startswith("<") and SPREADSHEET_XML in start and "<html" not in start.lower():
        return xml_sheets(text)
    if objects.is_json(text):
        return text
    unusable.refuse_by_name(text)
    return iter([delimited(text)])


@dataclass
class _Tables:
    layouts: Sequence[Layout]
    into: Collector
    expected: str
    progress: Progress
    reading: Reading

    def read(self, sheets: Iterator[Sheet], if_none: str = "The workbook has no sheets.") -> None:
        """Read every sheet that has one of the layouts. At least one must."""
        into, unused, rows = self.into, [], 0
        for sheet in sheets:
            try:
                table = find_table(sheet, self.layouts, into, self.expected, self.reading)
                table.progress, table.skipped = self.progress, into.skipped
                self.progress(f"Reading {sheet.where}")
                table.layout.read(table, into)
                if not table.row_count:
                    raise Unrecognised(f"{sheet.where}: has a header but no rows.")
            except Unrecognised as error:
                unused.append(error)
                continue
            rows += table.row_count
            into.files.append((sheet.where, table.layout.name))
            if columns := table.unused_columns():
                into.notes.append(
                    f"{sheet.where} was read as {table.layout.name}, "
                    f"without the columns {listed(columns, 30)}."
                )
        if not rows:
            raise unused[0] if unused else Unrecognised(if_none)
        into.notes += map(_left_out, unused)

    def read_json(self, text: Text) -> None:
        general = next(layout for layout in self.layouts if layout.is_general)
        key = general.required.split()[0]
        names = {*general.columns[key].split(), squash(self.reading.columns.get(SHORT[key], key))}
        sheets = json_sheets(text, lambda name: squash(name) in names)
        self.read(sheets, f"{text.name}: this JSON holds no list of rows. {self.expected}")


def _read_json(text: Text, bundle: Bundle, progress: Progress) -> bool:
    """Whether it was a conference system's."""
    readers = [make(text, bundle) for make in formats.JSON_READERS]
    used: dict[formats.JsonReader, int] = {}
    has_rows = False

    def take(item: objects.Object, path: list[str]) -> bool:
        nonlocal has_rows
        for reader in readers:
            if reader.take(item, path):
                used[reader] = used.get(reader, 0) + 1
                if used[reader] % 2000 == 0:
                    progress(f"Reading {text.name}", used[reader])
                return True
        has_rows |= len(item) > 1 or len(path) > 1
        # The rows of a plain table must not pile up in memory meanwhile.
        return not path[-1] and len(path) <= 3 and not {"authors", "contacts"} & set(path)

    progress(f"Reading {text.name}")
    objects.walk(text, take)
    if not used and not has_rows:
        raise Unrecognised(
            f"{text.name}: this JSON holds neither OpenReview notes, nor HotCRP papers or reviews, nor a "
            "list of rows."
        )
    for reader in used:
        reader.finish()
        bundle.files.append((text.name, reader.name))
    return bool(used)


def _left_out(error: Unrecognised) -> str:
    return f"Not read: {str(error).partition('. ')[0].rstrip('.')}."
