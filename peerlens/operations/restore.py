"""Making a site from a backup, on either database."""

import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Model

from jobs.database import SCHEMA_LOCK, prepare_database, require_known
from jobs.errors import UserError
from jobs.locks import exclusive
from jobs.progress import Progress, silent
from peerlens.json_rows import CONVERTED
from peerlens.operations.backup import FORMAT, MANIFEST, PRACTICE_MARKETPLACE, Migrations, models_after
from venues.bulk import insert_rows

TABLES_OF_A_SITE_IN_USE = {"venues_venue", "venues_account"}
BYTES_AT_ONCE = 2_000_000
DAMAGE = (BadZipFile, zlib.error, EOFError, LookupError, ValueError, TypeError, ValidationError)
# SQLite stores a NUL in text and PostgreSQL does not.
NUL = re.compile(rb"(?<!\\)((?:\\\\)*)\\u0000")


def restore(path: Path, progress: Progress = silent) -> dict[str, Any]:
    """Fill an empty site with all of a backup or none of it, and return the backup's manifest."""
    try:
        with ZipFile(path) as archive, exclusive(SCHEMA_LOCK):
            manifest = json.loads(archive.read(MANIFEST)) if MANIFEST in archive.namelist() else {}
            if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
                raise UserError(f"{path} was not written by `peerlens backup`.")
            progress("Creating the tables")
            models = _create_tables({(app, name) for app, name in manifest["migrations"]}, path)
            _fill(models, archive, manifest["tables"], progress)
    except OSError as error:
        raise UserError(f"Cannot restore {path}: {error.strerror}.") from error
    except (*DAMAGE, IntegrityError) as error:
        raise UserError(
            f"{path} is not a whole backup ({type(error).__name__}). Nothing was restored."
        ) from error
    prepare_database()
    connection.cursor().execute("ANALYZE")
    return manifest


def _create_tables(wanted: Migrations, path: Path) -> dict[str, type[Model]]:
    executor = MigrationExecutor(connection)
    loader, applied = executor.loader, set(executor.loader.applied_migrations)
    require_known(wanted, loader, str(path))
    require_known(applied, loader, "The database")
    present = models_after(applied, loader)
    if any(present[table]._base_manager.exists() for table in present.keys() & TABLES_OF_A_SITE_IN_USE):
        raise UserError(
            "This site already has venues or accounts, and a restore never overwrites them. "
            "Point PEERLENS_HOME at a new folder, or DATABASE_URL at an empty database."
        )
    if applied - wanted:  # an empty site that is newer than the backup
        executor.migrate([(app, None) for app in loader.migrated_apps])
        executor = MigrationExecutor(connection)
    # Names begin with their number, so this keeps each app's last.
    executor.migrate(list(dict(sorted(wanted)).items()))
    return models_after(wanted, loader)


@transaction.atomic
def _fill(
    models: dict[str, type[Model]], archive: ZipFile, tables: dict[str, Any], progress: Progress
) -> None:
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), list(models)))
    done, total = 0, sum(table["rows"] for table in tables.values())
    for name, table in tables.items():
        model, expected = models[name], done + table["rows"]
        with archive.open(f"{name}.jsonl") as member:
            for rows in _read_rows(member, model, table["columns"]):
                try:
                    insert_rows(model, table["columns"], rows)
                except DataError as error:
                    raise UserError(f"This database cannot hold a value in {name}: {error}") from error
                done += len(rows)
                progress("Restoring", done, total)
        if done != expected:
            raise ValueError(name)
    progress("Checking references")
    connection.check_constraints()
    for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
        connection.cursor().execute(statement)
    if PRACTICE_MARKETPLACE in archive.namelist():
        for leftover in settings.PEERLENS_HOME.glob(f"{PRACTICE_MARKETPLACE}*"):
            leftover.unlink()
        archive.extract(PRACTICE_MARKETPLACE, settings.PEERLENS_HOME)


def _read_rows(member: IO[bytes], model: type[Model], columns: list[str]) -> Iterator[list[list[Any]]]:
    fields: list[Any] = [model._meta.get_field(column) for column in columns]
    converted = [(at, field) for at, field in enumerate(fields) if field.get_internal_type() in CONVERTED]
    while lines := member.readlines(BYTES_AT_ONCE):
        text = b"[" + b",".join(lines) + b"]"
        if connection.vendor == "postgresql" and b"\\u0000" in text:
            text = NUL.sub(rb"\1\\ufffd", text)
        rows = json.loads(text)
        for row in rows:
            for at, field in converted:
                row[at] = field.to_python(row[at])
        yield rows
