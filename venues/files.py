"""Files that commands write."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from jobs.errors import UserError


@contextmanager
def private_file(path: Path, mode: str = "wb") -> Iterator[IO[Any]]:
    """A file that only its owner can read, and that appears at `path` whole or not at all."""
    try:
        if path.exists() and not path.is_file():  # such as /dev/null or a pipe, which must not be replaced
            with path.open(mode) as file:
                yield file
            return
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".peerlens-") as folder:
            draft = Path(folder, "draft")
            draft.touch(0o600)
            with draft.open(mode) as file:
                yield file
            draft.replace(path)
    except OSError as error:
        raise UserError(f"{path}: cannot be written ({error.strerror}).") from error
