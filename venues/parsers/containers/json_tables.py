"""JSON of no particular system as sheets: a list of rows, JSON lines, or papers that hold their reviews."""

import json
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import IO, Any

from jobs.errors import UserError
from venues.parsers import limits
from venues.parsers.cells import squash
from venues.parsers.containers.objects import Object, as_cell, walk
from venues.parsers.containers.sheets import Rows, Sheet
from venues.parsers.containers.text import Text

LISTS_OF_PAPERS = {"papers", "submissions"}
LISTS_OF_PEOPLE = {"people", "reviewers", "committee"}
PAPERS_OWN = {"title", "decision", "status", "track"}


def json_sheets(text: Text, is_key_column: Callable[[str], bool]) -> Iterator[Sheet]:
    """A sheet for each list of rows. An object with a key column is a row wherever it stands."""
    with ExitStack() as stack:
        tables: dict[str, tuple[dict[str, None], IO[str]]] = {}

        def add(name: str, row: dict[str, str]) -> None:
            if name not in tables:
                if len(tables) >= limits.MAX_JSON_LISTS:
                    raise UserError(
                        f"{text.name}: has more than {limits.MAX_JSON_LISTS} different lists of rows."
                    )
                tables[name] = {}, stack.enter_context(tempfile.TemporaryFile("w+"))
            columns, file = tables[name]
            columns.update(dict.fromkeys(row))
            if len(columns) > limits.MAX_COLUMNS:
                raise UserError(f"{text.name}: more than the limit of {limits.MAX_COLUMNS:,} columns.")
            file.write(json.dumps(row) + "\n")

        def take(item: Object, path: list[str]) -> bool:
            if path[-1] and len(path) != 2:  # the value of a key, and so a part of its row
                return False
            name = path[-2] if len(path) > 2 else ""
            inner = _inner_rows(item, is_root=len(path) == 1)
            row = _flat({key: value for key, value in item.items() if key != inner}, text.name)
            key = next(filter(is_key_column, row), "")
            is_listed = squash(name) in LISTS_OF_PAPERS or (
                squash(name) in LISTS_OF_PEOPLE and len(path) == 3
            )
            is_outermost = path == ["", ""] or (
                path == [""] and tables.keys() <= {"", "reviews"} and any(row.values())
            )
            if path[-1] or not (key or inner or is_listed or is_outermost):
                return False
            key = key or next((column for column in row if squash(column) in ("id", "number")), "")
            if key or not inner:
                add(name, row)
            for child in item[inner] if inner else ():
                about = {"paper_id": row[key]} if key else {}
                add(inner, about | _of_a_review(_flat(child, text.name), bool(key)))
            return True

        walk(text, take)
        for name, (columns, file) in tables.items():
            where = f"{text.name}, list {as_cell(name[:40], text.name)}" if name else text.name
            yield Sheet(where, [partial(_rows, list(columns), file)], name or "rows")


def _inner_rows(item: Object, *, is_root: bool) -> str:
    """The key of the reviews that an object holds. A wrapper may call its one list anything."""
    lists = [
        key
        for key, value in item.items()
        if isinstance(value, list) and value and all(isinstance(each, dict) for each in value)
    ]
    reviews = [key for key in lists if squash(key) in ("reviews", "officialreviews", "review")]
    is_wrapper = is_root and len(lists) == 1 and not any(squash(key).endswith("id") for key in item)
    return next(iter(reviews or (lists if is_wrapper else [])), "")


def _flat(item: Object, where: str, prefix: str = "") -> dict[str, str]:
    row: dict[str, str] = {}
    for key, value in item.items():
        name = prefix + as_cell(key, where)
        if isinstance(value, dict) and "value" not in value:
            row |= _flat(value, where, "" if name == "content" else f"{name} ")
        elif value != []:
            row[name] = _cell(value["value"] if isinstance(value, dict) else value, where)
    return row


def _cell(value: Any, where: str) -> str:
    return "no" if value is False else as_cell(value, where)


def _of_a_review(row: dict[str, str], in_a_paper: bool) -> dict[str, str]:
    return {f"review {key}" if in_a_paper and squash(key) in PAPERS_OWN else key: row[key] for key in row}


def _rows(columns: list[str], file: IO[str]) -> Rows:
    yield 0, columns
    file.seek(0)
    for number, row in enumerate(map(json.loads, file), 1):
        yield number, [row.get(column, "") for column in columns]
