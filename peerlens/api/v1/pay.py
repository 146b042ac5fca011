from decimal import Decimal

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from crowd import decisions
from crowd.jobs import start_sync
from crowd.models import Assignment, Batch, Mismatch, Payment, Task
from crowd.visibility import (
    require_sees_workers,
    visible_assignments,
    visible_mismatches,
    visible_payments,
    visible_tasks,
)
from jobs.models import Job
from peerlens.api.fields import Input, money, optional_choice, optional_text, row_id, texts
from peerlens.api.operations import CHAIRS, operation
from peerlens.api.v1.batches import outside_batch
from peerlens.api.v1.jobs import JobSerializer
from venues.access import Viewer


class AssignmentSerializer(serializers.ModelSerializer):
    actions = serializers.SerializerMethodField(help_text="What you can decide now.")

    class Meta:
        model = Assignment
        fields = ["id", "worker", "state", "decision", "reason", "simulated", "actions"]
        fields += ["started_at", "finished_at"]

    def get_actions(self, assignment: Assignment) -> list[str]:
        return list(decisions.actions_for(assignment))


class AssignmentQuery(Input):
    worker = optional_text()
    state = optional_choice(Assignment.State.choices)


@operation(CHAIRS, AssignmentSerializer, takes=AssignmentQuery, paged=True)
def list_assignments(viewer: Viewer, pk: int, **filters: str) -> QuerySet[Assignment]:
    """List outsiders' turns at a batch, latest first"""
    turns = (
        visible_assignments(viewer, _batch_with_workers(viewer, pk)).prefetch_related("tasks").order_by("-pk")
    )
    return turns.filter(**{name: value for name, value in filters.items() if value})


class WorkSerializer(serializers.ModelSerializer):
    review_id = serializers.CharField(source="item.review.external_id")
    marks = texts(help_text="What the quality checks noticed.")

    class Meta:
        model = Task
        fields = ["id", "assignment", "review_id", "state", "seconds", "marks", "grade"]


class WorkQuery(Input):
    assignment = row_id(required=False)


@operation(CHAIRS, WorkSerializer, takes=WorkQuery, paged=True)
def list_batch_tasks(viewer: Viewer, pk: int, **filters: int) -> QuerySet[Task]:
    """List outsiders' tasks, each one person's work on one review"""
    tasks = visible_tasks(viewer).filter(batch=_batch_with_workers(viewer, pk), **filters)
    return tasks.prefetch_related("item__review").order_by("pk")


class Verdict(Input):
    action = serializers.ChoiceField(decisions.Action.choices)
    reason = optional_text("For the worker, with a rejection or a return.", decisions.LONGEST_REASON)


@operation(CHAIRS, JobSerializer, takes=Verdict, status=202)
def decide_assignment(viewer: Viewer, pk: int, number: int, action: str, reason: str) -> Job:
    """Pay, reject or reverse an assignment"""
    assignment = _assignment(viewer, pk, number)
    decisions.decide(viewer, assignment, action, reason)
    return start_sync(viewer, assignment.batch)


class PaymentSerializer(serializers.ModelSerializer):
    worker = serializers.CharField(source="assignment.worker")

    class Meta:
        model = Payment
        fields = ["id", "assignment", "worker", "kind", "state", "amount", "fee", "reason", "confirmed_at"]


class NewBonus(Input):
    amount = money()
    reason = serializers.CharField(max_length=decisions.LONGEST_REASON)
    key = serializers.RegexField(
        r"^[A-Za-z0-9_-]{1,40}$", help_text="Your name for this bonus. Sent again, it is not paid again."
    )


@operation(CHAIRS, PaymentSerializer, takes=NewBonus, status=201)
def give_bonus(viewer: Viewer, pk: int, number: int, amount: Decimal, reason: str, key: str) -> Payment:
    """Give a bonus"""
    assignment = _assignment(viewer, pk, number)
    payment = decisions.give_bonus(viewer, assignment, amount, reason, key)
    start_sync(viewer, assignment.batch)
    return payment


@operation(CHAIRS, PaymentSerializer, paged=True)
def list_payments(viewer: Viewer, pk: int) -> QuerySet[Payment]:
    """Read a batch's ledger"""
    return visible_payments(viewer, outside_batch(viewer, pk))


class CaseSerializer(serializers.ModelSerializer):
    answers = serializers.SerializerMethodField()

    class Meta:
        model = Mismatch
        fields = ["id", "kind", "detail", "assignment", "payment", "created_at", "resolution", "answers"]

    def get_answers(self, case: Mismatch) -> list[str]:
        return [] if case.resolution else list(decisions.answers_for(case))


class CaseQuery(Input):
    closed = serializers.BooleanField(default=False)


class CaseAnswer(Input):
    answer = serializers.ChoiceField(decisions.Answer.choices)


@operation(CHAIRS, CaseSerializer, takes=CaseQuery, paged=True)
def list_cases(viewer: Viewer, pk: int, closed: bool) -> QuerySet[Mismatch]:
    """List the mismatches that wait for a person's decision"""
    mismatches = visible_mismatches(viewer, outside_batch(viewer, pk))
    return mismatches.exclude(resolution="") if closed else mismatches.filter(resolution="")


@operation(CHAIRS, JobSerializer, takes=CaseAnswer, status=202)
def resolve_case(viewer: Viewer, pk: int, number: int, answer: str) -> Job:
    """Answer a mismatch"""
    batch = outside_batch(viewer, pk)
    decisions.resolve(viewer, get_object_or_404(visible_mismatches(viewer, batch), pk=number), answer)
    return start_sync(viewer, batch)


def _batch_with_workers(viewer: Viewer, pk: int) -> Batch:
    batch = outside_batch(viewer, pk)
    require_sees_workers(viewer, batch)
    return batch


def _assignment(viewer: Viewer, pk: int, number: int) -> Assignment:
    return get_object_or_404(visible_assignments(viewer, outside_batch(viewer, pk)), pk=number)
