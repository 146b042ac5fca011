"""Asking a reviewer to revise, reminding them, and closing the request."""

from datetime import date, timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from desk.attention.actions import require_under_review
from desk.attention.typed import typed_text
from inference.flags.revision_requests import UNANSWERED, RequestState, with_state
from inference.models.attention import Flag, RevisionRequest
from jobs.errors import UserError
from venues import audit
from venues.access import Viewer
from venues.mail import absolute_url
from venues.models import Mail, Review, Role
from venues.outbox import queue_mail, withdraw
from venues.services import lock_venue

MAX_MESSAGE = 5000
USUAL_TIME = timedelta(days=3)
Ending = RevisionRequest.Ending


def usual_due_date() -> date:
    return timezone.localdate() + USUAL_TIME


def can_be_reached(review: Review) -> bool:
    return review.reviewer is not None and review.reviewer.role != Role.NONE


@transaction.atomic
def request_revision(
    viewer: Viewer, review: Review, message: str, due: date | None = None
) -> RevisionRequest:
    """Send the reviewer these words and nothing else: grades or quotations would give graders away.

    The words of a request that is still unanswered go again as a reminder. Other words replace it.
    """
    message = typed_text(message, "a message", MAX_MESSAGE)
    _require_askable(review, due)
    lock_venue(viewer.venue)
    standing = _standing(review).last()
    if standing and standing.state in UNANSWERED and standing.message == message:
        request = remind(viewer, review, due)
    else:
        _close(review, Ending.REPLACED)
        request = RevisionRequest.objects.create(
            review=review,
            text_id=review.text_id,
            score_label="" if review.score is None else viewer.venue.scale.label(review.score),
            message=message,
            asked_by=viewer.member,
            due=due or usual_due_date(),
        )
        mail_request(request)
        detail = f"Asked for a revision of review {review.external_id}"
        audit.record(viewer, audit.Action.CHANGED_DATA, detail, review.paper)
    faults = review.flags.filter(state__in=[Flag.State.OPEN, Flag.State.CONFIRMED], active=True)
    faults.exclude(kind__in=Flag.NO_FAULT).update(state=Flag.State.REQUESTED)
    return request


@transaction.atomic
def remind(viewer: Viewer, review: Review, due: date | None = None) -> RevisionRequest:
    """Mail the request again. One that is overdue gets a new due date, even if none is given."""
    _require_askable(review, due)
    lock_venue(viewer.venue)
    request = _standing(review).last()
    if request is None or request.state not in UNANSWERED:
        raise UserError(f"No request is waiting for the writer of review {review.external_id}.")
    if due or request.state == RequestState.OVERDUE:
        request.due = due or usual_due_date()
    request.reminded_at = timezone.now()
    request.save(update_fields=["due", "reminded_at"])
    mail_request(request)
    detail = f"Sent a reminder about review {review.external_id}"
    audit.record(viewer, audit.Action.CHANGED_DATA, detail, review.paper)
    return request


@transaction.atomic
def close_request(viewer: Viewer, review: Review, ending: str) -> RevisionRequest:
    """Accept the revision, or withdraw the request. Findings that still stand are left to be judged."""
    lock_venue(viewer.venue)
    request = _standing(review).last()
    if request is None:
        raise UserError(f"Review {review.external_id} has no open request.")
    if ending == Ending.ACCEPTED and request.state != RequestState.REVISED:
        raise UserError(f"Review {review.external_id} has not changed yet. You can withdraw the request.")
    _close(review, ending)
    asked_about = review.flags.filter(state=Flag.State.REQUESTED)
    asked_about.exclude(confirmed_at=None).update(state=Flag.State.CONFIRMED)
    asked_about.update(state=Flag.State.OPEN)
    detail = f"{Ending(ending).label}: review {review.external_id}"
    audit.record(viewer, audit.Action.CHANGED_DATA, detail, review.paper)
    request.refresh_from_db()
    return request


def mail_request(request: RevisionRequest) -> None:
    review = request.review
    if not (review.reviewer and review.reviewer.email):
        return
    # No sign-in link: a reply would quote it to the chair.
    home = absolute_url(reverse("desk:home", args=[review.venue.slug]))
    lead = "a reminder" if request.reminded_at else "a request"
    queue_mail(
        review.reviewer,
        f"{review.venue.name}: {lead} about your review of paper {review.paper.external_id}",
        "attention/revision_mail.txt",
        {"review": review, "asked": request, "home": home},
        purpose="Reminder to revise a review" if request.reminded_at else "Request to revise a review",
        topic=_topic(review),
        paper=review.paper,
        reply_to=request.asked_by.email if request.asked_by else "",
    )
    request.mailed_at = request.mailed_at or timezone.now()
    request.save(update_fields=["mailed_at"])


def _require_askable(review: Review, due: date | None) -> None:
    require_under_review(review.paper)
    if not can_be_reached(review):
        raise UserError("Peerlens cannot reach this review's writer. Ask through your conference system.")
    if due and due < timezone.localdate():
        raise UserError("The due date has passed already. Choose today or a later day.")


def _standing(review: Review) -> QuerySet[Any]:
    """Release 1.0.0 could leave several, of which the last counts."""
    return with_state(review.revision_requests.filter(closed_at=None), review.venue).order_by("pk")


def _close(review: Review, ending: str) -> None:
    if review.revision_requests.filter(closed_at=None).update(closed_at=timezone.now(), ending=ending):
        withdraw(Mail.objects.filter(member=review.reviewer, topic=_topic(review)))


def _topic(review: Review) -> str:
    return f"revise {review.pk}"
