"""Searching the flags and the reviews that a viewer may see."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

import numpy as np
from django.db.models import Count, Exists, OuterRef, Prefetch, Q, QuerySet

from inference.assessment.concerns import until_graded, with_concern
from inference.assessment.figures import with_quality
from inference.flags.selectors import review_flags, visible_flags
from inference.models.attention import Flag
from inference.models.runs import Run
from inference.runs import latest_run
from inference.staleness import latest_stale_reason
from jobs.errors import UserError
from venues import audit
from venues.access import Viewer
from venues.models import Review
from venues.people import search_members
from venues.search import paper_matches
from venues.word_index import text_has_phrase

ORDERS = {
    "concern": ("Most likely poor first", "-concern"),
    "quality": ("Lowest quality first", "assessment__quality"),
    "entropy": ("Model least sure first", "-assessment__entropy"),
    "length": ("Shortest first", "text__words"),
}


def search_flags(
    viewer: Viewer, *, state: str = Flag.State.OPEN, words: str = "", track: str = "", criterion: str = ""
) -> QuerySet[Flag]:
    flags = visible_flags(viewer).filter(state=state)
    if words:
        papers = viewer.papers().filter(paper_matches(words))
        flags = flags.filter(Q(paper__in=papers) | Q(review__in=viewer.reviews().filter(external_id=words)))
    if track:
        flags = flags.filter(paper__track=track)
    return flags.filter(criteria__contains=criterion) if criterion else flags


def count_kinds(flags: QuerySet[Flag]) -> dict[str, int]:
    return dict(flags.order_by("kind").values_list("kind").annotate(Count("pk")))


def of_kind(flags: QuerySet[Flag], kind: str) -> QuerySet[Flag]:
    """With no kind: all but dissent, which is a list of its own."""
    chosen = flags.filter(kind=kind) if kind else flags.exclude(kind=Flag.Kind.DISSENT)
    return chosen.order_by("priority", "pk")


def search_reviews(
    viewer: Viewer,
    words: str = "",
    track: str = "",
    *,
    in_text: bool = False,
    inside_words: bool = True,
    reviewer: str = "",
) -> QuerySet[Review]:
    """With `inside_words`, "novel" also finds "unnovel", which no index helps with."""
    reviews = viewer.reviews()
    if reviewer:
        if not viewer.is_chair:
            raise UserError("Only chairs can search by reviewer.")
        audit.record_identities_seen(viewer, "Searched the reviews by reviewer")
        reviews = reviews.filter(reviewer__in=search_members(viewer, reviewer).order_by())
    if words:
        found = Q(paper__in=viewer.papers().filter(paper_matches(words))) | Q(external_id=words)
        if in_text:
            found |= Q(text__body__icontains=words) if inside_words else text_has_phrase(words)
        reviews = reviews.filter(found)
    return reviews.filter(paper__track=track) if track else reviews


def in_order(viewer: Viewer, reviews: QuerySet[Review], order: str) -> QuerySet[Review]:
    if order not in ORDERS:
        return reviews.order_by("pk")
    _, field = ORDERS[order]
    if order == "quality":
        reviews = reviews.filter(Exists(with_quality(viewer).filter(pk=OuterRef("pk"))))
    if order == "concern":
        reviews = with_concern(viewer, reviews)
    if field.lstrip("-").startswith("assessment"):
        # Only the latest run's figures are kept. Naming it lets the database use their index.
        reviews = reviews.filter(assessment__run=latest_run(viewer.venue, Run.Kind.ASSESSMENT))
    return reviews.filter(**{f"{field.lstrip('-')}__isnull": False}).order_by(field, "pk")


def ids_in_order(viewer: Viewer, reviews: QuerySet[Review], order: str) -> Sequence[int] | QuerySet[Any, int]:
    """`in_order` to page through. The orders that no index gives are worked out once and kept."""
    if order not in _KEPT_ORDERS:
        return in_order(viewer, reviews, order).values_list("pk", flat=True)
    ids = until_graded(_KEPT_ORDERS[order], viewer)
    return ids[np.isin(ids, np.fromiter(reviews.values_list("pk", flat=True), int))].tolist()


def _all_in_order(order: str, viewer: Viewer) -> np.ndarray:
    return np.fromiter(in_order(viewer, viewer.reviews(), order).values_list("pk", flat=True), int)


# Made once, because `until_graded` knows a figure by the identity of its function.
_KEPT_ORDERS = {order: partial(_all_in_order, order) for order in ("concern", "quality", "length")}


def with_flags(viewer: Viewer, reviews: QuerySet[Review]) -> QuerySet[Review]:
    """For a list of reviews: `review.flags.all()` are then the viewer's that nobody has dismissed."""
    flags = review_flags(viewer).exclude(state=Flag.State.DISMISSED).order_by("priority")
    return reviews.prefetch_related("paper", "text", Prefetch("flags", flags))


def stale_notices(viewer: Viewer, kinds: Collection[str]) -> list[str]:
    """For those of these kinds of flag that come from a run which is out of date."""
    runs = {Flag.Kind.WEAK: Run.Kind.ASSESSMENT, Flag.Kind.GREY_ZONE: Run.Kind.RANKING}
    return [
        f"“{kind.label}” comes from the latest {run}. {reason}"
        for kind, run in runs.items()
        if kind in kinds and (reason := latest_stale_reason(viewer.venue, run))
    ]
