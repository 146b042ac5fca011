"""A whole site as one ZIP file: a manifest, and a file of JSON lines for each table.

The manifest names the migrations that the tables had, so any later release can rebuild those tables on
either database, fill them, and migrate them forward.
"""

import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.models import BinaryField, Model, Value
from django.utils import timezone

from jobs.database import SCHEMA_LOCK, require_known, snapshot
from jobs.errors import UserError
from jobs.locks import exclusive
from jobs.progress import Progress, silent
from peerlens.json_rows import as_line
from venues.files import private_file

FORMAT = "peerlens-backup"
MANIFEST = "manifest.json"
PRACTICE_MARKETPLACE = "practice-marketplace.sqlite3"
# So that a restored site calls no conference system, even if it is given the same key.
LEFT_BLANK = {"sync_connection": "encrypted_token"}

Migrations = set[tuple[str, str]]


def back_up(path: Path, progress: Progress = silent) -> dict[str, Any]:
    """Write a backup, whole or not at all, and return its manifest. Only its owner may read it."""
    with private_file(path) as file, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        manifest = _write_database(archive, progress)
        _write_practice_marketplace(archive)
        archive.writestr(MANIFEST, json.dumps(manifest, indent=1))
    return manifest


def models_after(migrations: Migrations, loader: MigrationLoader) -> dict[str, type[Model]]:
    """The models as these migrations left them, by table."""
    models = loader.project_state(sorted(migrations)).apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in models}


def _write_database(archive: ZipFile, progress: Progress) -> dict[str, Any]:
    with exclusive(SCHEMA_LOCK):  # waits for an upgrade that is under way
        loader = MigrationLoader(connection)
    migrations = set(loader.applied_migrations)
    require_known(migrations, loader, "The database")
    if not migrations:
        raise UserError("There is no site here to back up. Check PEERLENS_HOME and DATABASE_URL.")
    models = models_after(migrations, loader)
    del models["jobs_worker"]  # they will not be running where this is restored
    with snapshot():
        made_at = timezone.now()
        counts = {table: model._base_manager.count() for table, model in models.items()}
        tables, done, total = {}, 0, sum(counts.values())
        for table, model in models.items():
            columns = [field.attname for field in model._meta.concrete_fields]
            tables[table] = {"columns": columns, "rows": counts[table]}
            large = any(isinstance(field, BinaryField) for field in model._meta.concrete_fields)
            with archive.open(f"{table}.jsonl", "w", force_zip64=True) as member:
                values = [Value("") if LEFT_BLANK.get(table) == column else column for column in columns]
                for row in model._base_manager.values_list(*values).iterator(4 if large else 1000):
                    member.write(as_line(row))
                    done += 1
                    if done % 1000 == 0:
                        progress("Backing up", done, total)
    return {
        "format": FORMAT,
        "peerlens": settings.VERSION,
        "made_at": made_at.isoformat(timespec="seconds"),
        "migrations": sorted(migrations),
        "tables": tables,
    }


def _write_practice_marketplace(archive: ZipFile) -> None:
    """Practice batches could not be finished without their marketplace."""
    original = settings.PEERLENS_HOME / PRACTICE_MARKETPLACE
    if original.exists():
        with tempfile.TemporaryDirectory() as scratch, closing(sqlite3.connect(original)) as database:
            copy = Path(scratch, PRACTICE_MARKETPLACE)
            database.execute("VACUUM INTO ?", [str(copy)])
            archive.write(copy, PRACTICE_MARKETPLACE)


def summary(manifest: dict[str, Any]) -> str:
    tables = {"venues": "venues_venue", "reviews": "venues_review", "grades": "grading_grade"}
    return ", ".join(f"{name}: {manifest['tables'][table]['rows']:,}" for name, table in tables.items())
