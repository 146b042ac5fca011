"""How a reviewer scores beside the others, in plain words."""

from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import Count, Q

from inference.models.ranking import ReviewerEstimate
from inference.models.runs import Run
from inference.ranking.store import convergence_failure
from inference.runs import latest_run
from inference.staleness import stale_reason
from venues.access import Viewer
from venues.models import Paper, Review, Venue

# Until then, a reviewer who learned it might move their scores to make up for it.
DECIDED_SHARE = 0.9
# With one review, it would tell little but what that paper's other reviewers gave.
FEWEST_SCORES = 2


@dataclass(frozen=True)
class Leniency:
    words: str
    mean: float  # with a 90% interval, in score points above the usual reviewer
    low: float
    high: float
    stale: bool


def leniency_of(viewer: Viewer, reviews: Collection[Review]) -> Leniency | None:
    """`reviews` are the viewer's own. None until the decisions are made, or without a calibrated ranking."""
    venue = viewer.venue
    scored = [r for r in reviews if r.counted_score is not None and r.paper.status == Paper.Status.ACTIVE]
    if len(scored) < FEWEST_SCORES or not all(review.paper.decision for review in scored):
        return None
    run = latest_run(venue, Run.Kind.RANKING)
    if run is None or convergence_failure(run) or not _is_decided(venue):
        return None
    estimates = ReviewerEstimate.objects.filter(run=run, member=viewer.member)
    mean, low, high = estimates.values_list("leniency", "leniency_low", "leniency_high").first() or [None] * 3
    if mean is None or low is None or high is None:
        return None
    unit = "levels" if venue.scale.has_words else "points"
    return Leniency(_in_words(mean, low, high, unit), mean, low, high, bool(stale_reason(run)))


def _is_decided(venue: Venue) -> bool:
    papers = venue.papers.filter(status=Paper.Status.ACTIVE, pk__in=venue.reviews.values("paper"))
    counts = papers.aggregate(all=Count("pk"), decided=Count("pk", filter=~Q(decision="")))
    return counts["decided"] >= DECIDED_SHARE * counts["all"]


def _in_words(mean: float, low: float, high: float, unit: str) -> str:
    if low <= 0 <= high:
        return "As far as your reviews can show, you score the same paper much as other reviewers here do."
    side, habit = ("higher", "more lenient") if mean > 0 else ("lower", "stricter")
    return (
        f"You are {habit} than the usual reviewer here: you tend to score the same paper about "
        f"{abs(mean):.1f} {unit} {side}."
    )
