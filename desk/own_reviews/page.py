"""Each of a reviewer's reviews, with all that they are told about it."""

from dataclasses import dataclass
from typing import Any

from desk.own_reviews.advice import Advice, advice_on
from inference.flags.revision_requests import UNANSWERED, with_state
from inference.models.attention import RevisionRequest
from inference.reading.marking import Piece, mark_text
from venues.access import Viewer
from venues.models import Paper, Review


@dataclass(frozen=True)
class OwnReview:
    review: Review
    advice: list[Advice]
    request: Any  # the latest request to revise, with its `state`, or None

    @property
    def is_asked_for(self) -> bool:
        return self.request is not None and self.request.state in UNANSWERED

    @property
    def standing_advice(self) -> list[Advice]:
        return [each for each in self.advice if not each.is_dismissed]

    @property
    def pieces(self) -> list[Piece]:
        quotes = [(each.remark.quote, each.remark.heading) for each in self.standing_advice]
        return mark_text(self.review.text.body, [], quotes)


def with_news(viewer: Viewer, reviews: list[Review]) -> list[OwnReview]:
    """For some of `own_reviews`. Those that a chair asks about come first, then those with advice."""
    advice = advice_on(viewer.venue, reviews)
    under_review = [review for review in reviews if review.paper.status == Paper.Status.ACTIVE]
    asked = RevisionRequest.objects.filter(review__in=under_review).prefetch_related("replies")
    latest = {request.review_id: request for request in with_state(asked, viewer.venue).order_by("pk")}
    rows = [OwnReview(review, advice.get(review.pk, []), latest.get(review.pk)) for review in reviews]
    return sorted(rows, key=lambda row: (not row.is_asked_for, not row.standing_advice))
