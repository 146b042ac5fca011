"""Prolific pays a bonus again on every repeat, so an unclear call is watched, and then left to a person."""

from datetime import timedelta
from decimal import Decimal

from django.utils import timezone

from crowd import ledger, mismatches
from crowd.channels.calls import Refused, Throttled
from crowd.channels.prolific_client import ProlificClient, from_cents, to_cents
from crowd.models import Mismatch, Payment

State = Payment.State

# Prolific moves the money some minutes after it takes the request.
DELAY = timedelta(minutes=30)


def send(client: ProlificClient, payment: Payment, room: Decimal) -> None:
    if payment.sent_at and _has_arrived(client, payment):
        ledger.set_state(payment, State.CONFIRMED)
    elif payment.state == State.SENDING:
        if payment.sent_at and timezone.now() > payment.sent_at + DELAY:
            detail = "Prolific does not show it. Look at the submission there before sending it again."
            mismatches.about_bonus(payment, Mismatch.Kind.BONUS_UNCLEAR, detail)
    # Prolific lists only amounts, so two in flight for one person could not be told apart.
    elif not payment.assignment.payments.filter(state=State.SENDING).exists():
        bulk_id = _set_up(client, payment, room)
        ledger.set_state(payment, State.SENDING)
        try:
            client.send("POST", f"bulk-bonus-payments/{bulk_id}/pay/", repeatable=False)
        except (Refused, Throttled):
            ledger.set_state(payment, State.INTENDED)
            raise
        if _has_arrived(client, payment):
            ledger.set_state(payment, State.CONFIRMED)


def _set_up(client: ProlificClient, payment: Payment, room: Decimal) -> str:
    """This moves no money. The line is in dollars or pounds and the reply in cents, so they are compared."""
    assignment = payment.assignment
    assert assignment.listing
    line = f"{assignment.external_id},{payment.amount:.2f}"
    request = {"study_id": assignment.listing.external_id, "csv_bonuses": line}
    bulk = client.send("POST", "submissions/bonus-payments/", request)
    amount, total = from_cents(bulk["amount"]), from_cents(bulk["total_amount"])
    if amount != payment.amount or total - payment.total > room:
        raise Refused(f"Prolific would charge {total} for a bonus of {amount}, so it was not sent.")
    payment.fee = total - amount
    return bulk["id"]


def _has_arrived(client: ProlificClient, payment: Payment) -> bool:
    assignment = payment.assignment
    theirs = client.get(f"submissions/{assignment.external_id}/").get("bonus_payments") or []
    ours = assignment.payments.filter(kind=Payment.Kind.BONUS, state=State.CONFIRMED, amount=payment.amount)
    return theirs.count(to_cents(payment.amount)) > ours.count()
