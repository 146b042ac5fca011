"""Writing many rows. Model instances, and the CASE that `bulk_update` builds, cost minutes at full size."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Model

T = TypeVar("T")
CHUNK_SIZE = 2_000
# The database drivers take these as they are.
PLAIN_FIELDS = {"CharField", "TextField", "ForeignKey", "FloatField", "PositiveIntegerField", "BooleanField"}


def chunks(items: Iterable[T], size: int = CHUNK_SIZE) -> Iterator[list[T]]:
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk


def insert_rows(
    model: type[Model], names: Sequence[str], rows: Iterable[list[Any]], *, adapt: bool = True
) -> None:
    """Add rows of values for the named fields. The model's other fields get their defaults.

    Without `adapt`, the values are already as the database takes them: JSON is a string.
    """
    given: list[Any] = [model._meta.get_field(name) for name in names]
    others = [field for field in model._meta.concrete_fields if field not in given and not field.primary_key]
    defaults = [field.get_db_prep_save(field.get_default(), connection) for field in others]
    columns = ", ".join(_quoted(field.column) for field in given + others)
    places = ", ".join(["%s"] * len(given + others))
    statement = f"INSERT INTO {_quoted(model._meta.db_table)} ({columns}) VALUES ({places})"
    _execute(statement, given if adapt else [], (row + defaults for row in rows))


def update_rows(model: type[Model], names: Sequence[str], rows: Iterable[list[Any]]) -> None:
    """Set the named fields from rows that end in the primary key."""
    given: list[Any] = [model._meta.get_field(name) for name in names]
    assignments = ", ".join(f"{_quoted(field.column)} = %s" for field in given)
    _execute(f"UPDATE {_quoted(model._meta.db_table)} SET {assignments} WHERE id = %s", given, rows)


def update_objects(model: type[Model], names: Sequence[str], objects: Iterable[Model]) -> None:
    update_rows(model, names, ([*(getattr(each, name) for name in names), each.pk] for each in objects))


def _execute(statement: str, fields: list[Any], rows: Iterable[list[Any]]) -> None:
    adapted = [
        (at, field) for at, field in enumerate(fields) if field.get_internal_type() not in PLAIN_FIELDS
    ]
    with connection.cursor() as cursor:
        for chunk in chunks(rows, 500):
            for row in chunk:
                for at, field in adapted:
                    row[at] = field.get_db_prep_save(row[at], cursor.db)
            cursor.executemany(statement, chunk)


def _quoted(name: Any) -> str:
    return connection.ops.quote_name(name)
