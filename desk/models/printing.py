from django.db import models
from django.utils import timezone

from venues.models import Venue


class PdfPiece(models.Model):
    """Part of a PDF that a job made. Pieces keep each write short, and join in the order of their ids."""

    venue = models.ForeignKey(Venue, models.CASCADE, related_name="+")
    job_id = models.BigIntegerField(db_index=True)
    data = models.BinaryField()
    made_at = models.DateTimeField(default=timezone.now)
