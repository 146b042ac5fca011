from django.db import models
from django.utils import timezone

from venues.models import Member, Paper, Review


class Note(models.Model):
    """What a chair or area chair wrote for the others, on a paper or on one of its reviews."""

    paper = models.ForeignKey(Paper, models.CASCADE, related_name="notes")
    review = models.ForeignKey(Review, models.CASCADE, null=True, related_name="notes")
    author = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    text = models.TextField()
    at = models.DateTimeField(default=timezone.now)


class Excellence(models.Model):
    """A chair's or area chair's mark on a review that deserves thanks."""

    review = models.OneToOneField(Review, models.CASCADE, related_name="excellence")
    marked_by = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    at = models.DateTimeField(default=timezone.now)
