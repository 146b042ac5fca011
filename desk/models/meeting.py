from django.db import models
from django.utils import timezone

from venues.models import Paper, Venue


class BulkDecision(models.Model):
    """One label given to many undecided papers at once, kept so that it can be undone."""

    venue = models.ForeignKey(Venue, models.CASCADE, related_name="+")
    label = models.CharField(max_length=255)
    description = models.CharField(max_length=255, help_text="How the papers were chosen.")
    actor = models.CharField(max_length=255)
    at = models.DateTimeField(default=timezone.now)


class BulkDecisionItem(models.Model):
    bulk = models.ForeignKey(BulkDecision, models.CASCADE, related_name="items")
    paper = models.ForeignKey(Paper, models.CASCADE, related_name="+")


class AgendaItem(models.Model):
    """A paper to discuss. The order is stored, so that it holds still while papers are decided."""

    paper = models.OneToOneField(Paper, models.CASCADE, related_name="agenda_item")
    position = models.PositiveIntegerField()
    added_by_hand = models.BooleanField(default=False)
