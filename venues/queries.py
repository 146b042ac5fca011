"""Conditions that both databases answer from an index."""

from typing import Any

from django.db.models import Q, QuerySet, Subquery
from django.db.models.lookups import IsNull


def has_a_row(rows: QuerySet[Any]) -> Q:
    """As `Exists`, which PostgreSQL may answer by reading all of `rows`, even for one page of results."""
    return Q(IsNull(Subquery(rows.values("pk")[:1]), False))
