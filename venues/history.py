"""What has happened to reviews and papers since they were first imported."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet

from venues.access import Viewer
from venues.discussion import Rebuttals
from venues.models import HistoryEntry, Post, Review

What = HistoryEntry.What


@dataclass(frozen=True)
class ReviewHistory:
    entries: list[HistoryEntry]  # latest first
    rebuttal_at: datetime | None
    score_before_rebuttal: str | None  # None unless it has changed since


def visible_history(viewer: Viewer) -> QuerySet[HistoryEntry]:
    entries = HistoryEntry.objects.filter(viewer.paper_filter("paper_id"), venue=viewer.venue)
    return entries if viewer.is_chair else entries.exclude(what=What.REMARKS)


def history_of(viewer: Viewer, review: Review) -> ReviewHistory:
    entries = list(
        visible_history(viewer)
        .filter(review=review)
        .select_related("text_before", "text_after")
        .order_by("-at", "pk")
    )
    if not entries:
        return ReviewHistory([], None, None)
    rebuttal_at = Rebuttals(Post.objects.filter(paper_id=review.paper_id)).to(review.paper_id, review.pk)
    since = [each for each in entries if each.what == What.SCORE and rebuttal_at and each.at >= rebuttal_at]
    return ReviewHistory(entries, rebuttal_at, since[-1].before if since else None)
