"""Setting a review's score aside. It stays stored and shown, but nothing counts it until it is restored."""

from django.db import transaction
from django.utils import timezone

from jobs.errors import UserError
from venues import audit
from venues.access import Viewer
from venues.models import Part, Review
from venues.services import mark_changed

MAX_REASON = 1000
FIELDS = ["set_aside_at", "set_aside_by", "set_aside_reason"]


@transaction.atomic
def set_score_aside(viewer: Viewer, review_id: int, reason: str) -> Review:
    """For a chair, or an area chair of the paper. On a score that is aside already, it changes the reason."""
    review, reason = _locked(viewer, review_id), reason.strip()
    if review.score is None:
        raise UserError(f"Review {review.external_id} has no score to set aside.")
    if not 0 < len(reason) <= MAX_REASON:
        raise UserError(f"Say why the score should not count, in up to {MAX_REASON:,} characters.")
    if reason == review.set_aside_reason:
        return review
    if review.set_aside_at is None:
        mark_changed(viewer.venue, Part.SCORES)
    review.set_aside_at, review.set_aside_by, review.set_aside_reason = timezone.now(), viewer.name, reason
    review.save(update_fields=FIELDS)
    detail = f"Set aside the score of review {review.external_id}: {reason}"
    audit.record(viewer, audit.Action.CHANGED_DATA, detail, review.paper)
    return review


@transaction.atomic
def restore_score(viewer: Viewer, review_id: int) -> Review:
    """Count the score again. Nothing happens if it counts already."""
    review = _locked(viewer, review_id)
    if review.set_aside_at:
        review.set_aside_at, review.set_aside_by, review.set_aside_reason = None, "", ""
        review.save(update_fields=FIELDS)
        mark_changed(viewer.venue, Part.SCORES)
        detail = f"Counted the score of review {review.external_id} again"
        audit.record(viewer, audit.Action.CHANGED_DATA, detail, review.paper)
    return review


def _locked(viewer: Viewer, review_id: int) -> Review:
    review = viewer.reviews().select_for_update().filter(pk=review_id).first()
    if review is None:
        raise UserError("There is no such review among your papers.")
    return review
