"""Released names that Peerlens itself no longer uses. `moved.table` leads their old paths here."""

import re

from django.db.models import Q

from inference.models.runs import Run
from inference.staleness import stale_reason
from venues.access import Viewer

BEFORE_GRADES = ("p_agrees", "entropy")
SENTENCE_END = re.compile(r"[.!?。！？\n]")


def why_outdated(evaluation: Run) -> str:
    return stale_reason(evaluation)


def visible(viewer: Viewer, review: str) -> Q:
    return viewer.grade_filter(review)
