from django.db import models
from django.utils import timezone

from inference.reader.results import KINDS
from venues.models import Member, Paper, Review, Text, Venue


class Flag(models.Model):
    """A reason to look at a review or, where `review` is empty, at a paper."""

    # Roughly in order of urgency.
    class Kind(models.TextChoices):
        OFFENSIVE = "offensive", "Offensive"
        UNFAIR = "unfair", "Unfair"
        ETHICS = "ethics", "Ethics concern"
        UNENTERED_SCORE = "unentered_score", "Score not entered"
        WEAK = "weak", "Weak"
        RAISED = "raised", "Flagged by a person"
        ESCALATE = "escalate", "Alleges misconduct"
        TONE = "tone", "Harsh wording"
        DECLINES = "declines", "Declines to judge"
        OFF_TOPIC = "off_topic", "About another paper"
        BROKEN = "broken", "Unfinished or pasted"
        CITATION_DEMAND = "citation_demand", "Demands citations"
        MISMATCH = "mismatch", "Score at odds with text"
        UNSUPPORTED = "unsupported", "Unsupported claim"
        THIN = "thin", "Says little"
        DUPLICATE = "duplicate", "Duplicated"
        AUTHOR_REPORT = "author_report", "Reported by the authors"
        POOR_RATING = "poor_rating", "Rated poorly"
        SHORT = "short", "Very short"
        MISSING = "missing", "Missing reviews"
        SPLIT = "split", "Split scores"
        LOW_CONFIDENCE = "low_confidence", "Low confidence"
        GREY_ZONE = "grey_zone", "Grey zone"
        UNANSWERED = "unanswered", "Rebuttal not answered"
        DISSENT = "dissent", "Dissent"  # no fault, and listed apart

    class State(models.TextChoices):
        OPEN = "open"
        CONFIRMED = "confirmed"
        DISMISSED = "dismissed"
        REQUESTED = "requested", "Revision requested"

    FROM_GRADES = (Kind.OFFENSIVE, Kind.UNFAIR, Kind.WEAK)
    FROM_TEXT = (Kind.TONE, Kind.DUPLICATE, Kind.SHORT)
    FROM_READER = tuple(map(Kind, KINDS))
    # What people said in the conference system, each kind with who said it.
    FROM_PEOPLE = {Kind.ETHICS: "committee", Kind.AUTHOR_REPORT: "authors", Kind.POOR_RATING: "committee"}
    # Nobody learns how their own review was judged from these.
    JUDGEMENTS = (*FROM_GRADES, Kind.AUTHOR_REPORT, Kind.POOR_RATING)
    # These say nothing against the review, so nobody is asked to revise or to grade it for them.
    NO_FAULT = (Kind.DISSENT, Kind.ESCALATE, Kind.ETHICS, Kind.LOW_CONFIDENCE)
    # These help to decide a paper, ask for nothing themselves, and clear once it is decided.
    CONTEXT = (Kind.GREY_ZONE, Kind.LOW_CONFIDENCE)
    # These matter whatever becomes of the paper.
    URGENT = (Kind.OFFENSIVE, Kind.TONE, Kind.ESCALATE, Kind.ETHICS)

    venue = models.ForeignKey(Venue, models.CASCADE, related_name="flags")
    paper = models.ForeignKey(Paper, models.CASCADE, related_name="flags")
    review = models.ForeignKey(Review, models.CASCADE, null=True, related_name="flags")
    kind = models.CharField(max_length=20, choices=Kind)
    reason = models.TextField()
    quote = models.TextField(blank=True)
    criteria = models.CharField(max_length=100, blank=True, help_text="Separated by spaces.")
    priority = models.FloatField(help_text="Lowest first.")
    raised_by = models.CharField(max_length=255, blank=True, help_text="Empty unless a person raised it.")

    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    confirmed_at = models.DateTimeField(null=True, help_text="Outlasts a request to revise.")
    basis = models.CharField(
        max_length=32, help_text="A hash of the reviews. The flag reopens if it changes."
    )
    # A flag whose cause has gone is kept, so that it stays dismissed if the cause comes back.
    active = models.BooleanField(default=True)
    chairs_only = models.BooleanField(default=False)
    raised_at = models.DateTimeField(null=True, help_text="Empty if it was among the venue's first findings.")

    class Meta:
        # In the report's order, and with all that its counts read.
        indexes = [models.Index(fields=["venue", "state", "priority", "id", "kind", "active", "paper"])]

    @property
    def source(self) -> str:
        if self.kind in self.FROM_READER:
            return "reader"
        if self.kind in self.FROM_GRADES:
            return "grades"
        if self.kind in self.FROM_PEOPLE:
            return self.FROM_PEOPLE[self.Kind(self.kind)]
        if self.kind == self.Kind.RAISED:
            return "person"
        return "ranking" if self.kind == self.Kind.GREY_ZONE else "rule"

    @property
    def colour(self) -> str:
        if self.kind in (*self.FROM_GRADES, self.Kind.ESCALATE, self.Kind.TONE, self.Kind.ETHICS):
            return "bad"
        faults = (*self.FROM_TEXT, *self.FROM_READER, *self.FROM_PEOPLE, self.Kind.RAISED)
        return "warning" if self.kind in faults else "info"

    @property
    def is_fault(self) -> bool:
        return self.kind not in self.NO_FAULT


class FlagVersions(models.Model):
    """Which version of its inputs each check last saw."""

    venue = models.OneToOneField(Venue, models.CASCADE, related_name="+")
    versions = models.JSONField(default=dict)


class RevisionRequest(models.Model):
    """A chair's words to a reviewer. An edit to the review answers it, and only a person closes it."""

    class Ending(models.TextChoices):
        ACCEPTED = "accepted", "Revision accepted"
        WITHDRAWN = "withdrawn", "Request withdrawn"
        REPLACED = "replaced", "Replaced by a newer request"

    review = models.ForeignKey(Review, models.CASCADE, related_name="revision_requests")
    # What the review said when it was asked. A label, since an import may renumber a scale of words.
    text = models.ForeignKey(Text, models.RESTRICT, related_name="+")
    score_label = models.TextField(blank=True)
    message = models.TextField()
    asked_by = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    due = models.DateField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
    mailed_at = models.DateTimeField(null=True)
    reminded_at = models.DateTimeField(null=True)
    closed_at = models.DateTimeField(null=True)
    ending = models.CharField(max_length=10, choices=Ending, blank=True)
