import hashlib

from django.db import models

from venues.models.people import Member
from venues.models.venue import Venue


class Paper(models.Model):
    class Status(models.TextChoices):
        ACTIVE = "active", "Under review"
        WITHDRAWN = "withdrawn", "Withdrawn"
        DESK_REJECTED = "desk_rejected", "Desk-rejected"

    class Outcome(models.TextChoices):
        ACCEPT = "accept", "Accepted"
        REJECT = "reject", "Rejected"

    venue = models.ForeignKey(Venue, models.CASCADE, related_name="papers")
    external_id = models.CharField(max_length=255)
    source_id = models.CharField(max_length=255, blank=True, help_text="OpenReview's forum id.")
    title = models.TextField(blank=True)
    track = models.CharField(max_length=255, blank=True)
    status = models.CharField(max_length=15, choices=Status, default=Status.ACTIVE)
    decision = models.CharField(max_length=255, blank=True, help_text="The venue's own label.")
    outcome = models.CharField(
        max_length=6, choices=Outcome, blank=True, help_text="What the label means; empty if neither."
    )
    metareviews = models.JSONField(
        default=list,
        help_text="The ids of its HotCRP metareviews and their writers, which the CSVs do not mark.",
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["venue", "external_id"], name="one_paper_per_id")]
        # With all that the counts of decisions read.
        indexes = [models.Index(fields=["venue", "decision", "outcome", "status", "id"])]


class Text(models.Model):
    """A text, stored once and never changed, so that a grade can keep pointing at what was graded."""

    venue = models.ForeignKey(Venue, models.CASCADE, related_name="texts")
    digest = models.CharField(max_length=32)
    words = models.PositiveIntegerField()
    body = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["venue", "digest"], name="one_text_per_digest")]

    @staticmethod
    def digest_of(body: str) -> str:
        return hashlib.blake2b(body.encode(), digest_size=16).hexdigest()


class Review(models.Model):
    venue = models.ForeignKey(Venue, models.CASCADE, related_name="reviews")
    paper = models.ForeignKey(Paper, models.CASCADE, related_name="reviews")
    external_id = models.CharField(max_length=255)
    source_id = models.CharField(max_length=255, blank=True, help_text="HotCRP's review id, if it is known.")
    reviewer = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="reviews")
    delegated_by = models.ForeignKey(
        Member, models.SET_NULL, null=True, related_name="+", help_text="Who answers for a subreviewer."
    )
    score = models.FloatField(null=True, help_text="A value of the venue's scale. Missing is not zero.")
    confidence = models.FloatField(null=True, help_text="Higher is surer.")
    text = models.ForeignKey(Text, models.RESTRICT, related_name="reviews", help_text="What graders may see.")
    remarks = models.ForeignKey(
        Text, models.RESTRICT, null=True, related_name="+", help_text="Fields that graders never see."
    )
    ratings = models.JSONField(default=list, help_text="Ratings from the conference system; only shown.")
    removed = models.BooleanField(default=False, help_text="Gone from the export; kept for its grades.")
    set_aside_at = models.DateTimeField(null=True, help_text="Since when its score has not counted.")
    set_aside_by = models.CharField(max_length=255, blank=True)
    set_aside_reason = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["venue", "external_id"], name="one_review_per_id")]

    @property
    def counted_score(self) -> float | None:
        return None if self.set_aside_at else self.score


# `Review.counted_score` in queries: a filter for the reviews that have one, and the value itself.
SCORE_COUNTS = models.Q(score__isnull=False, set_aside_at__isnull=True)
COUNTED_SCORE = models.Case(models.When(SCORE_COUNTS, then="score"), output_field=models.FloatField())


class Relation(models.Model):
    class Kind(models.TextChoices):
        AUTHOR = "author", "Author"
        CONFLICT = "conflict", "Conflict"
        AREA_CHAIR = "area_chair", "Area chair"
        ASSIGNED = "assigned", "Assigned reviewer"

    CONFLICTING = (Kind.AUTHOR, Kind.CONFLICT)

    paper = models.ForeignKey(Paper, models.CASCADE, related_name="relations")
    member = models.ForeignKey(Member, models.CASCADE, related_name="relations")
    kind = models.CharField(max_length=10, choices=Kind)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["paper", "member", "kind"], name="one_relation")]
