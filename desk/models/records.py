"""What chairs keep about reviewers."""

from django.db import models
from django.utils import timezone

from venues.models import Member, Venue


class Verdict(models.TextChoices):
    INVITE = "invite", "Invite again"
    PROMOTE = "promote", "Promote"
    DO_NOT_INVITE = "do_not_invite", "Do not invite"


class ReviewerNote(models.Model):
    """A chair's advice to the chairs of later editions."""

    member = models.OneToOneField(Member, models.CASCADE, related_name="reviewer_note")
    verdict = models.CharField(max_length=15, choices=Verdict)
    reason = models.TextField()
    author = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    at = models.DateTimeField(default=timezone.now)


class Thanks(models.Model):
    """A place on the list of best reviewers."""

    member = models.OneToOneField(Member, models.CASCADE, related_name="thanks")
    sent_at = models.DateTimeField(null=True, help_text="Until then, only chairs know of it.")
    message = models.TextField(blank=True)
    listed_as = models.CharField(max_length=255, blank=True, help_text="Empty unless they agreed to that.")

    class Meta:
        verbose_name_plural = "thanks"


class CarriedRecord(models.Model):
    """One person's record at an earlier edition. It is a copy, so it outlasts that edition's deletion."""

    venue = models.ForeignKey(Venue, models.CASCADE, related_name="carried_records")
    edition = models.CharField(max_length=64, help_text="The earlier edition's short name.")
    edition_name = models.CharField(max_length=200)
    edition_began = models.DateTimeField(help_text="Puts the editions in order.")
    email = models.CharField(max_length=254, blank=True, db_index=True)
    profile_id = models.CharField(max_length=255, blank=True, db_index=True)
    verdict = models.CharField(max_length=15, choices=Verdict, blank=True)
    reason = models.TextField(blank=True)
    reviews = models.JSONField(default=list, help_text="Each has `facts`, and whom it is `hidden_from`.")
    prior = models.JSONField(null=True, help_text="That edition's `QualityPrior`.")
    frozen_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True, db_index=True)


class Retention(models.Model):
    """Without one, a venue's records are kept until it is deleted."""

    venue = models.OneToOneField(Venue, models.CASCADE, related_name="retention")
    months = models.PositiveSmallIntegerField()
    set_at = models.DateTimeField(default=timezone.now)
