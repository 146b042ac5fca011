"""A file as text."""

import codecs
import io
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import TextIO

import chardet

from jobs.errors import UserError
from venues.parsers.cells import quoted
from venues.parsers.containers.sources import CHUNK, Source

# With every encoding that the library knows to choose from, a few accents would be too little to go on.
ENCODINGS = {
    "utf-8": "Unicode (UTF-8)",
    "utf-16": "Unicode (UTF-16)",
    "cp1252": "Western European, Windows",
    "mac_roman": "Western European, Mac",
    "cp850": "Western European, DOS",
    "cp1250": "Central European",
    "cp1254": "Turkish",
    "cp1253": "Greek",
    "cp1251": "Cyrillic, Windows",
    "koi8_r": "Cyrillic, KOI8",
    "cp866": "Cyrillic, DOS",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp874": "Thai",
    "gb18030": "Chinese, simplified",
    "big5": "Chinese, traditional",
    "cp932": "Japanese, Windows",
    "euc_jp": "Japanese, EUC",
    "cp949": "Korean",
}
CANDIDATES = [*ENCODINGS, "ascii", "utf-8-sig", "utf-16-le", "utf-16-be", "utf-32"]
# Python's name for these is that of an encoding, but they can make what is not text.
NOT_FOR_FILES = {"idna", "punycode", "unicode-escape", "raw-unicode-escape", "utf-7", "undefined"}
SIGNATURES = {
    b"%PDF": "a PDF",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"SQLite format": "a database",
}
CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
UTF8_LETTER = re.compile(rb"[\xc3\xc4\xc5][\x80-\xbf]|\xe2\x80[\x80-\xbf]")


class Unrecognised(UserError):
    """The file is of no use. Inside an archive or a workbook that is only worth a note."""


@dataclass(frozen=True)
class Text:
    source: Source
    encoding: str
    head: str

    @property
    def name(self) -> str:
        return self.source.name

    def open(self) -> TextIO:
        return io.TextIOWrapper(self.source.open(), self.encoding, newline="")


def as_text(source: Source, notes: list[str], encoding: str = "") -> Text:
    """Without an `encoding`, the library chooses one."""
    start = source.head()
    for signature, kind in SIGNATURES.items():
        if start.startswith(signature):
            raise Unrecognised(f"{source.name}: is {kind}, not a table or an export of reviews.")
    # A large file may go on for long before its first accent.
    sample = next((chunk for chunk in source.chunks() if not chunk.isascii()), start)
    name = _codec(
        encoding
        or chardet.detect(sample, max_bytes=CHUNK, include_encodings=CANDIDATES)["encoding"]
        or "utf-8"
    )
    head = start.decode(name, "ignore")
    if len(CONTROL.findall(head)) > max(2, len(head) // 30):
        raise Unrecognised(f"{source.name}: is a binary file, not a table or an export of reviews.")
    if not head.strip() and source.size <= len(start):
        raise Unrecognised(f"{source.name}: the file is empty.")
    guessed = not encoding and not name.startswith("utf")
    if (line := _first_bad_line(source, name)) or (guessed and _is_partly_utf8(sample)):
        raise UserError(
            f"{source.name}, line {line or _first_bad_line(source, 'utf-8')}: the text is cut short, "
            f"damaged, in mixed encodings or not {encoding or 'in one that was recognised'}. Download the "
            "file again, save it as UTF-8, or name its encoding (--encoding)."
        )
    if guessed:
        notes.append(
            f"{source.name} is not UTF-8 and was read as {name}. If its accented letters are wrong, name its "
            "encoding (--encoding)."
        )
    return Text(source, name, head)


def _codec(encoding: str) -> str:
    with suppress(LookupError, ValueError):
        "a".encode(encoding)  # which refuses codecs such as base64
        if (name := codecs.lookup(encoding).name) not in NOT_FOR_FILES:
            return "utf-8-sig" if name in ("utf-8", "ascii") else name
    raise UserError(f"There is no encoding {quoted(encoding)}. The usual ones are {', '.join(ENCODINGS)}.")


def _first_bad_line(source: Source, encoding: str) -> int:
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    try:
        for chunk in source.chunks():
            decoder.decode(chunk)
            line += chunk.count(b"\n")
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        return line + error.object[: error.start].count(b"\n")
    except UnicodeError:
        return line
    return 0


def _is_partly_utf8(sample: bytes) -> bool:
    """Rows pasted together from two files would be garbled in any one encoding."""
    lines = [line for line in sample.splitlines() if not line.isascii()]
    whole = [
        line for line in lines if UTF8_LETTER.search(line) and "\ufffd" not in line.decode(errors="replace")
    ]
    return 10 * len(whole) > len(lines)
