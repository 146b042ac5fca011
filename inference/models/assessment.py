"""What `assess` stores. Only the latest run's results are kept; earlier runs keep their `Run` row."""

from django.db import models
from django.utils import timezone

from grading.models import Grader
from inference.models.runs import Run
from venues.models import Review, Text, Venue


class ReviewAssessment(models.Model):
    review = models.OneToOneField(Review, models.CASCADE, primary_key=True, related_name="assessment")
    run = models.ForeignKey(Run, models.CASCADE, related_name="+", db_index=False)

    p_agrees = models.FloatField(null=True, help_text="Empty for a score that is missing or on the cut.")
    entropy = models.FloatField(null=True, help_text="Of `p_agrees`, in bits.")
    conformity = models.FloatField(help_text="Never the ground for a flag.")
    conformity_sd = models.FloatField()

    n_grades = models.PositiveIntegerField()
    # From 1 to 4, with a 90% interval. Empty without grades.
    quality = models.FloatField(null=True)
    quality_sd = models.FloatField(null=True)
    quality_low = models.FloatField(null=True)
    quality_high = models.FloatField(null=True)
    weak = models.BooleanField(default=False, help_text="Probably below 2.5, on two grades or more.")
    criteria = models.JSONField(default=dict, help_text="By criterion: mean, low, high, weak.")
    weak_criteria = models.CharField(max_length=100, blank=True, help_text="Their keys, space-separated.")
    text_quality = models.FloatField(null=True, help_text="The text model's estimate for an ungraded review.")

    # What moved `p_agrees`, in log-odds.
    causes = models.JSONField(
        default=list, help_text="[position in the run's causes, effect], largest first."
    )
    sentences = models.JSONField(
        default=list, help_text="[start, end, effect] within the text that was read."
    )
    text_read = models.CharField(max_length=32, help_text="That text's digest.")
    text_counts = models.CharField(max_length=50, blank=True, help_text="Kept for the next run.")

    # Read these through `inference.assessment.concerns`. All are empty in a run of release 1.0.0.
    concern_factor = models.FloatField(null=True, help_text="On the reader's odds. Empty if they stand.")
    concern_prior = models.FloatField(null=True, help_text="The concern before its own grades.")
    grade_evidence = models.FloatField(
        null=True, help_text="That it is poor, in log-odds. Empty if ungraded."
    )
    fault_chances = models.CharField(
        max_length=64, blank=True, help_text="For each criterion in percent: before the grades, then after."
    )
    reader_kinds = models.PositiveIntegerField(null=True, help_text="A bit for each kind. Empty if not read.")
    low_criteria = models.PositiveIntegerField(
        default=0, help_text="A bit for each that graders put below 2.5."
    )

    class Meta:
        indexes = [models.Index(fields=["run", name]) for name in ("entropy", "quality", "text_quality")]


class SampledReview(models.Model):
    """A review that was drawn at random for grading. Keys are in the order of the draws."""

    review = models.OneToOneField(Review, models.CASCADE, related_name="+")


class GraderAssessment(models.Model):
    grader = models.OneToOneField(Grader, models.CASCADE, primary_key=True, related_name="assessment")
    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    bias = models.FloatField(help_text="In grade points, against the average grader.")
    bias_sd = models.FloatField()
    reliability = models.FloatField(help_text="1 over the variance of their noise; 0 if they ignore reviews.")
    reliability_sd = models.FloatField()
    p_ignores = models.FloatField(help_text="The chance that their grades do not depend on the review.")


class TextVectors(models.Model):
    """The sentence vectors of one text from one encoder."""

    text = models.ForeignKey(Text, models.CASCADE, related_name="vectors", db_index=False)
    encoder = models.CharField(max_length=500)
    digest = models.CharField(max_length=32, db_index=True, help_text="Finds the text at other venues.")
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["text", "encoder"], name="one_encoding_per_text")]


class ModelFile(models.Model):
    """A trained model's file: one that was brought here to start from, or one trained here to take away."""

    venue = models.ForeignKey(Venue, models.CASCADE, related_name="model_files")
    name = models.CharField(max_length=255)
    trained_here = models.BooleanField(default=False)
    digest = models.CharField(max_length=64)
    data = models.BinaryField()
    created_at = models.DateTimeField(default=timezone.now)
