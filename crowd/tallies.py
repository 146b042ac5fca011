"""Counting a large batch's rows, without those that a viewer must not see."""

from collections import Counter
from typing import Any

from django.db.models import Count, Q, QuerySet

from jobs.database import snapshot


def tally(rows: QuerySet[Any], *keys: str, less: Q) -> Counter[tuple[Any, ...]]:
    """The number of rows with each combination of `keys`.

    Hidden rows are few. Taking their counts off spares a join for every other row.
    """

    def count(some: QuerySet[Any]) -> Counter[tuple[Any, ...]]:
        return Counter({row[:-1]: row[-1] for row in some.values_list(*keys).annotate(rows=Count("*"))})

    with snapshot():
        counts = count(rows)
        counts -= count(rows.filter(less))
    return counts
