"""What only a person may decide: rejections, reversals, bonuses, and the mismatches in the queue.

Each records an intent. The next sync carries it out.
"""

import re
from decimal import Decimal

from django.db import models, transaction
from django.utils import timezone

from crowd import assignments, ledger, mismatches, results
from crowd.channels import channel_of
from crowd.channels.market import Marketplace
from crowd.models import Assignment, Mismatch, Payment, Task
from crowd.models.fields import unguessable
from jobs.errors import UserError
from venues import audit
from venues.access import Viewer

State, Decision, Kind = Assignment.State, Assignment.Decision, Mismatch.Kind

LONGEST_REASON = 1000
LARGEST_BONUS = 1000
CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


class Action(models.TextChoices):
    ACCEPT = "accept", "Pay and count its grades"
    PAY = "pay", "Pay"
    ASK_RETURN = "ask-return", "Ask for a return"
    REJECT = "reject", "Reject"
    REVERSE = "reverse", "Reverse the rejection"
    MAKE_GOOD = "make-good", "Pay by bonus and count its grades"


class Answer(models.TextChoices):
    """To a mismatch in the queue that is not about an assignment's pay."""

    DISMISS = "dismiss", "Dismiss"
    RESEND = "resend", "It was not paid: send it again"
    CANCEL = "cancel", "It was not paid: cancel it"
    CONFIRM = "confirm", "It was paid"


def actions_for(assignment: Assignment) -> list[Action]:
    channel = channel_of(assignment.batch)
    if not isinstance(channel, Marketplace) or assignment.decision:
        return []
    unconfirmed = any(task.state == Task.State.ANSWERED for task in assignment.tasks.all())
    submitted = assignment.state == State.SUBMITTED
    allowed = {
        Action.ACCEPT: unconfirmed and (submitted or assignment.state == State.APPROVED),
        Action.PAY: submitted,
        Action.ASK_RETURN: submitted and channel.can_ask_return,
        Action.REJECT: submitted,
        Action.REVERSE: assignment.state == State.REJECTED and channel.can_reverse,
        Action.MAKE_GOOD: unconfirmed and assignment.state == State.LAPSED and channel.vouches_on_arrival,
    }
    return [action for action, is_allowed in allowed.items() if is_allowed]


@transaction.atomic
def decide(viewer: Viewer, assignment: Assignment, action: str, reason: str = "") -> None:
    assignment.batch = ledger.lock_batch(assignment.batch)
    assignment = assignments.lock(assignment)
    channel = channel_of(assignment.batch)
    if not isinstance(channel, Marketplace) or action not in actions_for(assignment):
        state = "waiting for a decision to be carried out" if assignment.decision else assignment.state
        raise UserError(f"That cannot be done to this work, which is {state}.")
    action = Action(action)
    assert assignment.listing
    if action in (Action.REJECT, Action.ASK_RETURN):
        assignment.reason = _reason(reason)
        assignment.decision = Decision.ASK_RETURN
        if action == Action.REJECT:
            assignment.ground = channel.rejection_ground(assignment, assignment.reason)
            assignment.decision = Decision.REJECT
    elif action == Action.MAKE_GOOD:
        earned = assignment.batch.reward * assignment.graded
        give_bonus(viewer, assignment, earned, "For the reviews that you graded before your time ran out.")
    elif assignment.state != State.APPROVED:
        if action == Action.REVERSE:
            channel.require_room(assignment.listing.reward + assignment.listing.fee)
        assignment.decision = Decision.APPROVE
        ledger.record_reward(assignment, Payment.State.INTENDED)
    if action in (Action.ACCEPT, Action.MAKE_GOOD):
        results.record(assignment)
    assignment.save(update_fields=["decision", "reason", "ground"])
    outcome = (
        f"{action.label}. {assignment.reason if assignment.decision != Decision.APPROVE else ''}".strip()
    )
    mismatches.close_for_work(assignment, f"{viewer.name}: {outcome}"[:300])
    if action == Action.ASK_RETURN:
        detail = "Only they can return it. If they do not, pay or reject it."
        mismatches.about_work(assignment, Kind.RETURN_ASKED, detail, occasion=timezone.now().isoformat())
    _log(viewer, assignment, outcome)


@transaction.atomic
def give_bonus(
    viewer: Viewer, assignment: Assignment, amount: Decimal, reason: str, key: str = ""
) -> Payment:
    """With the same `key`, such as a form sent twice, it is the same bonus."""
    channel = channel_of(ledger.lock_batch(assignment.batch))
    if not (amount.is_finite() and 0 < amount <= LARGEST_BONUS and amount == ledger.to_cent(amount)):
        raise UserError(f"A bonus is from 0.01 to {LARGEST_BONUS}, with at most two decimals.")
    if not re.fullmatch(r"[\w-]{0,40}", key, re.ASCII):
        raise UserError("A bonus's key has up to 40 letters, digits and hyphens.")
    key = f"bonus-{key or unguessable()}"
    if earlier := assignment.payments.filter(key=key).first():
        if earlier.amount != amount:
            given = ledger.format_amount(earlier.amount, channel.batch.currency)
            raise UserError(
                f"That key was used for a bonus of {given}, so this one was not given. "
                "To give another, reload the page or use a new key."
            )
        return earlier
    if not may_get_bonus(assignment):
        raise UserError("The marketplace pays a bonus only for work that it knows of.")
    fee = channel.bonus_fee(amount)
    channel.require_room(amount + fee)
    _log(viewer, assignment, f"Bonus of {ledger.format_amount(amount, channel.batch.currency)}.")
    return assignment.payments.create(
        kind=Payment.Kind.BONUS, key=key, amount=amount, fee=fee, reason=_reason(reason)
    )


def may_get_bonus(assignment: Assignment) -> bool:
    channel = channel_of(assignment.batch)
    if not isinstance(channel, Marketplace) or channel.vouches_on_arrival:
        return True
    return assignment.state in channel.consuming


def answers_for(mismatch: Mismatch) -> list[Answer]:
    if mismatch.kind == Kind.BONUS_UNCLEAR:
        return [Answer.CONFIRM, Answer.RESEND, Answer.CANCEL]
    return [Answer.DISMISS]


@transaction.atomic
def resolve(viewer: Viewer, mismatch: Mismatch, answer: str) -> None:
    mismatch.batch.require_original()
    if answer not in answers_for(mismatch):
        raise UserError(f"Answer this with one of: {', '.join(answers_for(mismatch))}.")
    label = Answer(answer).label
    if not Mismatch.objects.filter(pk=mismatch.pk, resolution="").update(
        resolution=f"{viewer.name}: {label}."
    ):
        raise UserError("This has been dealt with already.")
    if answer != Answer.DISMISS and mismatch.payment_id:
        unclear = Payment.objects.select_for_update().filter(
            pk=mismatch.payment_id, state=Payment.State.SENDING
        )
        states = {Answer.CONFIRM: Payment.State.CONFIRMED, Answer.RESEND: Payment.State.INTENDED}
        for payment in unclear:
            ledger.set_state(payment, states.get(Answer(answer), Payment.State.CANCELLED))
    audit.record(viewer, audit.Action.PAID, f"{mismatch.batch.name}, mismatch {mismatch.pk}: {label}.")


def _reason(text: str) -> str:
    text = CONTROL_CHARACTERS.sub(" ", text).strip()
    if not 0 < len(text) <= LONGEST_REASON:
        raise UserError(f"Give the worker a reason, of up to {LONGEST_REASON} characters.")
    return text


def _log(viewer: Viewer, assignment: Assignment, what: str) -> None:
    item = assignment.listing.item if assignment.listing else None
    detail = f"{assignment.batch.name}, assignment {assignment.pk}: {what}"
    audit.record(viewer, audit.Action.PAID, detail, item.review.paper if item else None)
