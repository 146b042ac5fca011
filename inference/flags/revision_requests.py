"""Where each request to revise stands, and who may see it."""

from typing import Any

from django.db.models import Case, F, Q, QuerySet, TextChoices, Value, When
from django.utils import timezone

from inference.models.attention import RevisionRequest
from venues.access import Viewer
from venues.models import Member, Paper, Venue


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
    requests = _under_review().filter(viewer.paper_filter("review__paper_id"), review__venue=viewer.venue)
    return with_state(requests, viewer.venue).order_by("pk")


def open_requests_for(member: Member) -> QuerySet[RevisionRequest]:
    """Those that wait for this reviewer."""
    theirs = _under_review().filter(review__reviewer=member, closed_at=None)
    if not theirs.exists():  # every page asks, and few people have any
        return theirs.none().order_by("-pk")
    conflicts = Viewer(member.venue, member.role, member).conflicted_paper_ids
    waiting = with_state(theirs, member.venue).filter(state__in=UNANSWERED)
    return waiting.exclude(review__paper_id__in=conflicts).select_related("review__paper").order_by("-pk")


def _under_review() -> QuerySet[RevisionRequest]:
    # The subquery excludes nothing. Without it, SQLite starts from all the venue's reviews.
    requests = RevisionRequest.objects.filter(pk__in=RevisionRequest.objects.values("pk"))
    return requests.filter(review__removed=False, review__paper__status=Paper.Status.ACTIVE)
