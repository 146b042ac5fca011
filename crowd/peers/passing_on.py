"""Reviews that their co-reviewers leave without a grader, and passing them to the wider committee."""

from enum import StrEnum

from django.db import transaction
from django.db.models import F, Q, QuerySet

from crowd import ledger
from crowd.models import Batch, Item
from crowd.models.peers import SyncState
from crowd.peers import rules
from crowd.peers.allocation import allocate_tasks
from jobs.errors import UserError
from venues import audit
from venues.access import Viewer

MOST_A_PERSON = 1000


class When(StrEnum):
    ONCE = "once"
    ALWAYS = "always"  # now, and whenever a review loses a grader
    NEVER = "never"  # ends ALWAYS


def short_of_graders(viewer: Viewer, batch: Batch) -> QuerySet[Item]:
    """The items that have no grader, and then those that have lost one whom nobody replaced."""
    items = batch.items.filter(Q(taken=0) | Q(taken__lt=F("wanted")), rules.is_gradable("review"))
    return items.exclude(review__in=rules.hidden_reviews(viewer)).order_by("taken", "position")


@transaction.atomic
def pass_on(viewer: Viewer, batch: Batch, when: str = When.ONCE, most_a_person: int | None = None) -> None:
    """Have the next sync offer the free places to the whole committee, perhaps under a higher cap."""
    held = ledger.lock_batch(batch)
    if held.channel != rules.CHANNEL:
        raise UserError(f"{batch.name} is not a committee's batch.")
    if held.is_over:
        raise UserError(f"{batch.name} is closed, so nothing in it can be passed on.")
    if when not in list(When):
        raise UserError(f"Pass reviews on {', '.join(When)}.")
    if when != When.NEVER:
        rules.require_graders(batch.venue, rules.Spread.COMMITTEE)
    cap = held.reviews_per_person if most_a_person is None else most_a_person
    if cap != held.reviews_per_person and not held.reviews_per_person < cap <= MOST_A_PERSON:
        raise UserError(f"The cap can be raised from {held.reviews_per_person} up to {MOST_A_PERSON:,}.")
    standing = {} if when == When.ONCE else {"pass_on": when == When.ALWAYS}
    batch.options, batch.reviews_per_person = held.options | standing, cap
    batch.save(update_fields=["options", "reviews_per_person"])
    SyncState.objects.update_or_create(
        batch=batch, defaults={"settled_for": "", "pass_on_once": when == When.ONCE}
    )
    detail = f"{batch.name}: pass free places to the wider committee {when}, at most {cap} reviews a person"
    audit.record(viewer, audit.Action.LAUNCHED, detail)
    if held.state == Batch.State.DRAFT:  # it is never synced
        allocate_tasks(batch)
