"""The ways in which outsiders reach a batch."""

from django.db import models
from django.utils import timezone

from crowd.models.batches import Batch, Item
from crowd.models.fields import money, unguessable


class Listing(models.Model):
    """A HIT or a study. The row is written first, as an intent, and the marketplace is then made to match."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="listings")
    item = models.ForeignKey(Item, models.CASCADE, null=True, related_name="listings")
    # The key names the listing to the marketplace; the token, in its address, lets workers in.
    key = models.CharField(max_length=32, default=unguessable)
    token = models.CharField(max_length=32, default=unguessable, unique=True)
    external_id = models.CharField(max_length=64, blank=True)
    first_sent_at = models.DateTimeField(null=True)

    places = models.PositiveIntegerField()
    reward = money(help_text="For one place.")
    fee = money(help_text="For one place.")
    offered = models.CharField(
        max_length=80, blank=True, help_text="The offer that the marketplace confirmed."
    )
    freed = models.PositiveIntegerField(
        default=0, help_text="Hand-ins that had been returned or rejected when a study was last seen active."
    )
    settled = models.BooleanField(default=False, help_text="Nothing can change until the offer does.")
    retired = models.BooleanField(default=False, help_text="Settled for good; unused places cost nothing.")


class Link(models.Model):
    """An address that admits up to `cap` people."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="links")
    label = models.CharField(max_length=100)
    token = models.CharField(max_length=32, default=unguessable, unique=True)
    cap = models.PositiveIntegerField()
    admitted = models.PositiveIntegerField(default=0)
    expires_at = models.DateTimeField()
    revoked = models.BooleanField(default=False)

    class Meta:
        ordering = ["pk"]

    @property
    def is_live(self) -> bool:
        return not self.revoked and self.expires_at > timezone.now()
