"""What passes between Peerlens and a review's own writer."""

from django.db import models
from django.utils import timezone

from inference.models.attention import Flag, RevisionRequest
from venues.models import Review, Venue


class AdviceSettings(models.Model):
    venue = models.OneToOneField(Venue, models.CASCADE, related_name="advice_settings")
    shown = models.BooleanField(default=False, help_text="Reviewers see the advice, and are mailed about it.")
    mailed_for = models.CharField(max_length=100, blank=True, help_text="The venue's state at the last pass.")


class AdviceMail(models.Model):
    """Marks a review whose writer has had their one message about it."""

    review = models.OneToOneField(Review, models.CASCADE, related_name="advice_mail")
    at = models.DateTimeField(default=timezone.now)


class Dispute(models.Model):
    """A writer's answer that a finding is wrong."""

    flag = models.OneToOneField(Flag, models.CASCADE, related_name="dispute")
    text = models.TextField(blank=True)
    at = models.DateTimeField(default=timezone.now)


class Reply(models.Model):
    """A writer's words in answer to a request to revise."""

    request = models.ForeignKey(RevisionRequest, models.CASCADE, related_name="replies")
    text = models.TextField()
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]
        verbose_name_plural = "replies"
