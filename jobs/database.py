"""The database as a whole: making it ready on first use, and reading it at one moment."""

import logging
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from jobs.errors import UserError
from jobs.locks import exclusive
from jobs.models import Secret

SCHEMA_LOCK = "schema"
LARGE_TABLE = 2000

log = logging.getLogger(__name__)


def prepare_database() -> None:
    """Create or upgrade the tables and the signing key. Machines that start together take turns."""
    with exclusive(SCHEMA_LOCK):
        executor = MigrationExecutor(connection)
        require_known(set(executor.loader.applied_migrations), executor.loader, "The database")
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            if executor.loader.applied_migrations:
                log.warning("Upgrading the database. A large site takes some minutes.")
            call_command("migrate", verbosity=0, skip_checks=True)
        Secret.objects.get_or_create(pk=1, defaults={"key": secrets.token_urlsafe(50)})


def require_known(migrations: set[tuple[str, str]], loader: MigrationLoader, what: str) -> None:
    if any(key not in loader.disk_migrations for key in migrations if key[0] in loader.migrated_apps):
        raise UserError(f"{what} was written by a newer Peerlens. Upgrade this installation.")


@cache
def stored_secret() -> str:
    prepare_database()
    return Secret.objects.get().key


def refresh_statistics() -> None:
    """What PostgreSQL does by itself. Without it, SQLite scans a whole venue to find one paper's rows."""
    if connection.vendor != "sqlite":
        return
    with connection.cursor() as cursor:
        known = {}
        if cursor.execute("SELECT 1 FROM sqlite_master WHERE name = 'sqlite_stat1'").fetchone():
            known = dict(cursor.execute("SELECT tbl, MAX(CAST(stat AS INT)) FROM sqlite_stat1 GROUP BY tbl"))
        for table in connection.introspection.table_names(cursor):
            (rows,) = cursor.execute(f'SELECT COUNT(*) FROM "{table}"').fetchone()
            # A small table is left unknown: it may be large a minute later.
            if rows >= LARGE_TABLE and not rows / 2 < known.get(table, 0) < rows * 2:
                cursor.execute(f'ANALYZE "{table}"')


@contextmanager
def snapshot() -> Iterator[None]:
    """Read all tables as they were at one moment, without holding up anyone who writes."""
    if connection.in_atomic_block:
        yield
    elif connection.vendor == "postgresql":
        with transaction.atomic():
            connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
    else:
        # `atomic` would take SQLite's write lock.
        connection.cursor().execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            connection.rollback()


@contextmanager
def leaving_no_trace() -> Iterator[None]:
    """On SQLite, what is deleted or replaced inside would otherwise linger in free pages and in the log."""
    on_sqlite = connection.vendor == "sqlite"
    if on_sqlite:
        _pragma("secure_delete=ON")
    yield
    if on_sqlite and not connection.in_atomic_block:
        _pragma("wal_checkpoint(TRUNCATE)")


def _pragma(setting: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(f"PRAGMA {setting}")
