"""Flags that rest on the latest ranking.

Ranks close over a viewer's conflicts, so each viewer has a grey zone of their own. A flag is stored for every
paper that may be in someone's, and `settled_for` hides those that are not in this viewer's.
"""

from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache

import numpy as np
from django.db.models import Count, Max

from inference.bopa.standings import GREY_ZONE
from inference.flags.findings import Finding
from inference.models.attention import Flag
from inference.ranking.selectors import Ranking, ranking_for
from venues.access import Viewer
from venues.models import Part, Relation, Venue

# A chance that is worked out again from stored quantiles can differ from the sampled one by this much.
SAMPLING_MARGIN = 0.005


def check_ranking(venue: Venue) -> Iterator[Finding]:
    ranking = ranking_for(Viewer.operator(venue))
    if ranking is None:
        return
    # No figures: a reader's ranks close over their conflicts, and a difference would show where those stand.
    reason = f"The scores do not settle whether it is among the best {ranking.slots:,}."
    for row in ranking.rows(np.flatnonzero(_grey_for_someone(ranking) & ranking.under_review)):
        yield Finding(Flag.Kind.GREY_ZONE, row.paper, None, reason, 1 - 2 * abs(row.p_accept - 0.5))


def settled_for(viewer: Viewer) -> list[int]:
    """The papers that have a grey-zone flag, although they are outside this viewer's grey zone."""
    ranking = ranking_for(viewer)
    if ranking is None:
        return []
    whole = Ranking.of(Viewer.operator(viewer.venue), ranking.run)
    grey = ranking.standings.paper[ranking.standings.in_grey_zone()]
    return np.setdiff1d(whole.standings.paper[_grey_for_someone(whole)], grey).tolist()


def _grey_for_someone(ranking: Ranking) -> np.ndarray:
    """Leaving k papers out raises a chance by no more than k further slots would."""
    standings, venue = ranking.standings, ranking.viewer.venue
    conflicts = _most_conflicts(venue.pk, venue.last_change(Part.PEOPLE, Part.SCORES))
    if not conflicts:
        return standings.in_grey_zone()
    at_best = standings.with_slots(ranking.slots + conflicts).p_accept
    low, high = GREY_ZONE
    return (standings.p_accept <= high + SAMPLING_MARGIN) & (at_best >= low - SAMPLING_MARGIN)


@lru_cache(maxsize=16)
def _most_conflicts(venue_id: int, changed_at: datetime) -> int:
    conflicts = Relation.objects.filter(member__venue_id=venue_id, kind__in=Relation.CONFLICTING)
    return conflicts.values("member").annotate(n=Count("pk")).aggregate(most=Max("n"))["most"] or 0
