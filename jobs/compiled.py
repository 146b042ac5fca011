"""For the queries that every grade runs. Building, compiling and planning one costs far more than its run."""

import secrets
from collections import Counter
from collections.abc import Callable
from typing import Any, Generic, TypeVar
from weakref import WeakKeyDictionary

from django.db import connection
from django.db.models import Expression, Field, QuerySet
from django.db.models.query import get_related_populators

Row = TypeVar("Row")

SQL_TYPES = {int: "bigint", str: "text"}
LARGEST_INTEGER = 2**63 - 1
# A plan that scans a table because it was small would otherwise be kept until the table is next analysed.
RUNS_A_PLAN = 500

_runs_by_session: WeakKeyDictionary[object, Counter[str]] = WeakKeyDictionary()


class CompiledQuery(Generic[Row]):
    """Decorates a function that builds a queryset, which is then built only once.

    The function must only filter by its arguments, each of its column's type, and read nothing else that
    changes, such as the time. Its rows are models, with any `select_related`, or `values_list(flat=True)`.
    """

    def __init__(self, build: Callable[..., QuerySet[Any, Row]]) -> None:
        self._build = build
        self._statements: dict[tuple[object, ...], _Statement] = {}

    def all(self, *arguments: object) -> list[Row]:
        # For None, a date or a number beyond any column's range, the ORM adapts the value or the SQL.
        if not all(map(_is_plain, arguments)):
            return list(self._build(*arguments))
        key = (connection.vendor, *map(type, arguments))
        if key not in self._statements:
            self._statements[key] = _Statement(self._build(*map(_Argument, range(len(arguments)))))
        return self._statements[key].run(arguments)

    def first(self, *arguments: object) -> Row | None:
        """For a query that finds one row at most."""
        return next(iter(self.all(*arguments)), None)


def _is_plain(value: object) -> bool:
    return type(value) is str or (type(value) is int and abs(value) <= LARGEST_INTEGER)


class _Argument(Expression):
    def __init__(self, position: int) -> None:
        super().__init__(Field())
        self.position = position

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (self,)  # replaced by its value at each run

    def as_postgresql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return f"${self.position + 1}", ()


class _Statement:
    """Django's `ModelIterable`, with all that does not depend on the rows done beforehand."""

    def __init__(self, queryset: QuerySet[Any, Any]) -> None:
        self.compiler: Any = queryset.query.get_compiler(queryset.db)
        self.sql, self.parameters = self.compiler.as_sql()
        shape, columns = self.compiler.klass_info, [column for column, _, _ in self.compiler.select]
        self.converters = self.compiler.get_converters(columns)
        self.model, self.flat = queryset.model, bool(queryset.query.values_select)
        self.attributes = [columns[place].target.attname for place in shape["select_fields"]]
        self.related = get_related_populators(shape, self.compiler.select, queryset.db)  # type: ignore[call-arg]
        self.name = f"compiled_{secrets.token_hex(8)}"

    def run(self, arguments: tuple[Any, ...]) -> list[Any]:
        with connection.cursor() as cursor:
            if connection.vendor == "postgresql":
                self._prepare(cursor, arguments)
                cursor.execute(f"EXECUTE {self.name} ({', '.join(['%s'] * len(arguments))})", arguments)
            else:
                values = [arguments[p.position] if isinstance(p, _Argument) else p for p in self.parameters]
                cursor.execute(self.sql, values)
            rows = self.compiler.apply_converters(cursor.fetchall(), self.converters)
        return [row[0] if self.flat else self._instance(row) for row in rows]

    def _prepare(self, cursor: Any, arguments: tuple[Any, ...]) -> None:
        """PostgreSQL then keeps the statement until the session ends, even through a rollback."""
        runs = _runs_by_session.setdefault(connection.connection, Counter())
        # On the driver's cursor, so that a page's count of queries does not depend on what ran before.
        with connection.wrap_database_errors:
            if self.name not in runs:
                types = ", ".join(SQL_TYPES[type(value)] for value in arguments)
                cursor.cursor.execute(f"PREPARE {self.name} ({types}) AS {self.sql}", self.parameters)
            runs[self.name] += 1
            if runs.total() % RUNS_A_PLAN == 0:
                cursor.cursor.execute("DISCARD PLANS")

    def _instance(self, row: list[Any]) -> Any:
        instance = self.model.from_db(self.compiler.using, self.attributes, row[: len(self.attributes)])
        for relation in self.related:
            relation.populate(row, instance)
        return instance
