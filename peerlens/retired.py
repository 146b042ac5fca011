"""Released names that Peerlens itself no longer uses. `moved.table` leads their old paths here."""

import re

from inference.models.runs import Run
from inference.staleness import stale_reason

BEFORE_GRADES = ("p_agrees", "entropy")
SENTENCE_END = re.compile(r"[.!?。！？\n]")


def why_outdated(evaluation: Run) -> str:
    return stale_reason(evaluation)
