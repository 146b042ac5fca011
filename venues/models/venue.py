from django.db import models
from django.utils import timezone

from jobs.errors import UserError
from venues.scale import Level, Scale


class Venue(models.Model):
    """One edition of a conference."""

    slug = models.CharField(max_length=64, unique=True)
    name = models.CharField(max_length=200)
    simulated = models.BooleanField(default=False)
    previous = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    slots = models.PositiveIntegerField(null=True, blank=True, help_text="Papers that the venue will accept.")

    levels = models.JSONField(default=list, help_text="[value, label] pairs, worst first.")
    cut = models.FloatField(null=True)
    cut_is_borderline = models.BooleanField(default=False)
    import_settings = models.JSONField(default=dict)

    created_at = models.DateTimeField(default=timezone.now)
    changed_at = models.DateTimeField(
        default=timezone.now, help_text="The last change to papers, scores, texts or who wrote them."
    )

    def __str__(self) -> str:
        return self.name

    @property
    def scale(self) -> Scale:
        if self.cut is None:
            raise UserError(f"{self.name} has no reviews yet. Import them first.")
        return Scale(tuple(Level(*level) for level in self.levels), self.cut, self.cut_is_borderline)
