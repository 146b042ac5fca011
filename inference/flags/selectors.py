"""The flags that a viewer may see."""

from collections import defaultdict
from collections.abc import Collection

from django.db.models import Q, QuerySet

from inference.flags.rank_checks import settled_for
from inference.flags.refreshing import READER, TEXTS, refresh_flags
from inference.models.attention import Flag
from venues.access import Viewer
from venues.models import Venue

Kind = Flag.Kind
# What area chairs see too.
SHARED = ~Q(kind=Kind.ESCALATE) & Q(chairs_only=False)


def visible_flags(viewer: Viewer) -> QuerySet[Flag]:
    return _permitted(viewer).filter(
        ~Q(kind=Kind.GREY_ZONE, paper_id__in=settled_for(viewer)),
        ~Q(kind__in=Flag.CONTEXT) | Q(paper__decision=""),
    )


def flags_of_kinds(viewer: Viewer, kinds: Collection[str]) -> QuerySet[Flag]:
    """Those of `visible_flags`. Without the kinds that are context, it need not load the ranking."""
    flags = visible_flags(viewer) if set(kinds) & set(Flag.CONTEXT) else _permitted(viewer)
    return flags.filter(kind__in=kinds)


def review_flags(viewer: Viewer) -> QuerySet[Flag]:
    """All that describe a review. Its writer's low confidence still does when the paper is decided."""
    return _permitted(viewer).exclude(review=None)


def _permitted(viewer: Viewer) -> QuerySet[Flag]:
    return Flag.objects.filter(
        viewer.paper_filter("paper_id"),
        ~Q(kind__in=Flag.JUDGEMENTS, review_id__in=viewer.hidden_grade_review_ids),
        Q() if viewer.is_chair else SHARED,
        venue=viewer.venue,
        active=True,
    )


def flags_by_review(viewer: Viewer) -> dict[int, list[str]]:
    """The kinds of flag that stand against each review. Dissent is no fault, so it is not among them."""
    refresh_flags(viewer.venue)
    standing = review_flags(viewer).exclude(state=Flag.State.DISMISSED).exclude(kind=Kind.DISSENT)
    kinds: dict[int, list[str]] = defaultdict(list)
    for review_id, kind in standing.order_by("priority", "kind").values_list("review_id", "kind"):
        if kind not in kinds[review_id]:
            kinds[review_id].append(kind)
    return dict(kinds)


def text_flagged_review_ids(venue: Venue) -> set[int]:
    refresh_flags(venue, checks=[TEXTS, READER])
    flags = Flag.objects.filter(venue=venue, active=True, kind__in=TEXTS.kinds + READER.kinds)
    flags = flags.exclude(kind__in=Flag.NO_FAULT)
    return set(flags.exclude(state=Flag.State.DISMISSED).values_list("review_id", flat=True))
