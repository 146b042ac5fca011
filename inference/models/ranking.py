"""What `rank` stores. Only the latest ranking's results are kept; earlier ones keep their `Run` row."""

from django.db import models

from inference.models.runs import Run
from venues.models import Member, Venue


class StoredStandings(models.Model):
    """A run's `Standings`. They are one value, since each viewer's ranks are worked out from all of them."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="+")
    arrays = models.BinaryField(help_text="In NumPy's npz format.")
    review_effects = models.BinaryField(default=b"", help_text="A ranking's `ReviewEffects`, in that format.")


class LineSides(models.Model):
    """Where each paper last clearly stood, for `inference.ranking.crossings`."""

    venue = models.OneToOneField(Venue, models.CASCADE, related_name="+")
    places = models.PositiveIntegerField()
    sides = models.JSONField(help_text="By the papers' own ids.")


class ReviewerEstimate(models.Model):
    """Posterior means with 90% intervals."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    member = models.ForeignKey(Member, models.CASCADE, related_name="ranking_estimates")
    leniency = models.FloatField(null=True, help_text="In score points. BOPA has none.")
    leniency_low = models.FloatField(null=True)
    leniency_high = models.FloatField(null=True)
    precision = models.FloatField(help_text="Or BOPA's reliability. The usual reviewer has 1.")
    precision_low = models.FloatField()
    precision_high = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "member"], name="one_estimate_per_reviewer")]
