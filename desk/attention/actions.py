"""What a chair can do about a flag. Nothing here sanctions anyone."""

from collections import Counter
from collections.abc import Collection

from django.db import transaction
from django.utils import timezone

from desk.attention.typed import typed_text
from inference.flags.raised import store_raised_flag
from inference.models.attention import Flag
from jobs.errors import UserError
from venues import audit
from venues.access import Viewer
from venues.bulk import chunks
from venues.models import Member, Paper, Review
from venues.services import lock_venue

LONGEST_REASON = 1000
VERBS = {Flag.State.CONFIRMED: "Confirmed", Flag.State.DISMISSED: "Dismissed", Flag.State.OPEN: "Reopened"}


def confirm(viewer: Viewer, flag: Flag) -> None:
    set_state(viewer, [flag], Flag.State.CONFIRMED)


def dismiss(viewer: Viewer, flag: Flag) -> None:
    set_state(viewer, [flag], Flag.State.DISMISSED)


def reopen(viewer: Viewer, flag: Flag) -> None:
    set_state(viewer, [flag], Flag.State.OPEN)


@transaction.atomic
def set_state(viewer: Viewer, flags: Collection[Flag], state: Flag.State) -> None:
    """For any number of the viewer's flags, best fetched with their papers."""
    changed = [flag for flag in flags if flag.state != state]
    confirmed_at = timezone.now() if state == Flag.State.CONFIRMED else None
    for some in chunks(flag.pk for flag in changed):
        Flag.objects.filter(pk__in=some).update(state=state, confirmed_at=confirmed_at)
    for flag in changed:
        flag.state, flag.confirmed_at = state, confirmed_at
    details = {
        paper.pk: f"{VERBS[state]} {count} flag{'s' * (count > 1)} on paper {paper.external_id}"
        for paper, count in Counter(flag.paper for flag in changed).items()
    }
    audit.record_for_papers(viewer, audit.Action.CHANGED_DATA, details)


@transaction.atomic
def raise_flag(viewer: Viewer, review: Review, reason: str) -> Flag:
    """Put a review on the work list of the chairs and of its paper's area chairs."""
    reason = typed_text(reason, "a reason", LONGEST_REASON)
    require_under_review(review.paper)
    lock_venue(viewer.venue)
    flag = store_raised_flag(review, reason, str(viewer.member or viewer.name)[:255])
    audit.record(viewer, audit.Action.CHANGED_DATA, f"Flagged review {review.external_id}", review.paper)
    return flag


def require_under_review(paper: Paper) -> None:
    if paper.status != Paper.Status.ACTIVE:
        raise UserError(f"Paper {paper.external_id} is no longer under review.")


def reveal_writer(viewer: Viewer, review: Review) -> Member | None:
    detail = f"Saw who wrote review {review.external_id}"
    audit.record(viewer, audit.Action.SAW_IDENTITIES, detail, review.paper)
    return review.reviewer
