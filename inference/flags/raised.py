"""Flags that people raise. Like any other, one goes with its review and comes back with it."""

from collections.abc import Iterator
from typing import Any

from django.utils import timezone

from inference.flags.findings import Finding, live_reviews
from inference.flags.storing import priority_of, review_hashes
from inference.models.attention import Flag
from venues.models import Review, Text, Venue


def store_raised_flag(review: Review, reason: str, raised_by: str) -> Flag:
    """The same words on the same review reopen the flag that had them."""
    said = review_hashes(review.venue, pk=review.pk)[review.paper_id, review.pk]
    values = {
        "raised_by": raised_by,
        "priority": priority_of(Flag.Kind.RAISED, 1),
        "basis": Text.digest_of(said),
        "state": Flag.State.OPEN,
        "confirmed_at": None,
        "active": True,
        "raised_at": timezone.now(),
    }
    subject: dict[str, Any] = {"venue": review.venue, "paper": review.paper, "review": review}
    return Flag.objects.update_or_create(values, kind=Flag.Kind.RAISED, reason=reason, **subject)[0]


def check_raised(venue: Venue) -> Iterator[Finding]:
    flags = Flag.objects.filter(venue=venue, kind=Flag.Kind.RAISED, review__in=live_reviews(venue))
    for paper_id, review_id, reason in flags.values_list("paper_id", "review_id", "reason"):
        yield Finding(Flag.Kind.RAISED, paper_id, review_id, reason, 1)
