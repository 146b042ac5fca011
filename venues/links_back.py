"""Links to a paper's and a review's own page in the conference system. Empty where that is not known."""

from urllib.parse import quote, urlencode

from venues.models import Paper, Review, Venue

NAMES = {"hotcrp": "HotCRP", "openreview": "OpenReview"}
# A file does not name its site, but only OpenReview's give papers a `source_id`, and it has one site.
OPENREVIEW = "https://openreview.net"


def system_name(venue: Venue) -> str:
    return NAMES.get(venue.source_system, NAMES["openreview"])


def paper_link(venue: Venue, paper: Paper) -> str:
    if venue.source_system == "hotcrp":
        return f"{venue.source_url}/paper/{paper.external_id}" if paper.external_id.isdecimal() else ""
    if paper.source_id:
        return f"{venue.source_url or OPENREVIEW}/forum?{urlencode({'id': paper.source_id})}"
    return ""


def review_link(venue: Venue, review: Review, paper: Paper | None = None) -> str:
    """Giving its paper spares a query."""
    if not (page := paper_link(venue, paper or review.paper)):
        return ""
    if venue.source_system == "hotcrp":
        return f"{page}#r{quote(review.external_id, safe='')}"
    return f"{page}&{urlencode({'noteId': review.external_id})}"
