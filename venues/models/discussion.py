from django.db import models

from venues.models.submissions import Paper, Review
from venues.models.venue import Venue


class Abstract(models.Model):
    """Apart from its paper, so that lists of papers stay light."""

    paper = models.OneToOneField(Paper, models.CASCADE, related_name="abstract")
    text = models.TextField()


class Post(models.Model):
    """Something said about a paper in the conference system, other than a review. No model reads it."""

    class Kind(models.TextChoices):
        META_REVIEW = "meta_review", "Meta-review"
        REBUTTAL = "rebuttal", "Rebuttal"
        COMMENT = "comment", "Comment"
        ETHICS = "ethics", "Ethics"
        REPORT = "report", "Authors' report"

    class Role(models.TextChoices):
        AUTHOR = "author", "The authors"
        REVIEWER = "reviewer", "A reviewer"
        AREA_CHAIR = "area_chair", "An area chair"
        CHAIR = "chair", "The chairs"
        COMMITTEE = "committee", "A committee member"
        PUBLIC = "public", "A member of the public"

    venue = models.ForeignKey(Venue, models.CASCADE, related_name="posts")
    paper = models.ForeignKey(Paper, models.CASCADE, related_name="posts")
    external_id = models.CharField(max_length=255)
    source = models.CharField(max_length=20, blank=True, help_text="The kind of export that lists it.")
    kind = models.CharField(max_length=12, choices=Kind)
    role = models.CharField(max_length=12, choices=Role, help_text="Of its writer, whose name is not kept.")
    by_writer_of = models.ForeignKey(Review, models.CASCADE, null=True, related_name="writers_posts")
    about = models.ForeignKey(
        Review,
        models.CASCADE,
        null=True,
        related_name="replies",
        help_text="The review that heads its thread.",
    )
    readers = models.CharField(
        max_length=60,
        blank=True,
        help_text="Who sees it there besides chairs: see `parsers.records.Readers`.",
    )
    raises_flag = models.BooleanField(default=False)
    posted_at = models.DateTimeField(null=True)
    arrived_at = models.DateTimeField(null=True, help_text="Empty if it came with the first reviews.")
    digest = models.CharField(max_length=32, help_text="Of all that an import compares.")
    body = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["paper", "external_id"], name="one_post_per_id")]
        indexes = [models.Index(fields=["venue", "arrived_at"])]

    @property
    def writer(self) -> str:
        if self.by_writer_of:
            return f"The writer of review {self.by_writer_of.external_id}"
        return self.get_role_display()
