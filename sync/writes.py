"""The single values that a push sets."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

DECISION = "decision"
BARE_TAG = "0"  # the value of a tag that was given none


class State(StrEnum):
    PLANNED = "planned"
    HELD = "held"  # it would replace a decision that was changed over there, so a chair must choose it
    SKIPPED = "skipped"
    SAME = "same"  # both sides mean the same already, though their last agreement was another
    WRITTEN = "written"  # and read back
    FAILED = "failed"


@dataclass
class Write:
    """An empty value is no decision, or no such tag."""

    paper: str
    field: str  # DECISION, or a tag's name
    before: str
    after: str
    state: str = State.PLANNED
    note: str = ""
    here: str = ""  # the decision in Peerlens, for which the system may have another name

    @property
    def shown_before(self) -> str:
        return self._shown(self.before)

    @property
    def shown_after(self) -> str:
        return self._shown(self.after)

    def _shown(self, value: str) -> str:
        if self.field == DECISION:
            return value or "undecided"
        return {"": "no tag", BARE_TAG: "tagged"}.get(value, value)


def load(stored: list[dict[str, Any]]) -> list[Write]:
    return [Write(**each) for each in stored]


def dump(writes: Iterable[Write]) -> list[dict[str, Any]]:
    return [asdict(write) for write in writes]
