"""Keeping uploaded files until a job has imported them."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.utils import timezone

from jobs.errors import UserError
from jobs.models import Job
from venues.access import Viewer
from venues.imports.preview import Preview
from venues.imports.service import basis_of
from venues.models import Account, Venue
from venues.models.uploads import Upload, UploadPiece
from venues.parsers import limits
from venues.parsers.containers.sources import Source

PIECE = 4 << 20
KEPT_FOR = timedelta(days=1)


def store_upload(
    viewer: Viewer, files: Sequence[UploadedFile], choices: dict[str, Any] | None = None
) -> Upload:
    if not files:
        raise UserError("Choose at least one file.")
    names = [file.name or "file" for file in files]
    limits.check_size(", ".join(names), sum(file.size or 0 for file in files))
    upload = Upload.objects.create(
        venue=viewer.venue, account=viewer.account, names=names, choices=choices or {}
    )
    # No transaction: it would hold SQLite's lock for the whole upload.
    for place, file in enumerate(files):
        file.seek(0)
        for content in iter(partial(file.read, PIECE), b""):
            UploadPiece.objects.create(upload=upload, file=place, content=content)
    return upload


@contextmanager
def sources_of(upload: Upload) -> Iterator[list[Source]]:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, str(place)) for place in range(len(upload.names))]
        for place, path in enumerate(paths):
            with path.open("wb") as file:
                for pk in upload.pieces.filter(file=place).order_by("pk").values_list("pk", flat=True):
                    file.write(UploadPiece.objects.get(pk=pk).content)
        yield [Source.from_path(path, name) for path, name in zip(paths, upload.names, strict=True)]


def upload_of(job: Job) -> tuple[Upload, Viewer]:
    """A job's upload, and whoever started it as they are now: they may have lost their role meanwhile."""
    upload = Upload.objects.filter(pk=job.params["upload"], venue_id=job.venue_id or 0).first()
    if upload is None:
        raise UserError("These files are no longer here. Upload them again.")
    account = Account.objects.filter(pk=job.account_id or 0).first()
    viewer = account and Viewer.of(account, Venue.objects.get(pk=upload.venue_id).slug)
    if not viewer or not viewer.is_chair:
        raise UserError("Only a chair of the venue can import into it.")
    return upload, viewer


def current_preview(viewer: Viewer, upload: Upload) -> Preview | None:
    """None until the files are checked, and once the venue has changed or Peerlens shows more than then."""
    is_whole = upload.preview and upload.preview.keys() >= Preview.__required_keys__
    return upload.preview if is_whole and upload.basis == basis_of(viewer) else None


def discard_old_uploads() -> None:
    old = Upload.objects.filter(created_at__lt=timezone.now() - KEPT_FOR)
    if old.exists():
        old.delete()
