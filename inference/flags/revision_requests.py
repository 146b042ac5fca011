from django.db.models import F, QuerySet

from inference.models.attention import RevisionRequest
from venues.access import Viewer
from venues.models import Member


def open_requests_for(member: Member) -> QuerySet[RevisionRequest]:
    standing = RevisionRequest.objects.filter(
        review__reviewer=member, review__removed=False, text=F("review__text")
    )
    conflicts = Viewer(member.venue, member.role, member).conflicted_paper_ids
    return standing.exclude(review__paper_id__in=conflicts).select_related("review__paper").order_by("-pk")
