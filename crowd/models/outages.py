from django.db import models

from crowd.models.batches import Batch


class Outage(models.Model):
    """Why a model's batch is getting no grades, and when the worker tries again."""

    batch = models.OneToOneField(Batch, models.CASCADE, related_name="outage")
    problem = models.TextField()
    attempts = models.PositiveIntegerField(default=0)
    retry_at = models.DateTimeField()
