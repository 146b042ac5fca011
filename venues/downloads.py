import tempfile
from collections.abc import Callable
from typing import IO

from django.http import FileResponse


def attachment(name: str, write: Callable[[IO[bytes]], object]) -> FileResponse:
    """A download that is written in full first, so that a failure is an error and never half a file."""
    file = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    try:
        write(file)
    except BaseException:
        file.close()
        raise
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=name)
