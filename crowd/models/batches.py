from decimal import Decimal

from django.db import models
from django.urls import reverse

from crowd.models.fields import between, completion_code, money
from jobs.errors import UserError


class Batch(models.Model):
    """Some of a venue's reviews, sent out for grading through one channel on one set of terms."""

    class State(models.TextChoices):
        DRAFT = "draft"
        RUNNING = "running"
        PAUSED = "paused"
        STOPPED = "stopped"
        DONE = "done"

    class Statement(models.TextChoices):
        PUBLIC = "public", "These reviews are public."
        AGREED = "agreed", "Their writers agreed that people outside the committee may read these reviews."

    class Doubtful(models.TextChoices):
        PAY = "pay", "Pay for it, leave it out of the results and replace it"
        HOLD = "hold", "Leave it out and replace it, and let a person decide on the pay"

    venue = models.ForeignKey("venues.Venue", models.CASCADE, related_name="batches")
    name = models.CharField(max_length=100)
    channel = models.CharField(max_length=20)
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    # Where a real marketplace's ids are valid. Empty for the practice marketplace and for other channels.
    endpoint = models.URLField(blank=True)

    graders_per_review = models.PositiveSmallIntegerField(default=3, validators=between(1, 200))
    reviews_per_person = models.PositiveIntegerField(default=1, validators=between(1, 500_000))
    minutes = models.PositiveSmallIntegerField(
        default=12, validators=between(1, 120), help_text="For one review."
    )
    days_open = models.PositiveSmallIntegerField(default=7, validators=between(1, 365))
    reward = money(validators=between(0, 1000), help_text="For one review.")
    currency = models.CharField(max_length=3, default="USD")
    budget = money(validators=between(0, 10**9))
    confirmed_cost = money()
    options = models.JSONField(default=dict, blank=True, help_text="What only its channel understands.")
    completion_code = models.CharField(max_length=20, default=completion_code)

    contact = models.EmailField(blank=True)
    consent_text = models.TextField(blank=True)
    statement = models.CharField(max_length=10, choices=Statement, blank=True)
    statement_by = models.CharField(max_length=254, blank=True)

    doubtful = models.CharField(max_length=10, choices=Doubtful, default=Doubtful.PAY)
    has_gold = models.BooleanField(default=False)
    exclude_marked = models.BooleanField(default=False)
    stop_at_sd = models.FloatField(null=True, blank=True, validators=between(0.05, 1))
    adaptive = models.BooleanField(
        default=False, help_text="A review gets further graders only while its verdict is open."
    )
    grade_limit = models.PositiveIntegerField(
        default=0, help_text="The most grades that an adaptive one asks for."
    )
    judged_for = models.CharField(
        max_length=32, blank=True, help_text="A digest of what its verdicts rest on."
    )
    sample = models.JSONField(
        default=list, blank=True, help_text="The ids of the reviews drawn at random, until it is published."
    )
    rehearsed = models.BooleanField(default=False, help_text="Simulated workers have taken part.")
    restored = models.BooleanField(default=False, help_text="From an archive, so a record only.")

    created_at = models.DateTimeField(auto_now_add=True)
    published_at = models.DateTimeField(null=True, blank=True)
    paused_at = models.DateTimeField(null=True, blank=True)
    closes_at = models.DateTimeField(null=True, blank=True)
    synced_at = models.DateTimeField(null=True, blank=True)
    weighed_at = models.DateTimeField(
        null=True, blank=True, help_text="The grades last held to `stop_at_sd`."
    )
    sync_error = models.TextField(blank=True)

    class Meta:
        ordering = ["-pk"]
        verbose_name_plural = "batches"

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("crowd:batch", args=[self.venue.slug, self.pk])

    def require_original(self) -> None:
        """The installation that a restored batch came from may still be paying for it."""
        if self.restored:
            raise UserError(f"{self.name} was restored from an archive. It is a record only.")

    def require_published(self) -> None:
        if self.state == self.State.DRAFT:
            raise UserError(f"{self.name} is a draft. Publish it first.")

    @property
    def is_over(self) -> bool:
        return self.state in (self.State.STOPPED, self.State.DONE)

    @property
    def hourly_pay(self) -> Decimal:
        return self.reward * 60 / self.minutes


class Item(models.Model):
    """A review in a batch. It has `wanted` places for graders, of which tasks hold `taken`."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="items")
    review = models.ForeignKey("venues.Review", models.CASCADE, related_name="batch_items")
    position = models.PositiveIntegerField(help_text="0 for the review that most needs grades.")
    wanted = models.PositiveSmallIntegerField()
    taken = models.PositiveSmallIntegerField(default=0)
    closed = models.BooleanField(default=False, help_text="Its quality is known well enough already.")
    # These three are for adaptive batches.
    most = models.PositiveSmallIntegerField(default=0, help_text="How far `wanted` may rise.")
    settled = models.BooleanField(default=False, help_text="It has given back the places beyond `wanted`.")
    joined = models.BooleanField(default=False, help_text="It came in on places that others freed.")
    # These two are for a model's batch.
    failures = models.PositiveSmallIntegerField(default=0, help_text="Rounds that gave no usable answer.")
    problem = models.TextField(blank=True, help_text="Why the last one gave none.")
    gold = models.FloatField(null=True, blank=True, help_text="A known grade, which tests the graders.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["batch", "review"], name="review_once_a_batch"),
            models.CheckConstraint(
                condition=models.Q(taken__lte=models.F("wanted")), name="never_overfilled"
            ),
        ]
        indexes = [models.Index(fields=["batch", "taken", "position"])]
