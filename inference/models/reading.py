"""What the reader stores."""

from django.db import models

from venues.models import Review, Text


class TextReading(models.Model):
    """One text, read by itself. This is the slow part, so only a new version of the reader redoes it."""

    text = models.OneToOneField(Text, models.CASCADE, primary_key=True, related_name="reading")
    version = models.CharField(max_length=64)
    sentences = models.BinaryField(help_text="Start, end and role of each, as little-endian int32.")
    data = models.BinaryField(help_text="The whole reading, in a form that only this version can open.")


class ReviewReading(models.Model):
    """One review, judged beside its score, its paper and the venue's other reviews."""

    review = models.OneToOneField(Review, models.CASCADE, primary_key=True, related_name="reading")
    # What the review held when it was judged.
    text_read = models.CharField(max_length=32)
    score_read = models.FloatField(null=True)
    paper_read = models.CharField(
        max_length=32, blank=True, help_text="A digest of its paper and co-reviews."
    )

    not_read = models.TextField(blank=True, help_text="Why the reader could not read it.")
    concern = models.FloatField(null=True, help_text="The chance that it is poor, from its text alone.")
    text_score = models.FloatField(null=True, help_text="The score that its text suggests.")
    text_score_low = models.FloatField(null=True)
    text_score_high = models.FloatField(null=True)
    findings = models.JSONField(default=list, help_text="Each has a kind, reason, strength and quote.")
