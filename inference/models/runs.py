from django.db import models
from django.utils import timezone

from venues.models import Venue

STORING = "storing"


class Run(models.Model):
    """One finished fit, with all its results unless `diagnostics` holds STORING. `stale_reason` says so."""

    class Kind(models.TextChoices):
        READING = "reading"
        ASSESSMENT = "assessment"
        RANKING = "ranking"
        WHAT_IF = "what_if"  # a ranking that leaves something out; never the venue's ranking
        REVIEW_RANKING = "review_ranking"
        EVALUATION = "evaluation"

    venue = models.ForeignKey(Venue, models.CASCADE, related_name="runs")
    kind = models.CharField(max_length=20, choices=Kind)
    settings = models.JSONField(default=dict)
    seed = models.BigIntegerField()
    fingerprint = models.CharField(max_length=64, help_text="A hash of the inputs.")
    diagnostics = models.JSONField(default=dict)
    # A job that runs again after a crash finds its run here and does not store a second.
    job_id = models.BigIntegerField(null=True, unique=True)
    started_at = models.DateTimeField(help_text="When the inputs were read.")
    finished_at = models.DateTimeField(default=timezone.now)
