from collections.abc import Iterable, Sequence
from dataclasses import dataclass

Cell = str | int | float | None


@dataclass(frozen=True)
class Table:
    """Rows to export, before any format. None is a figure that no run has made."""

    columns: Sequence[str]
    rows: Iterable[Sequence[Cell]]
