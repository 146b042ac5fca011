import base64
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from typing import IO

from django.db import connection, transaction
from django.db.models import Q

from jobs.progress import Progress, silent
from peerlens.archive import FORMAT, MANIFEST, VERSION
from peerlens.archive.contents import ROWS_LEFT_OUT, archived_fields, archived_models
from venues.models import Venue


def write_archive(venue: Venue, file: IO[bytes], progress: Progress = silent) -> int:
    """Return the number of rows written."""
    models, tables = archived_models(), {}
    encode = json.JSONEncoder(default=_encoded, separators=(",", ":")).encode
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive, _snapshot():
        for done, (model, path) in enumerate(models.items()):
            progress("Archiving", done, len(models))
            columns = [field.attname for field in archived_fields(model, models)]
            rows = model._default_manager.filter(
                ~ROWS_LEFT_OUT.get(model._meta.label, Q()), **{path: venue.pk}
            )
            count = 0
            with archive.open(f"{model._meta.label}.jsonl", "w", force_zip64=True) as member:
                for row in rows.order_by("pk").values_list(*columns).iterator(500):
                    member.write(encode(row).encode() + b"\n")
                    count += 1
            tables[model._meta.label] = {"columns": columns, "rows": count}
        previous = venue.previous.slug if venue.previous else None
        manifest = {"format": FORMAT, "version": VERSION, "venue": venue.slug, "previous": previous}
        archive.writestr(MANIFEST, json.dumps(manifest | {"tables": tables}, indent=1))
    return sum(table["rows"] for table in tables.values())  # type: ignore[misc]


@contextmanager
def _snapshot() -> Iterator[None]:
    """All tables as they were at one moment, even while graders work."""
    outermost = not connection.in_atomic_block
    with transaction.atomic():
        if outermost and connection.vendor == "postgresql":
            connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        yield


def _encoded(value: object) -> str:
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return value.isoformat() if isinstance(value, date) else str(value)
