from dataclasses import dataclass

from django.db.models import QuerySet

from inference.models.attention import Flag
from venues.models import Paper, Review, Venue


@dataclass(frozen=True)
class Finding:
    """What a check found. Its reason never names another paper: the reader may have a conflict with it."""

    kind: Flag.Kind
    paper_id: int
    review_id: int | None
    reason: str
    severity: float  # from 0 to 1, within its kind
    quote: str = ""
    criteria: tuple[str, ...] = ()
    chairs_only: bool = False  # it tells of a post that area chairs may not read
    evidence: str = ""  # what it rests on besides the reviews; a dismissed flag reopens if this changes


def live_reviews(venue: Venue) -> QuerySet[Review]:
    return Review.objects.filter(venue=venue, removed=False, paper__status=Paper.Status.ACTIVE)
