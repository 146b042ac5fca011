from datetime import datetime
from enum import StrEnum

from django.db import models
from django.utils import timezone

from jobs.errors import UserError
from venues.scale import Level, Scale

LEVEL_IDS = "level_ids"  # a key of import_settings


class Part(StrEnum):
    """The parts of a venue that change separately, each with the field that says when it last did."""

    SCORES = "changed_at"  # which papers and reviews there are, who wrote them, their scores and the scale
    TEXTS = "texts_changed_at"  # reviews' texts and remarks, and papers' titles
    DECISIONS = "decisions_changed_at"
    PEOPLE = "people_changed_at"  # names, conflicts and assignments
    DISCUSSION = "discussion_changed_at"  # posts, and the conference system's ratings of reviews
    EDITS = "edited_at"  # whatever a person sets by hand; only the preview of an import rests on it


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
    source_system = models.CharField(max_length=20, blank=True, help_text="That it was last synced with.")
    source_url = models.TextField(blank=True, help_text="What links back to that system begin with.")

    created_at = models.DateTimeField(default=timezone.now)
    changed_at = models.DateTimeField(default=timezone.now)
    texts_changed_at = models.DateTimeField(null=True)
    decisions_changed_at = models.DateTimeField(null=True)
    people_changed_at = models.DateTimeField(null=True)
    discussion_changed_at = models.DateTimeField(null=True)
    edited_at = models.DateTimeField(null=True)
    being_deleted = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.name

    def last_change(self, *parts: Part) -> datetime:
        return max(getattr(self, part) or self.created_at for part in parts)

    def level_id(self, score: float | None) -> float | str | None:
        """Stands for a score's level, and stays the same when a new letter or word renumbers the levels."""
        ids = self.import_settings.get(LEVEL_IDS, {})
        return next((ids.get(label, score) for value, label in self.levels if value == score), score)

    @property
    def scale(self) -> Scale:
        if self.cut is None:
            raise UserError(f"{self.name} has no reviews yet. Import them first.")
        return Scale(tuple(Level(*level) for level in self.levels), self.cut, self.cut_is_borderline)
