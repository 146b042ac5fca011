from typing import Any

from django import template

from crowd.peers.queue import revision_requests
from grading.rubric import criterion_name
from venues.access import Viewer, memberships
from venues.models import Account

register = template.Library()
register.filter(criterion_name)


@register.simple_tag
def requests_to_revise(viewer: Viewer) -> list[Any]:
    """Those that wait for the viewer, who is told of them on every page."""
    return list(revision_requests(viewer))


@register.simple_tag
def venues_asking(account: Account) -> list[int]:
    """The ids of the venues at which a request waits for this account."""
    viewers = (Viewer(member.venue, member.role, member, account) for member in memberships(account))
    return [viewer.venue.pk for viewer in viewers if revision_requests(viewer).exists()]
