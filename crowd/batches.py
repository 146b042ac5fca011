"""A batch's life: draft, cost, publish, pause, resume, extend, stop. These record what should be;
`crowd.syncing.sync` then makes it so on the channel."""

import math
import re
import sys
from collections.abc import Mapping, Sequence
from datetime import timedelta
from decimal import Decimal
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from crowd import adaptive, ledger, overlaps, results, wording
from crowd.channels import channel_class, channel_of
from crowd.channels.base import Quote
from crowd.models import Batch, Item
from grading.rubric import BEST, WORST
from inference.assessment.poor_share import record_random_sample
from inference.reading.selectors import current_readings
from inference.selection import OUT, RANDOM_SHARE, Selection, Strategy, select_reviews
from jobs.errors import UserError
from jobs.progress import Progress, silent
from venues import audit
from venues.access import Viewer
from venues.bulk import chunks
from venues.models import Review, Role, Venue

State = Batch.State

# A budget that is not given leaves this much room for replacements and bonuses.
HEADROOM = Decimal("1.25")


def read_first(venue: Venue, strategy: str | None, progress: Progress = silent) -> None:
    """`concern` starts from the reader's opinion. Reading takes long, so this is for jobs and commands."""
    if strategy == Strategy.CONCERN and not current_readings().filter(review__venue=venue).exists():
        from inference.reading.services import read_venue

        read_venue(venue, progress=progress)


def choose_reviews(
    viewer: Viewer,
    strategy: str | None = None,
    *,
    top: int | None = None,
    percent: float | None = None,
    enough: int = 3,
    picked: Sequence[str] = (),
    random_share: float | None = None,
    channel: str = "",
) -> Selection:
    """Reviews in the strategy's order, less those that have `enough` grades or are out for grading.

    If the `channel` is a machine, they are less only those that it has graded.
    """
    usual = Strategy.ALL if top is None and percent is None else Strategy.ENTROPY
    strategy, out = strategy or (Strategy.PICKED if picked else usual), reviews_out(viewer.venue)
    share = RANDOM_SHARE if random_share is None else random_share
    by_machine = bool(channel) and channel_class(channel).by_machine
    if by_machine:
        out, enough, share = channel_class(channel).reviews_done(viewer.venue), sys.maxsize, 0
    found = select_reviews(
        viewer,
        strategy,
        count=top,
        percent=percent,
        enough=enough,
        out=out,
        picked=picked,
        random_share=share,
    )
    if by_machine and OUT in found.skipped:
        found.skipped["graded by this model"] = found.skipped.pop(OUT)
    if not found.review_ids:
        raise UserError(f"No review is left to grade. {passed_over(found)}".strip())
    return found


def terms_from(selection: Selection, strategy: str | None, fixed_graders: bool = False) -> dict[str, Any]:
    """The terms of `create_batch` that follow from how its reviews were chosen."""
    ids: dict[int, str] = {}
    for some in chunks(selection.sample):
        ids.update(Review.objects.filter(pk__in=some).values_list("pk", "external_id"))
    return {
        "adaptive": strategy == Strategy.CONCERN and not fixed_graders,
        "sample": [ids[pk] for pk in selection.sample],
    }


def passed_over(selection: Selection) -> str:
    skipped = ", ".join(f"{count} {why}" for why, count in selection.skipped.items())
    return f"Passed over: {skipped}." if skipped else ""


def reviews_out(venue: Venue) -> set[int]:
    return set(overlaps.items_out(venue).values_list("review", flat=True))


def create_batch(
    viewer: Viewer,
    channel: str,
    review_ids: Sequence[int],
    *,
    practice: bool = True,
    gold: Mapping[str, float] | None = None,
    **terms: Any,
) -> Batch:
    """Save a draft. `terms` are fields of Batch, and `gold` gives known grades by reviews' own ids."""
    kind, venue = channel_class(channel), viewer.venue
    given = {name: value for name, value in terms.items() if value is not None}
    batch = Batch(venue=venue, channel=channel, **(kind.defaults | given))
    batch.name = batch.name or f"Batch {venue.batches.count() + 1}"
    if kind.outside:
        batch.contact = batch.contact or _contact(viewer)
        batch.consent_text = batch.consent_text or wording.CONSENT
    _validate(batch)
    known = _gold_reviews(viewer, batch, gold or {})
    batch.has_gold = bool(known)
    chosen = [pk for pk in dict.fromkeys(review_ids) if pk not in known]
    if not chosen:
        raise UserError("There are no reviews to grade.")
    if kind.pays_whole_places:
        batch.reviews_per_person = min(batch.reviews_per_person, len(chosen) + batch.has_gold)
    kind(batch).prepare(practice)
    most = batch.graders_per_review if batch.adaptive else 0
    batch.grade_limit = most * len(chosen)
    one_at_first = set(chosen) - adaptive.fixed_reviews(venue) if batch.adaptive else set()
    with transaction.atomic():
        batch.save()
        Item.objects.bulk_create(
            (
                Item(
                    batch=batch,
                    review_id=pk,
                    position=position,
                    wanted=0 if pk in known else 1 if pk in one_at_first else batch.graders_per_review,
                    most=0 if pk in known else most,
                    gold=known.get(pk),
                )
                for position, pk in enumerate([*known, *chosen])
            ),
            batch_size=2000,
        )
    return batch


@transaction.atomic
def revise_draft(viewer: Viewer, draft: Batch, review_ids: Sequence[int], **terms: Any) -> Batch:
    """Give a draft other reviews and terms, which are those of `create_batch`. It keeps its number."""
    _require(ledger.lock_batch(draft), "edited", State.DRAFT)
    Batch.objects.filter(pk=draft.pk).delete()
    terms["name"] = terms.get("name") or draft.name
    return create_batch(viewer, draft.channel, review_ids, id=draft.pk, **terms)


def _contact(viewer: Viewer) -> str:
    chair = (
        viewer.member or viewer.venue.members.filter(role=Role.CHAIR).exclude(email="").order_by("pk").first()
    )
    return chair.email if chair else ""


def _validate(batch: Batch) -> None:
    try:
        batch.clean_fields()
    except ValidationError as error:
        problems = (
            f"{name.replace('_', ' ')}: {' '.join(texts)}" for name, texts in error.message_dict.items()
        )
        raise UserError("; ".join(problems)) from None
    if not re.fullmatch("[A-Z]{3}", batch.currency):
        raise UserError(f"{batch.currency!r} is not a currency's code, such as USD.")
    if batch.stop_at_sd is not None and math.isnan(batch.stop_at_sd):
        raise UserError("The uncertainty at which to stop must be a number.")


def _gold_reviews(viewer: Viewer, batch: Batch, gold: Mapping[str, float]) -> dict[int, float]:
    found = dict(viewer.reviews().filter(external_id__in=gold).values_list("external_id", "pk"))
    for review_id, grade in gold.items():
        if review_id not in found:
            raise UserError(f"The gold review {review_id!r} is not among this venue's reviews.")
        if not WORST <= grade <= BEST:
            raise UserError(f"The gold grade of {review_id!r} must be from {WORST} to {BEST}.")
    if gold and not channel_class(batch.channel).outside:
        raise UserError("Gold reviews test outsiders. A committee's batch has none, and nor has a model's.")
    if gold and batch.reviews_per_person < 2 and batch.channel != "mturk":
        raise UserError("A gold review is one of each person's reviews, so give them at least two.")
    return {found[review_id]: grade for review_id, grade in gold.items()}


def budget_for(batch: Batch, quote: Quote) -> Decimal:
    return batch.budget or ledger.to_cent(quote.total * HEADROOM)


def obstacles(viewer: Viewer, draft: Batch, quote: Quote) -> list[str]:
    """Why a draft cannot be published as it is."""
    if channel_of(draft).by_machine:
        return []
    outside, budget = channel_of(draft).outside, budget_for(draft, quote)
    cost, limit, balance = (
        ledger.format_amount(amount, quote.currency)
        for amount in (quote.total, budget, quote.balance or Decimal(0))
    )
    found = []
    if clash := overlaps.overlap(viewer, draft) or (outside and overlaps.graded_meanwhile(viewer, draft)):
        remedy = "Edit it or draft it again" if outside else "Draft it again"
        found.append(f"{draft.name} stays a draft. {clash} {remedy}, which leaves those out.")
    if budget < quote.total:
        found.append(f"This batch costs {cost}, which is more than its budget of {limit}.")
    if quote.balance is not None and quote.balance < quote.total:
        found.append(f"This batch costs {cost}, and the account holds only {balance}.")
    return found


def publish(viewer: Viewer, batch: Batch, *, cost: Decimal = Decimal(0), statement: str = "") -> None:
    """Launch a draft. `cost` is the amount that the person saw and agreed to."""
    _require(batch, "published", State.DRAFT)
    channel = channel_of(batch)
    needs_statement = channel.needs_statement
    if needs_statement and statement not in Batch.Statement.values:
        raise UserError(
            "These reviews would leave the committee. A chair must first state that they are public, "
            "or that their writers agreed."
        )
    quote = channel.quote()
    budget = budget_for(batch, quote)
    total = ledger.format_amount(quote.total, quote.currency)
    if cost != quote.total:
        raise UserError(f"This batch costs {total}. Confirm that amount to publish it.")
    with transaction.atomic():
        overlaps.lock_venue(batch.venue)
        held = ledger.lock_batch(batch)
        _require(held, "published", State.DRAFT)
        if held.created_at != batch.created_at:
            raise UserError(f"{batch.name} has just been edited. Check it again.")
        if problems := obstacles(viewer, batch, quote):
            raise UserError(" ".join(problems))
        batch.state, batch.published_at = State.RUNNING, timezone.now()
        batch.closes_at = batch.published_at + timedelta(days=batch.days_open)
        batch.budget, batch.confirmed_cost, batch.currency = budget, quote.total, quote.currency
        if needs_statement:
            batch.statement, batch.statement_by = statement, viewer.name
        _record_sample(batch)
        batch.save()
        channel.open()
        terms = (
            f" It costs {total}." * channel.outside + f" {batch.get_statement_display()}" * needs_statement
        )
        _log(viewer, batch, f"published on {channel.label}.{terms}")


def _record_sample(batch: Batch) -> None:
    """In the order of the draw, without the reviews for which the batch has no grader."""
    keys: dict[str, int] = {}
    for some in chunks(batch.sample):
        keys.update(batch.venue.reviews.filter(external_id__in=some).values_list("external_id", "pk"))
    ungraded = set(batch.items.filter(wanted=0).values_list("review", flat=True))
    record_random_sample([keys[name] for name in batch.sample if name in keys and keys[name] not in ungraded])
    batch.sample = []


def discard(batch: Batch) -> None:
    with transaction.atomic():
        _require(ledger.lock_batch(batch), "discarded", State.DRAFT)
        batch.delete()


def pause(viewer: Viewer, batch: Batch) -> None:
    _change(viewer, batch, "paused", [State.RUNNING], state=State.PAUSED, paused_at=timezone.now())


@transaction.atomic
def resume(viewer: Viewer, batch: Batch) -> None:
    """Go on after a pause, or reopen a batch that was done, to replace grades excluded since."""
    overlaps.lock_venue(batch.venue)
    if batch.state == State.DONE and channel_of(batch).outside:
        results.update_places(batch)
        if clash := overlaps.overlap(viewer, batch):
            raise UserError(f"{batch.name} cannot be opened again. {clash}")
    before, since = batch.closes_at, batch.paused_at or timezone.now()
    lost = timezone.now() - batch.paused_at if batch.paused_at else timedelta(0)
    closes_at = max((batch.closes_at or timezone.now()) + lost, timezone.now() + timedelta(days=1))
    changes = {"state": State.RUNNING, "paused_at": None, "closes_at": closes_at}
    _change(viewer, batch, "resumed", [State.PAUSED, State.DONE], **changes)
    channel_of(batch).follow_deadline(before or since, since)


def stop(viewer: Viewer, batch: Batch) -> None:
    """Offer no more work. Those who are at work may finish, and are paid."""
    _change(viewer, batch, "stopped", [State.RUNNING, State.PAUSED], state=State.STOPPED)


@transaction.atomic
def extend(viewer: Viewer, batch: Batch, days: int) -> None:
    if not 1 <= days <= 365:
        raise UserError("Extend a batch by 1 to 365 days.")
    now, before = timezone.now(), batch.closes_at
    closes_at = min(max(batch.closes_at or now, now) + timedelta(days=days), now + timedelta(days=365))
    _change(viewer, batch, "extended", [State.RUNNING, State.PAUSED], closes_at=closes_at)
    channel_of(batch).follow_deadline(before or now, batch.paused_at or now)


@transaction.atomic
def set_budget(viewer: Viewer, batch: Batch, budget: Decimal) -> None:
    held = ledger.lock_batch(batch)
    promised = held.budget - channel_of(held).room()
    held.budget = budget
    _validate(held)
    if budget < promised:
        raise UserError(f"{ledger.format_amount(promised, batch.currency)} is already spent or promised.")
    _change(
        viewer,
        batch,
        f"given a budget of {ledger.format_amount(budget, batch.currency)}",
        list(State),
        budget=budget,
    )


def require_rehearsable(batch: Batch) -> None:
    if not channel_of(batch).is_practice:
        raise UserError("Simulated workers take only batches on the practice marketplace.")
    if batch.state != State.RUNNING:
        raise UserError(f"{batch.name} is not running, so there is nothing to work on.")


@transaction.atomic
def _change(viewer: Viewer, batch: Batch, verb: str, allowed: list[State], **changes: Any) -> None:
    _require(ledger.lock_batch(batch), verb, *allowed)
    Batch.objects.filter(pk=batch.pk).update(**changes)
    batch.refresh_from_db()
    _log(viewer, batch, f"{verb}.")


def _require(batch: Batch, verb: str, *allowed: State) -> None:
    if batch.state not in allowed:
        state = "a draft" if batch.state == State.DRAFT else batch.state
        raise UserError(f"{batch.name} is {state}, so it cannot be {verb}.")


def _log(viewer: Viewer, batch: Batch, what: str) -> None:
    audit.record(viewer, audit.Action.LAUNCHED, f"{batch.name} {what}")
