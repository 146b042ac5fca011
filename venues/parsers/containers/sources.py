"""Input files, told apart by their content and taken out of their ZIP or gzip."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Self, cast

from jobs.errors import UserError
from venues.parsers import limits

CHUNK = 1 << 20
ZIP = (b"PK\x03\x04", b"PK\x05\x06")
GZIP = b"\x1f\x8b"
OLD_EXCEL = b"\xd0\xcf\x11\xe0"
WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
# Exports shrink about 5 times, and the XML of a sparse workbook about 30.
MAX_COMPRESSION = 300
SURELY_HARMLESS = 50 * CHUNK
UNPACKING_ERRORS = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, NotImplementedError)


@dataclass(frozen=True)
class Source:
    """A file that can be read more than once."""

    name: str
    size: int
    open: Callable[[], IO[bytes]]

    @classmethod
    def from_path(cls, path: Path, name: str = "") -> Self:
        try:
            with path.open("rb") as file:
                if not file.seekable():
                    return cls.from_bytes(name or path.name, file.read(limits.MAX_BYTES + 1))
            return cls(name or path.name, path.stat().st_size, lambda: path.open("rb"))
        except OSError as error:
            raise UserError(f"{path}: cannot be read ({error.strerror}).") from error

    @classmethod
    def from_bytes(cls, name: str, content: bytes) -> Self:
        return cls(name, len(content), partial(io.BytesIO, content))

    def head(self, size: int = 8192) -> bytes:
        with self.open() as file:
            return file.read(size)

    def chunks(self) -> Iterator[bytes]:
        with self.open() as file:
            yield from iter(partial(file.read, CHUNK), b"")


@contextmanager
def unpacking(name: str) -> Iterator[None]:
    try:
        yield
    except UNPACKING_ERRORS as error:
        raise UserError(f"{name}: the archive is damaged or cut short. Download it again.") from error


def is_workbook(source: Source) -> bool:
    if source.head(4) in ZIP:
        return not WORKBOOK_PARTS.isdisjoint(member.filename for member in _entries(source))
    return source.head(4) == OLD_EXCEL


def unpack(sources: Sequence[Source]) -> list[list[Source]]:
    """The files that each source is or holds. Their sizes are checked before any is read."""
    files, total = [], 0
    for source in sources:
        limits.check_size(source.name, source.size)
        with unpacking(source.name):
            if source.head(4) in ZIP:
                parts = members(source)
                files.append([source] if is_workbook(source) else _useful(source, parts))
            else:
                parts = [_gunzipped(source) if source.head(2) == GZIP else source]
                files.append(parts)
        total += sum(part.size for part in parts)
        limits.check_size(source.name, total)
    return files


def members(source: Source) -> list[Source]:
    entries = _entries(source)
    if len(entries) > limits.MAX_ZIP_MEMBERS:
        raise UserError(f"{source.name}: holds more than the limit of {limits.MAX_ZIP_MEMBERS:,} files.")
    if any(entry.flag_bits & 1 for entry in entries):
        raise UserError(f"{source.name}: is protected by a password. Save it again without one.")
    _check_unpacked_size(source, sum(entry.file_size for entry in entries))
    return [
        Source(f"{source.name}/{entry.filename}", entry.file_size, partial(_open_member, source, entry))
        for entry in entries
        if not entry.is_dir()
    ]


def _entries(source: Source) -> list[zipfile.ZipInfo]:
    with source.open() as file, zipfile.ZipFile(file) as archive:
        return archive.infolist()


def _useful(source: Source, parts: list[Source]) -> list[Source]:
    if any(part.name.endswith("/word/document.xml") for part in parts):
        raise UserError(f"{source.name}: is a Word document, not an export of reviews.")
    if any(part.name.endswith("/venues.Venue.jsonl") for part in parts):
        raise UserError(f"{source.name}: is the archive of a whole venue. Use `peerlens import-archive`.")
    # macOS adds a hidden twin of every file.
    files = [part for part in parts if not PurePosixPath(part.name).name.startswith(".")]
    if not files:
        raise UserError(f"{source.name}: the archive is empty.")
    return files


def _check_unpacked_size(source: Source, size: int) -> None:
    limits.check_size(source.name, size)
    check_compression(source, size)


def check_compression(source: Source, size: int) -> None:
    if size > max(SURELY_HARMLESS, MAX_COMPRESSION * source.size):
        raise UserError(
            f"{source.name}: unpacks to more than {MAX_COMPRESSION} times its size, as a ZIP bomb does "
            "and no export."
        )


class _Unpacked(io.BufferedReader):
    """Closes the archive along with the member that was read from it."""

    def __init__(self, member: object, archive: IO[bytes]) -> None:
        super().__init__(cast(io.RawIOBase, member))
        self._archive = archive

    def close(self) -> None:
        super().close()
        self._archive.close()


def _open_member(source: Source, entry: zipfile.ZipInfo) -> IO[bytes]:
    if entry.header_offset < 0:
        raise zipfile.BadZipFile(entry.filename)
    file = source.open()
    return _Unpacked(zipfile.ZipFile(file).open(entry), file)


def _gunzipped(source: Source) -> Source:
    def open_unpacked() -> IO[bytes]:
        file = source.open()
        return _Unpacked(gzip.GzipFile(fileobj=file), file)

    size = 0
    for chunk in Source(source.name, 0, open_unpacked).chunks():
        size += len(chunk)
        _check_unpacked_size(source, size)
    return Source(source.name, size, open_unpacked)
