from django.db import models
from django.utils import timezone

from venues.models.venue import Venue


class Erasure(models.Model):
    """Lets an import recognise someone who was erased, without keeping the id that it knows them by."""

    class Kind(models.TextChoices):
        MEMBER = "member"
        GRADER = "grader"

    venue = models.ForeignKey(Venue, models.CASCADE, related_name="erasures")
    kind = models.CharField(max_length=6, choices=Kind)
    fingerprint = models.CharField(max_length=64, help_text="A hash of their email or of one of their ids.")
    pseudonym = models.CharField(max_length=32, help_text="The id that their member or grader has now.")
    at = models.DateTimeField(default=timezone.now)
