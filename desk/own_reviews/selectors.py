"""What a reviewer may see of their own work."""

from django.db.models import QuerySet

from crowd.peers import rules
from venues.access import Viewer
from venues.models import Review


def own_reviews(viewer: Viewer) -> QuerySet[Review]:
    """A guest may be the chair who held the link, so they miss whatever that chair may not see."""
    written = Review.objects.filter(venue=viewer.venue, reviewer__isnull=False, reviewer=viewer.member)
    return (
        written.filter(removed=False)
        .exclude(paper_id__in=viewer.conflicted_paper_ids)
        .exclude(pk__in=rules.reviews_hidden_from(rules.link_holders(viewer)))
        .select_related("paper", "text")
        .order_by("pk")
    )
