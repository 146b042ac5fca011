from django.db import models
from django.utils import timezone

from venues.models.people import Member
from venues.models.submissions import Paper
from venues.models.venue import Venue


class Edit(models.Model):
    """Marks a value that a person set here. A value without one is what the source last said.

    The value is a field of a paper or of a member or, with both, whether they have the relation `field`.
    """

    venue = models.ForeignKey(Venue, models.CASCADE, related_name="edits")
    paper = models.ForeignKey(Paper, models.CASCADE, null=True, related_name="edits")
    member = models.ForeignKey(Member, models.CASCADE, null=True, related_name="edits")
    field = models.CharField(max_length=20)
    source_said = models.JSONField(null=True, help_text="Null if it has said nothing, as far as is known.")
    actor = models.CharField(max_length=255, blank=True, help_text="Empty if that is not known.")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["paper", "field"], condition=models.Q(member=None), name="one_edit_of_a_paper"
            ),
            models.UniqueConstraint(
                fields=["member", "field"], condition=models.Q(paper=None), name="one_edit_of_a_member"
            ),
            models.UniqueConstraint(fields=["paper", "member", "field"], name="one_edit_of_a_relation"),
        ]
