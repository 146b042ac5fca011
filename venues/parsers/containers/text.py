"""Finding a text file's encoding."""

import codecs
import io
import re
from dataclasses import dataclass
from typing import TextIO

import charset_normalizer

from jobs.errors import UserError
from venues.parsers.containers.sources import CHUNK, Source

MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
]
SIGNATURES = {
    b"%PDF": "a PDF",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"SQLite format": "a database",
}
CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
UTF8_LETTER = re.compile(rb"[\xc3\xc4\xc5][\x80-\xbf]|\xe2\x80[\x80-\xbf]")
WESTERN = ["cp1252", "mac_roman", "cp850"]
USUAL = set("àáâãäåæçèéêëìíîïñòóôõöøùúûüßÀÄÅÇÉÖØÜ‘’“”–—…•°±×µ§€£«»\xa0")
ODD_IN_A_WORD = re.compile(r"(?<=[a-z])[À-ÖØ-Þ•‘“…](?=[a-z])|(?<=[a-z])[À-ÖØ-Þ]")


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


def as_text(source: Source, notes: list[str]) -> Text:
    start = source.head()
    for signature, kind in SIGNATURES.items():
        if start.startswith(signature):
            raise Unrecognised(f"{source.name}: is {kind}, not a table or an export of reviews.")
    declared = next((name for mark, name in MARKS if start.startswith(mark)), "") or _bare_utf16(start)
    head = start.decode(declared or "latin-1", "ignore")
    if len(CONTROL.findall(head)) > max(2, len(head) // 30):
        raise Unrecognised(f"{source.name}: is a binary file, not a table or an export of reviews.")
    if not head.strip() and source.size <= len(start):
        raise Unrecognised(f"{source.name}: the file is empty.")
    encoding = declared or "utf-8"
    if line := _first_bad_line(source, encoding):
        encoding = "" if declared else _legacy_encoding(source)
        if not encoding or _first_bad_line(source, encoding):
            raise UserError(
                f"{source.name}, line {line}: the text is cut short, damaged or in mixed encodings. "
                "Download the file again, or save it as UTF-8."
            )
        notes.append(f"{source.name} is not UTF-8 and was read as {encoding}. Check its accented letters.")
    return Text(source, encoding, start.decode(encoding, "ignore"))


def _bare_utf16(start: bytes) -> str:
    pairs = len(start[:400]) // 2
    even, odd = start[:400:2].count(0), start[1:400:2].count(0)
    if min(even, odd) == 0 and max(even, odd) > pairs * 0.7:
        return "utf-16-be" if even else "utf-16-le"
    return ""


def _first_bad_line(source: Source, encoding: str) -> int:
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    try:
        for chunk in source.chunks():
            decoder.decode(chunk)
            line += chunk.count(b"\n")
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        return line + error.object[: error.start].count(b"\n")
    return 0


def _legacy_encoding(source: Source) -> str:
    """The code page of a file that is not UTF-8, or "" if it is UTF-8 in part."""
    sample = b""
    for chunk in source.chunks():
        sample += b"\n".join(line for line in chunk.splitlines() if not line.isascii())
        if len(sample) > CHUNK // 4:
            break
    high = re.findall(rb"[\x80-\xff]+", sample)
    if 10 * len(UTF8_LETTER.findall(sample)) > len(high):
        return ""
    # Western text has an accent here and there, too few for a statistical guess. Other scripts come in runs.
    if sum(map(len, high)) > 2.5 * len(high):
        guess = charset_normalizer.from_bytes(sample).best()
        return guess.encoding if guess else ""
    return min(WESTERN, key=lambda encoding: _oddities(sample.decode(encoding, "replace")))


def _oddities(text: str) -> int:
    return sum(c not in USUAL for c in text if not c.isascii()) + len(ODD_IN_A_WORD.findall(text))
