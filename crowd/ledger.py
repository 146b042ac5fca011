"""The ledger's arithmetic and its few state changes. Amounts are exact decimals throughout."""

from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Decimal

from django.db.models import F, QuerySet, Sum
from django.utils import timezone

from crowd.models import Assignment, Batch, Payment

CENT = Decimal("0.01")
SYMBOLS = {"USD": "$", "GBP": "£", "EUR": "€"}


def format_amount(amount: Decimal, currency: str) -> str:
    return f"{SYMBOLS[currency]}{amount:,.2f}" if currency in SYMBOLS else f"{amount:,.2f} {currency}"


def to_cent(amount: Decimal) -> Decimal:
    return amount.quantize(CENT, ROUND_HALF_UP)


def add_up(amounts: Iterable[Decimal]) -> Decimal:
    return sum(amounts, Decimal("0.00"))


def total(payments: QuerySet[Payment]) -> Decimal:
    # SQLite sums decimals as floats, whose error is far below a cent.
    return to_cent(payments.aggregate(total=Sum(F("amount") + F("fee")))["total"] or Decimal(0))


def payments(batch: Batch) -> QuerySet[Payment]:
    """Money that has moved or is meant to."""
    return Payment.objects.filter(assignment__batch=batch).exclude(state=Payment.State.CANCELLED)


def spent(batch: Batch) -> Decimal:
    return total(payments(batch).filter(state=Payment.State.CONFIRMED))


def lock_batch(batch: Batch) -> Batch:
    """The batch, fresh and locked until the transaction ends. Whatever commits money starts here."""
    batch.require_original()
    return Batch.objects.select_for_update(no_key=True).get(pk=batch.pk)


def record_reward(assignment: Assignment, state: Payment.State) -> None:
    """A marketplace assignment has one reward line, whatever happens to it: the key sees to that."""
    assert assignment.listing
    Payment.objects.update_or_create(
        assignment=assignment,
        key="reward",
        defaults={
            "kind": Payment.Kind.REWARD,
            "amount": assignment.listing.reward,
            "fee": assignment.listing.fee,
            "state": state,
            "confirmed_at": timezone.now() if state == Payment.State.CONFIRMED else None,
        },
    )


def cancel_reward(assignment: Assignment) -> None:
    intended = assignment.payments.filter(kind=Payment.Kind.REWARD, state=Payment.State.INTENDED)
    intended.update(state=Payment.State.CANCELLED)


def set_state(payment: Payment, state: Payment.State) -> None:
    payment.state = state
    if state == Payment.State.SENDING:
        payment.sent_at = timezone.now()
    elif state == Payment.State.CONFIRMED:
        payment.confirmed_at = timezone.now()
    payment.save()
