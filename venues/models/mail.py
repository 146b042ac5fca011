import secrets

from django.db import models
from django.utils import timezone

from venues.models.people import Member
from venues.models.submissions import Paper
from venues.models.venue import Venue


def mail_key() -> str:
    return secrets.token_hex(16)


class Mail(models.Model):
    """One message to one person, from the moment that it is queued. `venues.outbox` sends it."""

    class State(models.TextChoices):
        WAITING = "waiting"
        FAILED = "failed"
        SENT = "sent"
        WITHDRAWN = "withdrawn"

    # Both are empty for a sign-in link that someone asked for.
    venue = models.ForeignKey(Venue, models.CASCADE, null=True, related_name="mail")
    member = models.ForeignKey(Member, models.CASCADE, null=True, related_name="mail")
    # A message about one paper is hidden from those who have a conflict with it.
    paper = models.ForeignKey(Paper, models.CASCADE, null=True, related_name="+")
    purpose = models.CharField(max_length=200, help_text="What chairs see in place of the subject.")
    topic = models.CharField(max_length=100, blank=True, help_text="A newer message on it replaces this one.")
    key = models.CharField(max_length=32, default=mail_key, help_text="Its Message-ID, at every attempt.")

    address = models.CharField(max_length=254, db_index=True)
    subject = models.TextField()
    body = models.TextField()
    headers = models.JSONField(default=dict)
    # The link is made as the message leaves, so that it is never stored and none of its life is spent here.
    link_next_url = models.TextField(blank=True)
    link_life = models.DurationField(null=True, help_text="Empty if the body has no sign-in link.")

    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    urgent = models.BooleanField(default=False, help_text="Someone is waiting for it at their inbox.")
    attempts = models.PositiveSmallIntegerField(default=0)
    problem = models.CharField(max_length=400, blank=True, help_text="Why the last attempt failed.")
    queued_at = models.DateTimeField(default=timezone.now)
    next_attempt_at = models.DateTimeField(default=timezone.now)
    sent_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name_plural = "mail"
        indexes = [models.Index(fields=["state", "-urgent", "next_attempt_at"])]

    @property
    def link_marker(self) -> str:
        """Where the link goes in the body. Users' text cannot hold it, since the key is random."""
        return f"[link {self.key}]"


class MailAttachment(models.Model):
    mail = models.ForeignKey(Mail, models.CASCADE, related_name="attachments")
    filename = models.CharField(max_length=255)
    content = models.BinaryField()
    media_type = models.CharField(max_length=100)
