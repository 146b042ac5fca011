from django.db import models
from django.utils import timezone

from venues.models import Member, Paper


class Recommendation(models.Model):
    """An area chair's advice on a paper. It has a verdict, a note, or both."""

    class Verdict(models.TextChoices):
        ACCEPT = "accept", "Accept"
        DISCUSS = "discuss", "Discuss"
        REJECT = "reject", "Reject"

    paper = models.OneToOneField(Paper, models.CASCADE, related_name="recommendation")
    verdict = models.CharField(max_length=7, choices=Verdict, blank=True)
    note = models.TextField(blank=True)
    author = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    at = models.DateTimeField(default=timezone.now)
