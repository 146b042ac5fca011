from typing import NamedTuple


class Change(NamedTuple):
    """One thing that an import does."""

    what: str  # paper, review, person or relation
    action: str  # added, changed or removed
    key: str
    paper: str = ""  # hides the change from those with a conflict
    detail: str = ""
