"""What the meeting's lists all show."""

from typing import Any

from django.http import HttpRequest

from desk.attention.jobs import bring_flags_up_to_date
from desk.meeting.entries import Entries
from desk.meeting.overview import Overview
from desk.meeting.places import places_for
from venues.paging import page_of


def list_context(overview: Overview) -> dict[str, Any]:
    """Call it before reading the overview's flags."""
    viewer, ranking = overview.viewer, overview.ranking
    return {
        "checking": bring_flags_up_to_date(viewer.venue) is not None,
        "ranking": ranking,
        "stale": ranking and ranking.stale(),
        "places": places_for(viewer) if viewer.is_chair else None,
    }


def page_context(request: HttpRequest, entries: Entries, size: int = 25) -> dict[str, Any]:
    ranking = entries.overview.ranking
    has_history = ranking is not None and ranking.p_decision is not None
    return {"page": page_of(request, entries, size), "shows_acceptance": has_history}
