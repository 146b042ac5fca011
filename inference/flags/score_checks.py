"""Stated rules on scores, confidence and the number of reviews."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from statistics import median_low

from django.db.models import Count

from inference.flags.findings import Finding, live_reviews
from inference.models.attention import Flag
from venues.models import Paper, Relation, Venue
from venues.scale import Scale

ENOUGH_REVIEWS = 3
SPLIT_SHARE_OF_SCALE = 0.5
LOW_SHARE_OF_CONFIDENCE = 0.25


def check_scores(venue: Venue) -> Iterator[Finding]:
    rows = list(
        live_reviews(venue).filter(set_aside_at=None).values_list("paper_id", "pk", "score", "confidence")
    )
    scores: dict[int, dict[int, float]] = defaultdict(dict)
    for paper_id, review_id, score, _ in rows:
        if score is not None:
            scores[paper_id][review_id] = score
    yield from _missing(venue, {paper_id: len(given) for paper_id, given in scores.items()})
    yield from _low_confidence([(paper, review, sure) for paper, review, _, sure in rows if sure is not None])
    for paper_id, given in scores.items():
        yield from _disagreements(venue.scale, paper_id, given)


def usual_number(counts: Collection[int]) -> int:
    """How many scored reviews a paper should have, given the counts of those that have any."""
    return min(ENOUGH_REVIEWS, median_low(counts)) if counts else 1


def _missing(venue: Venue, counts: dict[int, int]) -> Iterator[Finding]:
    usual = usual_number(counts.values())
    assignments = Relation.objects.filter(paper__venue=venue, kind=Relation.Kind.ASSIGNED)
    assigned = dict(assignments.values_list("paper_id").annotate(Count("pk")))
    with_score_aside = set(live_reviews(venue).exclude(set_aside_at=None).values_list("paper_id", flat=True))
    for paper_id in venue.papers.filter(status=Paper.Status.ACTIVE).values_list("pk", flat=True):
        have, expected = counts.get(paper_id, 0), max(usual, assigned.get(paper_id, 0))
        if have < expected:
            why = (
                f"{expected} were assigned" if expected > usual else f"most papers here have {usual} or more"
            )
            reason = f"It has {have or 'no'} scored review{'s' * (have != 1)}; {why}."
            if paper_id in with_score_aside:
                reason += " A score that was set aside does not count."
            yield Finding(Flag.Kind.MISSING, paper_id, None, reason, 1 - have / expected)


def _low_confidence(stated: list[tuple[int, int, float]]) -> Iterator[Finding]:
    values = {confidence for *_, confidence in stated}
    if len(values) < 2:
        return
    # Scales of confidence start at 1 or below, even where nobody admitted to it.
    lowest, highest = min(1, *values), max(values)
    for paper_id, review_id, confidence in stated:
        share = (confidence - lowest) / (highest - lowest)
        if share <= LOW_SHARE_OF_CONFIDENCE:
            reason = f"Its writer's confidence is {confidence:g}, where others go up to {highest:g}."
            yield Finding(Flag.Kind.LOW_CONFIDENCE, paper_id, review_id, reason, 1 - share)


def _disagreements(scale: Scale, paper_id: int, scores: dict[int, float]) -> Iterator[Finding]:
    worst, best = min(scores.values()), max(scores.values())
    if not scale.side(worst) < 0 < scale.side(best):
        return
    spread = (best - worst) / scale.span
    if spread > SPLIT_SHARE_OF_SCALE:
        reason = f"Its scores run from {scale.label(worst)} to {scale.label(best)}, for and against."
        yield Finding(Flag.Kind.SPLIT, paper_id, None, reason, spread)
    for review_id, score in scores.items():
        others = [other for other_id, other in scores.items() if other_id != review_id]
        side = scale.side(score)
        if len(others) > 1 and all(scale.side(other) == -side for other in others):
            gap = min(abs(score - other) for other in others) / scale.span
            reason = (
                f"It alone of {len(scores)} reviews recommends {'acceptance' if side > 0 else 'rejection'}."
            )
            yield Finding(Flag.Kind.DISSENT, paper_id, review_id, reason, gap)
