"""Whether the site can still store anything, and the plain cause when a write fails."""

import errno
import shutil
import sqlite3
from pathlib import Path

from django.conf import settings
from django.db import OperationalError, ProgrammingError, connection, transaction

# Less than this does not hold the next checkpoint of SQLite's log.
FULL_BELOW_BYTES = 8 * 10**6
POSTGRESQL_DISK_FULL = "53100"
DISK_FULL = "The disk is full, so nothing more can be stored."


def full_folder() -> Path | None:
    """One of this machine's folders that the site writes to, if it has no room left."""
    folders = [settings.PEERLENS_HOME]
    if connection.vendor == "sqlite":
        folders.append(Path(connection.settings_dict["NAME"]).parent)
    return next((folder for folder in folders if shutil.disk_usage(folder).free < FULL_BELOW_BYTES), None)


def database_server_is_full() -> bool:
    """PostgreSQL does not tell how much room it has, so this asks it for one page."""
    if connection.vendor != "postgresql":
        return False
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("CREATE TEMPORARY TABLE room AS SELECT 1")
            transaction.set_rollback(True)
    except OperationalError as error:
        if not _says_full(error):
            raise
        return True
    except ProgrammingError:
        pass  # this role may not make temporary tables
    return False


def caused_by_full_disk(error: BaseException) -> bool:
    # SQLite reports some failed writes only as "disk I/O error".
    return _says_full(error) or full_folder() is not None


def _says_full(error: BaseException | None) -> bool:
    return error is not None and (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
        or getattr(error, "sqlstate", None) == POSTGRESQL_DISK_FULL
        or _says_full(error.__cause__)
    )
