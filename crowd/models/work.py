from typing import Any

from django.db import models
from django.db.models import Q
from django.utils import timezone

from crowd.models.batches import Batch, Item
from crowd.models.fields import unguessable
from crowd.models.offers import Link, Listing


class Assignment(models.Model):
    """One outsider's part: an MTurk assignment, a Prolific submission, or a visit through a link."""

    class State(models.TextChoices):
        WORKING = "working"
        FINISHED = "finished", "Finished here"
        # A marketplace's word alone sets the states below.
        SUBMITTED = "submitted", "Handed in"
        APPROVED = "approved"
        REJECTED = "rejected"
        RETURNED = "returned"
        LAPSED = "lapsed", "Timed out"

    class Decision(models.TextChoices):
        APPROVE = "approve"
        REJECT = "reject"
        ASK_RETURN = "ask_return", "Ask for a return"

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="assignments")
    listing = models.ForeignKey(Listing, models.CASCADE, null=True, related_name="assignments")
    link = models.ForeignKey(Link, models.CASCADE, null=True, related_name="assignments")
    grader = models.ForeignKey("grading.Grader", models.CASCADE, related_name="assignments")
    worker = models.CharField(max_length=100, help_text="The person's id on the channel.")
    external_id = models.CharField(max_length=100)
    token = models.CharField(max_length=32, default=unguessable, unique=True)
    simulated = models.BooleanField(default=False)
    graded = models.PositiveIntegerField(default=0)
    skipped = models.PositiveSmallIntegerField(default=0)
    stopped_early = models.BooleanField(default=False, help_text="They chose to finish before the end.")

    state = models.CharField(max_length=10, choices=State, default=State.WORKING)
    # What we mean the marketplace to do, kept until it confirms or refuses.
    decision = models.CharField(max_length=10, choices=Decision, blank=True)
    reason = models.TextField(blank=True)
    ground = models.CharField(max_length=30, blank=True, help_text="The marketplace's name for the reason.")

    started_at = models.DateTimeField(default=timezone.now)
    consented_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)
    deadline = models.DateTimeField(null=True)
    pays_itself_at = models.DateTimeField(null=True, help_text="When the marketplace approves it unasked.")

    class Meta:
        constraints = [
            # MTurk gives the id of an abandoned assignment to the next worker.
            models.UniqueConstraint(fields=["listing", "external_id", "worker"], name="once_a_listing"),
            models.UniqueConstraint(fields=["link", "external_id"], name="once_a_link"),
        ]

    def new_task(self, item_id: int, **fields: Any) -> "Task":
        turn = self.graded + self.skipped
        return Task.objects.create(
            assignment=self,
            batch_id=self.batch_id,
            grader_id=self.grader_id,
            item_id=item_id,
            turn=turn,
            **fields,
        )


class Task(models.Model):
    """One grader's work on one review, from the lease to the recorded grade. Tasks are never deleted."""

    class State(models.TextChoices):
        OPEN = "open"
        SKIPPED = "skipped"
        ANSWERED = "answered", "Awaiting confirmation"
        RECORDED = "recorded"

    item = models.ForeignKey(Item, models.CASCADE, related_name="tasks")
    # The item's batch again, so that a large batch's progress is read from one index.
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="tasks", db_index=False)
    grader = models.ForeignKey("grading.Grader", models.CASCADE, related_name="tasks")
    assignment = models.ForeignKey(Assignment, models.CASCADE, null=True, related_name="tasks")
    turn = models.PositiveIntegerField(default=0, help_text="How many of the assignment's tasks came before.")
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    # Changed only in crowd.leases, which keeps Item.taken in step.
    holds_place = models.BooleanField(default=False)
    leased_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True, help_text="Empty once answered, or for no time limit.")
    told_at = models.DateTimeField(null=True, help_text="When a member was mailed about it.")

    # An outsider's answers wait here, with the text that they graded, until the work is confirmed.
    answers = models.JSONField(null=True)
    text = models.ForeignKey("venues.Text", models.RESTRICT, null=True, related_name="+")
    seconds = models.FloatField(null=True)
    marks = models.JSONField(default=list)
    grade = models.ForeignKey("grading.Grade", models.SET_NULL, null=True, related_name="tasks")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["item", "grader"], condition=Q(holds_place=True), name="one_place_a_grader"
            ),
            # Two tabs that ask for the next review at once cannot both get one.
            models.UniqueConstraint(fields=["assignment", "turn"], name="one_task_a_turn"),
        ]
        indexes = [
            models.Index(fields=["grader", "item"]),
            models.Index(fields=["batch", "state", "holds_place", "grader"]),
            models.Index(fields=["expires_at"], condition=Q(holds_place=True), name="running_leases"),
        ]
