"""Sign-in links for reviewers without an address, which a chair passes on through the conference system."""

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.urls import reverse

from crowd.models.peers import LinkHolder
from desk.advice.remarks import WORDING
from desk.own_reviews.advice import is_shown
from inference.flags.revision_requests import visible_requests
from inference.flags.selectors import flags_of_kinds
from venues import audit
from venues.access import Viewer
from venues.models import Role
from venues.signin import INVITATION_LIFE, guest_account_for, make_link
from venues.tables import Table

LINK_LIFE = 4 * INVITATION_LIFE


@transaction.atomic
def guest_links(viewer: Viewer) -> Table:
    """For those whose page has feedback, thanks, a request or advice."""
    venue = viewer.venue
    has_news = (
        Q(pooled_feedback__isnull=False)
        | Q(thanks__sent_at__isnull=False)
        | Q(pk__in=visible_requests(viewer).filter(closed_at=None).order_by().values("review__reviewer"))
    )
    if is_shown(venue):
        has_news |= Q(pk__in=flags_of_kinds(viewer, WORDING).values("review__reviewer"))
    has_reviewed = Exists(viewer.reviews().filter(reviewer=OuterRef("pk")))
    members = venue.members.filter(has_news, has_reviewed, email="").exclude(role=Role.NONE)
    page = reverse("own_reviews:page", args=[venue.slug])
    rows = [
        (member.external_id, member.name, make_link(guest_account_for(member), page, LINK_LIFE))
        for member in members.order_by("external_id")
    ]
    if rows and viewer.member:
        LinkHolder.objects.get_or_create(member=viewer.member)
    audit.record(viewer, audit.Action.EXPORTED, "Names and sign-in links of reviewers without an address")
    return Table(("reviewer_id", "name", "link"), rows)
