from django.db import models
from django.utils import timezone

from venues.models.venue import Venue


class Role(models.TextChoices):
    CHAIR = "chair", "Chair"
    AREA_CHAIR = "area_chair", "Area chair"
    REVIEWER = "reviewer", "Reviewer"
    NONE = "none", "No access"  # an author, or someone whose access was withdrawn


class Member(models.Model):
    """A person as one venue knows them. Their email ties them to an account."""

    venue = models.ForeignKey(Venue, models.CASCADE, related_name="members")
    external_id = models.CharField(max_length=255)
    email = models.CharField(max_length=254, blank=True, db_index=True, help_text="In lower case.")
    name = models.CharField(max_length=255, blank=True)
    role = models.CharField(max_length=12, choices=Role, default=Role.REVIEWER)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["venue", "external_id"], name="one_member_per_id"),
            models.UniqueConstraint(
                fields=["venue", "email"], condition=~models.Q(email=""), name="one_member_per_email"
            ),
        ]

    def __str__(self) -> str:
        return self.name or self.email or self.external_id


class AuditEntry(models.Model):
    class Action(models.TextChoices):
        SAW_IDENTITIES = "saw_identities", "Saw identities"
        EXPORTED = "exported", "Exported"
        PAID = "paid", "Paid"
        CHANGED_ACCESS = "changed_access", "Changed access"
        CHANGED_DATA = "changed_data", "Changed data"
        LAUNCHED = "launched", "Launched"

    venue = models.ForeignKey(Venue, models.CASCADE, related_name="audit_entries")
    actor = models.CharField(max_length=255)
    action = models.CharField(max_length=20, choices=Action)
    detail = models.TextField()
    # An entry about one paper is hidden from those who have a conflict with it.
    paper = models.ForeignKey("venues.Paper", models.CASCADE, null=True, related_name="+")
    at = models.DateTimeField(default=timezone.now)
