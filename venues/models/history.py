from django.db import models

from venues.models.people import Member
from venues.models.submissions import Paper, Review, Text
from venues.models.venue import Venue


class HistoryEntry(models.Model):
    """One change to a review or a paper, at the time when Peerlens learned of it."""

    class What(models.TextChoices):
        REVIEW_ADDED = "review_added", "New review"
        REVIEW_REMOVED = "review_removed", "Review removed"
        SCORE = "score", "Score"
        CONFIDENCE = "confidence", "Confidence"
        TEXT = "text", "Text"
        REMARKS = "remarks", "Fields that graders never see"
        PAPER_ADDED = "paper_added", "New paper"
        TITLE = "title", "Title"
        STATUS = "status", "Status"
        DECISION = "decision", "Decision"
        CROSSING = "crossing", "Crossed the line"

    venue = models.ForeignKey(Venue, models.CASCADE, related_name="history")
    paper = models.ForeignKey(Paper, models.CASCADE, related_name="history")
    review = models.ForeignKey(Review, models.CASCADE, null=True, related_name="history")
    at = models.DateTimeField()
    what = models.CharField(max_length=15, choices=What)
    before = models.TextField(blank=True)
    after = models.TextField(blank=True)
    text_before = models.ForeignKey(Text, models.RESTRICT, null=True, related_name="+")
    text_after = models.ForeignKey(Text, models.RESTRICT, null=True, related_name="+")

    class Meta:
        verbose_name_plural = "history entries"
        indexes = [models.Index(fields=["venue", "what", "at"])]

    @property
    def old(self) -> str:
        return self.text_before.body if self.text_before else self.before

    @property
    def new(self) -> str:
        return self.text_after.body if self.text_after else self.after


class LastLook(models.Model):
    """When a member last looked at what has changed."""

    member = models.OneToOneField(Member, models.CASCADE, related_name="last_look")
    at = models.DateTimeField()
    since = models.DateTimeField(null=True, help_text="The look before, from which this one lists changes.")
