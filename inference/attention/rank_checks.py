"""Flags that rest on the latest ranking."""

from collections.abc import Iterator

from inference.attention.findings import Finding
from inference.models.attention import Flag
from inference.ranking.shown import ranking_for
from venues.access import Viewer
from venues.models import Paper, Venue


def check_ranking(venue: Venue) -> Iterator[Finding]:
    ranking = ranking_for(Viewer.operator(venue))
    if ranking is None:
        return
    active = set(venue.papers.filter(status=Paper.Status.ACTIVE).values_list("pk", flat=True))
    # No figures: a reader's ranks close over their conflicts, and a difference would show where those stand.
    reason = f"The scores do not settle whether it is among the best {ranking.slots:,}. It needs discussion."
    for row in ranking.rows():
        if row.grey and row.paper in active:
            yield Finding(Flag.Kind.GREY_ZONE, row.paper, None, reason, 1 - 2 * abs(row.p_accept - 0.5))
