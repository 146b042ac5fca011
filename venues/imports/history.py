"""Keeps what an import changed in reviews and papers."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from venues.bulk import insert_rows
from venues.imports.changes import Change
from venues.models import HistoryEntry, Venue

What = HistoryEntry.What
COLUMNS = ("venue", "at", "paper", "review", "what", "before", "after", "text_before", "text_after")
# By the import's words for the change, and for its field.
WHOLE = {
    ("review", "added"): What.REVIEW_ADDED,
    ("review", "removed"): What.REVIEW_REMOVED,
    ("paper", "added"): What.PAPER_ADDED,
}
VALUES = {
    "score": What.SCORE,
    "confidence": What.CONFIDENCE,
    "title": What.TITLE,
    "status": What.STATUS,
    "decision": What.DECISION,
}
TEXTS = {"text": What.TEXT, "hidden fields": What.REMARKS}


def record_history(venue: Venue, changes: Iterable[Change], at: datetime) -> None:
    """Call once the changes are stored."""
    kept = [change for change in changes if change.what in ("review", "paper")]
    if kept:
        insert_rows(HistoryEntry, COLUMNS, ([venue.pk, at, *row] for row in _rows(venue, kept)))


def _rows(venue: Venue, changes: list[Change]) -> Iterator[list[object]]:
    papers = dict(venue.papers.values_list("external_id", "pk"))
    reviews = dict(venue.reviews.values_list("external_id", "pk"))
    texts = dict(venue.texts.values_list("digest", "pk"))
    for change in changes:
        subject = [papers[change.paper], reviews[change.key] if change.what == "review" else None]
        if whole := WHOLE.get((change.what, change.action)):
            _, old, new = change.values[0] if change.values else ("", "", change.detail)
            yield [*subject, whole.value, old, new, None, None]
            continue
        for field, old, new in change.values:
            if field in TEXTS:
                yield [*subject, TEXTS[field].value, "", "", texts.get(old), texts.get(new)]
            elif field in VALUES:
                yield [*subject, VALUES[field].value, old, new, None, None]
