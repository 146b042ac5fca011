from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

PLURALS = {"review": "Reviews", "paper": "Papers", "person": "People", "relation": "Relations"}
PLURALS |= {"abstract": "Abstracts", "post": "Posts"}


class Value(NamedTuple):
    """One value before and after. For a review's text and remarks these are the digests of two `Text`s."""

    field: str
    old: str
    new: str

    def __str__(self) -> str:
        return f"{self.field} {self.old or 'none'} → {self.new or 'none'}"


class Change(NamedTuple):
    """One thing that an import does."""

    what: str  # a key of PLURALS
    action: str  # added, changed or removed
    key: str
    paper: str = ""  # hides the change from those with a conflict
    detail: str = ""
    values: tuple[Value, ...] = ()


class Disagreement(NamedTuple):
    """A value that a person set here, and that the source gives otherwise."""

    id: str  # in `Choices.take_source`, it lets the source's value in
    what: str
    key: str
    paper: str
    field: str
    here: str
    source: str
    actor: str
    both_changed: bool  # if not, the source only repeats what it said before
    source_taken: bool


def totals_of(changes: Iterable[Change]) -> dict[str, dict[str, int]]:
    totals: dict[str, dict[str, int]] = {}
    for (what, action), count in Counter((change.what, change.action) for change in changes).items():
        totals.setdefault(what, {})[action] = count
    return totals


def summary_lines(totals: dict[str, dict[str, int]]) -> list[str]:
    """A line for each kind of thing, with removals first."""
    return [
        f"{plural}: "
        + ", ".join(f"{n:,} {action}" for action, n in sorted(counts.items(), reverse=True))
        + "."
        for what, plural in PLURALS.items()
        if (counts := totals.get(what))
    ]
