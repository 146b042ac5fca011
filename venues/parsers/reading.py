"""Detects what each file is from its content, and has it read."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from jobs.errors import UserError
from jobs.progress import Progress, silent
from venues.parsers import formats
from venues.parsers.bundle import Bundle
from venues.parsers.containers import objects
from venues.parsers.containers.sheets import Sheet, delimited
from venues.parsers.containers.sources import Source, is_workbook, unpack, unpacking
from venues.parsers.containers.text import Text, Unrecognised, as_text
from venues.parsers.containers.workbooks import SPREADSHEET_XML, workbook_sheets, xml_sheets
from venues.parsers.formats import unusable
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
    read_each(
        sources, formats.LAYOUTS, bundle, EXPECTED, progress, lambda text: _read_json(text, bundle, progress)
    )
    bundle.join()


def read_each(
    sources: Sequence[Source],
    layouts: Sequence[Layout],
    into: Collector,
    expected: str,
    progress: Progress,
    read_json: Callable[[Text], None],
) -> None:
    """Every file that was named must be of use, though not everything in an archive need be."""
    for source, parts in zip(sources, unpack(sources), strict=True):
        unused = []
        for part in parts:
            try:
                with unpacking(part.name):
                    content = _open_file(part, into)
                    if isinstance(content, Text):
                        read_json(content)
                    else:
                        _read_sheets(content, layouts, into, expected, progress)
            except Unrecognised as error:
                unused.append(error)
        if len(unused) == len(parts):
            raise (
                unused[0]
                if len(parts) == 1
                else UserError(f"{source.name}: nothing in it can be imported. {expected}")
            )
        into.notes += map(_left_out, unused)


def _open_file(source: Source, into: Collector) -> Text | Iterator[Sheet]:
    """The file's sheets or, if it is JSON, its text."""
    if is_workbook(source):
        return workbook_sheets(source, into.notes)
    text = as_text(source, into.notes)
    start = text.head.lstrip()
    if start.startswith("<") and SPREADSHEET_XML in start and "<html" not in start.lower():
        return xml_sheets(text)
    unusable.refuse_by_name(text)
    return text if start.startswith(("{", "[")) else iter([delimited(text)])


def _read_sheets(
    sheets: Iterator[Sheet], layouts: Sequence[Layout], into: Collector, expected: str, progress: Progress
) -> None:
    """Read every sheet that has one of `layouts`. At least one must."""
    unused, rows = [], 0
    for sheet in sheets:
        try:
            table = find_table(sheet, layouts, into, expected)
            table.progress, table.skipped = progress, into.skipped
            progress(f"Reading {sheet.where}")
            table.layout.read(table, into)
            if not table.row_count:
                raise Unrecognised(f"{sheet.where}: has a header but no rows.")
        except Unrecognised as error:
            unused.append(error)
        else:
            rows += table.row_count
            into.files.append((sheet.where, table.layout.name))
    if not rows:
        raise unused[0] if unused else Unrecognised("The workbook has no sheets.")
    into.notes += map(_left_out, unused)


def _read_json(text: Text, bundle: Bundle, progress: Progress) -> None:
    readers = [make(text, bundle) for make in formats.JSON_READERS]
    used: dict[formats.JsonReader, int] = {}

    def take(item: objects.Object, path: list[str]) -> bool:
        for reader in readers:
            if reader.take(item, path):
                used[reader] = used.get(reader, 0) + 1
                if used[reader] % 2000 == 0:
                    progress(f"Reading {text.name}", used[reader])
                return True
        return False

    progress(f"Reading {text.name}")
    objects.walk(text, take)
    if not used:
        raise Unrecognised(
            f"{text.name}: this JSON holds neither OpenReview notes nor HotCRP papers or reviews. "
            "Other data can be imported as CSV or xlsx."
        )
    for reader in used:
        reader.finish()
        bundle.files.append((text.name, reader.name))


def _left_out(error: Unrecognised) -> str:
    return f"Not read: {str(error).partition('. ')[0].rstrip('.')}."
