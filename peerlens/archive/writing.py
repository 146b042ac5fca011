import json
import zipfile
from typing import IO

from django.db.models import Q

from jobs.database import snapshot
from jobs.progress import Progress, silent
from peerlens.archive import FORMAT, MANIFEST, VERSION
from peerlens.archive.contents import ROWS_LEFT_OUT, archived_fields, archived_models
from peerlens.json_rows import as_line
from venues.models import Venue


def write_archive(venue: Venue, file: IO[bytes], progress: Progress = silent) -> int:
    """Return the number of rows written."""
    models, tables, total = archived_models(), {}, 0
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive, snapshot():
        for done, (model, path) in enumerate(models.items()):
            progress("Archiving", done, len(models))
            columns = [field.attname for field in archived_fields(model, models)]
            rows = model._default_manager.filter(
                ~ROWS_LEFT_OUT.get(model._meta.label, Q()), **{path: venue.pk}
            )
            count = 0
            with archive.open(f"{model._meta.label}.jsonl", "w", force_zip64=True) as member:
                for row in rows.order_by("pk").values_list(*columns).iterator(500):
                    member.write(as_line(row))
                    count += 1
            tables[model._meta.label] = {"columns": columns, "rows": count}
            total += count
        previous = venue.previous.slug if venue.previous else None
        manifest = {"format": FORMAT, "version": VERSION, "venue": venue.slug, "previous": previous}
        archive.writestr(MANIFEST, json.dumps(manifest | {"tables": tables}, indent=1))
    return total
