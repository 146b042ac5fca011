from decimal import Decimal

from django.db import models

from crowd.models.batches import Batch
from crowd.models.fields import money, unguessable
from crowd.models.work import Assignment


class Payment(models.Model):
    """A line of the ledger. It is written before the call that pays, and confirmed only on evidence."""

    class Kind(models.TextChoices):
        REWARD = "reward"
        BONUS = "bonus"

    class State(models.TextChoices):
        INTENDED = "intended"
        SENDING = "sending"
        CONFIRMED = "confirmed"
        CANCELLED = "cancelled"

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="payments")
    kind = models.CharField(max_length=10, choices=Kind)
    state = models.CharField(max_length=10, choices=State, default=State.INTENDED)
    key = models.CharField(max_length=64, default=unguessable)
    amount = money()
    fee = money()
    reason = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    sent_at = models.DateTimeField(null=True)
    confirmed_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["assignment", "key"], name="paid_once")]

    @property
    def total(self) -> Decimal:
        return self.amount + self.fee


class Mismatch(models.Model):
    """Something that a person must look at, mostly a difference between our records and a marketplace's."""

    class Kind(models.TextChoices):
        NO_WORK = "no_work", "Handed in there, but not finished here"
        BAD_RECEIPT = "bad_receipt", "Handed in without our receipt"
        WRONG_CODE = "wrong_code", "Finished with a wrong completion code"
        NOT_HANDED_IN = "not_handed_in", "Graded here, but not handed in there"
        DOUBTFUL = "doubtful", "Doubtful work, held for a decision"
        PAID_BY_BONUS = "paid_by_bonus", "Handed in after it was paid by bonus"
        RETURN_ASKED = "return_asked", "Asked for a return, and not yet returned"
        DECIDED_ELSEWHERE = "decided_elsewhere", "Decided on the marketplace, not here"
        REFUSED = "refused", "The marketplace refused a decision"
        BONUS_UNCLEAR = "bonus_unclear", "A bonus may or may not have been paid"
        BONUS_REFUSED = "bonus_refused", "The marketplace refused a bonus"
        LISTING = "listing", "The marketplace's HIT or study differs from ours"
        COST = "cost", "The marketplace charged another amount"

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="mismatches")
    kind = models.CharField(max_length=20, choices=Kind)
    subject = models.CharField(max_length=100, help_text="What it is about, so that it is queued once.")
    assignment = models.ForeignKey(Assignment, models.CASCADE, null=True, related_name="mismatches")
    payment = models.ForeignKey(Payment, models.CASCADE, null=True, related_name="mismatches")
    detail = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    resolution = models.CharField(max_length=300, blank=True, help_text="Empty while it waits.")

    class Meta:
        ordering = ["pk"]
        verbose_name_plural = "mismatches"
        constraints = [models.UniqueConstraint(fields=["batch", "kind", "subject"], name="queued_once")]
