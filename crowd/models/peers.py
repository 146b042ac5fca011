"""Grading by the committee. Its batches, items and tasks are the same rows as any other channel's."""

from django.db import models
from django.utils import timezone

from crowd.models.batches import Batch


class SyncState(models.Model):
    """How far a peer batch's syncs have got."""

    batch = models.OneToOneField(Batch, models.CASCADE, related_name="+")
    reminded_at = models.DateTimeField(null=True, help_text="Whoever is late and was mailed before is due.")
    settled_for = models.CharField(max_length=32, blank=True, help_text="A digest of people and conflicts.")
    pass_on_once = models.BooleanField(default=False, help_text="The next sync asks the wider committee.")


class Invitation(models.Model):
    """The last mail to one person about one batch."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="invitations")
    member = models.ForeignKey("venues.Member", models.CASCADE, related_name="+")
    address = models.CharField(max_length=254)
    invited_at = models.DateTimeField(default=timezone.now, help_text="Tasks told of later came as news.")
    mailed_at = models.DateTimeField()
    mail = models.ForeignKey("venues.Mail", models.SET_NULL, null=True, related_name="+")
    refused = models.BooleanField(default=False, help_text="Set only by release 1.0.0, which had no outbox.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["batch", "member"], name="invited_once_a_batch")]


class OptOut(models.Model):
    member = models.OneToOneField("venues.Member", models.CASCADE, related_name="opt_out")


class DeclaredConflict(models.Model):
    """Marks a conflict that a grader declared, which does not show that the venue's own are loaded."""

    relation = models.OneToOneField("venues.Relation", models.CASCADE, related_name="declared")


class LinkHolder(models.Model):
    """A chair who has had other people's guest links. Guests see nothing that a holder may not."""

    member = models.OneToOneField("venues.Member", models.CASCADE, related_name="link_holder")


class FeedbackRelease(models.Model):
    venue = models.OneToOneField("venues.Venue", models.CASCADE, related_name="feedback_release")
    note = models.TextField(blank=True)
    typical = models.JSONField(default=dict, help_text="The median reviewer's ratings.")
    released_at = models.DateTimeField(default=timezone.now)


class PooledFeedback(models.Model):
    """It only ever gains whole rounds of new graders: see `crowd.peers.feedback`."""

    release = models.ForeignKey(FeedbackRelease, models.CASCADE, related_name="pools")
    member = models.OneToOneField("venues.Member", models.CASCADE, related_name="pooled_feedback")
    ratings = models.JSONField(help_text="By criterion, and `overall`.")
    mailed = models.BooleanField(default=False)
    # Both are empty in a pool of release 1.0.0.
    totals = models.JSONField(default=dict, help_text="By measure: the weighted sum of rounds, and graders.")
    as_of = models.DateTimeField(null=True, help_text="Whoever had graded by then has had their say.")
