from django.db import models
from django.utils import timezone

from grading.rubric import CRITERIA
from venues.models import Member, Review, Text, Venue

MACHINE_SOURCE = "model"


class Grader(models.Model):
    venue = models.ForeignKey(Venue, models.CASCADE, related_name="graders")
    external_id = models.CharField(max_length=255, help_text="Shown and exported. A pseudonym for a member.")
    source = models.CharField(max_length=20, help_text="`import`, or the channel that they came through.")
    member = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="graders")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["venue", "external_id"], name="one_grader_per_id")]

    @property
    def is_machine(self) -> bool:
        return self.source == MACHINE_SOURCE


class Grade(models.Model):
    """One version of one grader's judgement of one review. Rows are added, never rewritten or deleted."""

    venue = models.ForeignKey(Venue, models.CASCADE, related_name="grades")
    review = models.ForeignKey(Review, models.CASCADE, related_name="grades")
    grader = models.ForeignKey(Grader, models.CASCADE, related_name="grades")
    text = models.ForeignKey(Text, models.RESTRICT, related_name="+", help_text="The text that was graded.")
    version = models.PositiveIntegerField(default=1)
    current = models.BooleanField(default=True)
    # The grader's kind again, so that people's grades are found without a join.
    by_machine = models.BooleanField(default=False)

    overall = models.FloatField()
    # Empty where an imported grade has only its overall value.
    structure = models.FloatField(null=True)
    length = models.FloatField(null=True)
    justification = models.FloatField(null=True)
    score = models.FloatField(null=True)
    claims = models.FloatField(null=True)
    confidence = models.FloatField(null=True)
    fairness = models.FloatField(null=True)
    offensiveness = models.FloatField(null=True)
    quotes = models.JSONField(default=dict, help_text="By criterion; null means “no such passage”.")
    feedback = models.TextField(blank=True)
    attention_passed = models.BooleanField(null=True, help_text="Empty if the form had no check.")
    seconds = models.FloatField(null=True)

    withdrawn = models.BooleanField(default=False)
    excluded_reason = models.CharField(max_length=255, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    changed_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["review", "grader"], condition=models.Q(current=True), name="one_current_grade"
            ),
            models.CheckConstraint(condition=models.Q(overall__range=(1, 4)), name="grade_from_1_to_4"),
        ]
        indexes = [models.Index(fields=["venue", "changed_at"])]

    @property
    def ratings(self) -> dict[str, float]:
        return {key: rating for key in CRITERIA if (rating := getattr(self, key)) is not None}


class Draft(models.Model):
    """A half-filled form. It is kept here because a framed page may have neither cookies nor storage."""

    venue = models.ForeignKey(Venue, models.CASCADE, related_name="+")
    key = models.CharField(max_length=255)
    data = models.JSONField()
    stamp = models.CharField(max_length=50, blank=True, help_text="The page that saved it, and which save.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["venue", "key"], name="one_draft_per_key")]


class RubricWording(models.Model):
    """The texts of the rubric that a venue has changed."""

    venue = models.OneToOneField(Venue, models.CASCADE, related_name="+")
    wording = models.JSONField(default=dict)
