"""Where each request to revise stands, and who may see it."""

from typing import Any

from django.db.models import Case, F, Q, QuerySet, TextChoices, Value, When
from django.utils import timezone

from inference.models.attention import RevisionRequest
from venues.access import Viewer
from venues.models import Member, Paper, Venue

UNDER_REVIEW = Q(review__removed=False, review__paper__status=Paper.Status.ACTIVE)


class RequestState(TextChoices):
    REQUESTED = "requested", "Waiting for the reviewer"
    OVERDUE = "overdue", "Overdue"
    REVISED = "revised", "Revised, please check"
    CLOSED = "closed", "Closed"


UNANSWERED = (RequestState.REQUESTED, RequestState.OVERDUE)


def with_state(requests: QuerySet[RevisionRequest], venue: Venue) -> QuerySet[Any]:
    """Adds `state`. A new score answers a request as a new text does: it may be just what was asked for."""
    answered = ~Q(text=F("review__text"))
    for value, label in venue.levels:
        answered |= Q(review__score=value) & ~Q(score_label__in=["", label])
    return requests.annotate(
        state=Case(
            When(closed_at__isnull=False, then=Value(RequestState.CLOSED.value)),
            When(answered, then=Value(RequestState.REVISED.value)),
            When(due__lt=timezone.localdate(), then=Value(RequestState.OVERDUE.value)),
            default=Value(RequestState.REQUESTED.value),
        )
    )


def visible_requests(viewer: Viewer) -> QuerySet[Any]:
    """With their states, oldest first."""
    requests = RevisionRequest.objects.filter(
        viewer.paper_filter("review__paper_id"), UNDER_REVIEW, review__venue=viewer.venue
    )
    return with_state(requests, viewer.venue).order_by("pk")


def open_requests_for(member: Member) -> QuerySet[RevisionRequest]:
    """Those that wait for this reviewer."""
    conflicts = Viewer(member.venue, member.role, member).conflicted_paper_ids
    theirs = RevisionRequest.objects.filter(UNDER_REVIEW, review__reviewer=member)
    waiting = with_state(theirs, member.venue).filter(state__in=UNANSWERED)
    return waiting.exclude(review__paper_id__in=conflicts).select_related("review__paper").order_by("-pk")
