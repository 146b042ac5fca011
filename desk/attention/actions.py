"""What a chair can do about a flag or a grade. Nothing here sanctions anyone."""

from django.db import transaction
from django.utils import timezone

from inference.models.attention import Flag, RevisionRequest
from jobs.errors import UserError
from jobs.runner import start_job
from venues import audit
from venues.access import Viewer
from venues.models import Member, Review, Role

MAX_MESSAGE = 5000


def confirm(viewer: Viewer, flag: Flag) -> None:
    _set_state(viewer, flag, Flag.State.CONFIRMED, "Confirmed")


def dismiss(viewer: Viewer, flag: Flag) -> None:
    _set_state(viewer, flag, Flag.State.DISMISSED, "Dismissed")


def reopen(viewer: Viewer, flag: Flag) -> None:
    _set_state(viewer, flag, Flag.State.OPEN, "Reopened")


@transaction.atomic
def request_revision(viewer: Viewer, review: Review, message: str) -> RevisionRequest:
    """Send the reviewer these words and nothing else: grades or quotations would give graders away."""
    message = message.replace("\r\n", "\n").replace("\0", "").strip()
    if not 0 < len(message) <= MAX_MESSAGE:
        raise UserError(f"Write a message of up to {MAX_MESSAGE:,} characters.")
    if review.reviewer is None or review.reviewer.role == Role.NONE:
        raise UserError("Peerlens cannot reach this review's writer. Ask through your conference system.")
    request, created = RevisionRequest.objects.get_or_create(
        review=review, text_id=review.text_id, message=message
    )
    open_flags = review.flags.filter(state__in=[Flag.State.OPEN, Flag.State.CONFIRMED], active=True)
    open_flags.exclude(kind__in=Flag.NO_FAULT).update(state=Flag.State.REQUESTED)
    if created:
        detail = f"Asked for a revision of review {review.external_id}"
        audit.record(viewer, audit.Action.CHANGED_DATA, detail, review.paper)
    if review.reviewer.email and not request.mailed_at:
        start_job(
            "revision-mail",
            "Mail a request to revise",
            {"request": request.pk},
            venue_id=review.venue_id,
            account_id=viewer.account_id,
        )
    return request


def reveal_writer(viewer: Viewer, review: Review) -> Member | None:
    detail = f"Saw who wrote review {review.external_id}"
    audit.record(viewer, audit.Action.SAW_IDENTITIES, detail, review.paper)
    return review.reviewer


def _set_state(viewer: Viewer, flag: Flag, state: Flag.State, verb: str) -> None:
    flag.state = state
    flag.confirmed_at = timezone.now() if state == Flag.State.CONFIRMED else None
    flag.save(update_fields=["state", "confirmed_at"])
    audit.record(
        viewer, audit.Action.CHANGED_DATA, f"{verb} a flag on paper {flag.paper.external_id}", flag.paper
    )
