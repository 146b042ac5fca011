"""What has happened to reviews and papers since they were first imported."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet

from venues.access import Viewer
from venues.discussion import Rebuttals
from venues.models import HistoryEntry, Paper, Post

What = HistoryEntry.What


@dataclass(frozen=True)
class ReviewHistory:
    entries: list[HistoryEntry]  # latest first
    score_before_rebuttal: str | None  # None unless it has changed since


def visible_history(viewer: Viewer) -> QuerySet[HistoryEntry]:
    entries = HistoryEntry.objects.filter(viewer.paper_filter("paper_id"), venue=viewer.venue)
    return entries if viewer.is_chair else entries.exclude(what=What.REMARKS)


def histories_on(viewer: Viewer, paper: Paper) -> dict[int, ReviewHistory]:
    """By review, for those of the paper's that have changed."""
    entries = visible_history(viewer).filter(paper=paper).select_related("text_before", "text_after")
    by_review: dict[int, list[HistoryEntry]] = defaultdict(list)
    for entry in entries.order_by("-at", "pk"):
        if entry.review_id:
            by_review[entry.review_id].append(entry)
    rebuttals = Rebuttals(Post.objects.filter(paper=paper))
    return {pk: _history(own, rebuttals.to(paper.pk, pk)) for pk, own in by_review.items()}


def _history(entries: list[HistoryEntry], rebuttal_at: datetime | None) -> ReviewHistory:
    since = [each for each in entries if each.what == What.SCORE and rebuttal_at and each.at >= rebuttal_at]
    return ReviewHistory(entries, since[-1].before if since else None)
