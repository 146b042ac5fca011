from django.db import models
from django.utils import timezone

from venues.models import Member, Venue


class DigestSettings(models.Model):
    venue = models.OneToOneField(Venue, models.CASCADE, related_name="+")
    daily = models.BooleanField(default=False)
    introduction = models.TextField(blank=True, help_text="The chairs' own words, at the top of each digest.")
    last_daily = models.DateField(null=True)


class LastDigest(models.Model):
    """What an area chair was last told, so that the next digest goes only if there is news."""

    member = models.OneToOneField(Member, models.CASCADE, related_name="last_digest")
    told = models.JSONField(default=list, help_text="A key for each finding and request.")
    at = models.DateTimeField(default=timezone.now)
