"""The objects of a JSON or JSON lines file, one at a time, however they are nested."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace
from typing import IO, Any

import ijson

from jobs.errors import UserError
from venues.parsers.cells import clean
from venues.parsers.containers.text import Text

Object = dict[str, Any]
MAX_DEPTH = 100
PARSING = {"multiple_values": True, "use_float": True, "allow_comments": True}
START = re.compile(r"(?:\s|//[^\n]*\n|/\*.*?\*/)*+[{\[]", re.DOTALL)
HASH_COMMENT = re.compile(r"(?:\s*#[^\n]*\n)++\s*(?:\{|\[\s*\{)")
ESCAPES = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.IGNORECASE)


def is_json(text: Text) -> bool:
    if HASH_COMMENT.match(text.head):
        raise UserError(f"{text.name}: starts with a comment after #, which JSON does not allow. Remove it.")
    return bool(START.match(text.head))


def walk(text: Text, take: Callable[[Object, list[str]], bool]) -> None:
    """Offer `take` each object once it is complete, with the keys that lead to it ("" for an array).

    An object that it takes is left out of its parent, so memory holds little more than one at a time.
    """
    parents: list[Any] = []
    path: list[str] = []
    key = ""
    current: Any = []
    with _utf8(text) as file:
        for event, value in ijson.basic_parse(file, **PARSING):
            if event == "map_key":
                key = value
                continue
            if event in ("start_map", "start_array"):
                if len(path) > MAX_DEPTH:
                    raise UserError(f"{text.name}: the JSON is nested more than {MAX_DEPTH} deep.")
                parents.append(current)
                path.append(key if type(current) is dict else "")
                current = {} if event == "start_map" else []
                continue
            if event in ("end_map", "end_array"):
                value, current = current, parents.pop()
                taken = event == "end_map" and take(value, path)
                key = path.pop()
                if taken:
                    continue
            if type(current) is dict:
                current[key] = value
            elif parents:
                current.append(value)


def top_level(text: Text, key: str) -> Any:
    """The value of one key of the outermost object, wherever in the file it stands."""
    with _utf8(text) as file:
        return next(ijson.items(file, key, **PARSING), None)


@contextmanager
def _utf8(text: Text) -> Iterator[object]:
    """The file as the parser wants it, whatever its encoding."""
    with text.open() as file:
        try:
            yield SimpleNamespace(read=partial(_read_mended, file))
        except (ijson.JSONError, UnicodeError) as error:
            if "lexical error" in str(error) and re.search(r"NaN|Infinity", str(error)):
                raise UserError(
                    f"{text.name}: holds NaN or Infinity, which JSON does not allow. "
                    "Write null for a missing value."
                ) from error
            cause = re.search(r"[a-z]{1,20} error: [\w '(),-]*", str(error))
            raise UserError(
                f"{text.name}: the JSON is damaged or cut short ({cause[0] if cause else 'unreadable'})."
            ) from error


def _read_mended(file: IO[str], size: int) -> bytes:
    """Text that was cut in the middle of an emoji has half a surrogate pair, which the parser refuses."""
    pieces = [file.read(size)]
    while "\\" in pieces[-1][-12:]:  # never stop inside an escape
        pieces.append(file.read(12))
    text = "".join(pieces)
    if "\\ud" in text or "\\uD" in text:
        text = ESCAPES.sub(lambda found: "\ufffd" if found[1] else found[0], text)
    return text.encode()


def as_cell(value: Any, where: str) -> str:
    """A JSON value as a table would hold it. HotCRP writes `false` for no entry, which is not 0."""
    if value is None or value is False or isinstance(value, dict):
        return ""
    if isinstance(value, list):
        return clean(", ".join(filter(None, (as_cell(item, where) for item in value))), where)
    return "yes" if value is True else clean(str(value), where)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def as_object(value: Any) -> Object:
    return value if isinstance(value, dict) else {}


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = as_object(value).get(key)
    return value
