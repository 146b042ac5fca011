from collections.abc import Mapping
from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from crowd.models import Task
from crowd.models.peers import PooledFeedback
from crowd.peers import feedback, queue, rules
from grading.forms import MAX_TEXT, RECOMMENDATIONS, GradeForm
from grading.models import Grade
from grading.rubric import BEST, CRITERIA, QUOTED, WORST
from grading.shown_review import show_review
from grading.wording import rubric_for
from inference.models.attention import RevisionRequest
from peerlens.api.errors import require_valid
from peerlens.api.fields import Input, optional_choice, optional_text
from peerlens.api.operations import COMMITTEE, operation
from peerlens.api.v1.grades import AnswersSerializer
from peerlens.api.v1.reviews import RevisionRequestSerializer
from venues.access import Viewer


class TaskSerializer(serializers.ModelSerializer):
    paper_id = serializers.CharField(source="item.review.paper.external_id")
    title = serializers.CharField(source="item.review.paper.title")
    form = serializers.ChoiceField(rules.Form.choices, source="batch.options.form")
    closes_at = serializers.DateTimeField(source="batch.closes_at")
    grade = AnswersSerializer(allow_null=True)

    class Meta:
        model = Task
        fields = ["id", "state", "paper_id", "title", "form", "closes_at", "grade"]


class ShownReviewSerializer(serializers.Serializer):
    text = serializers.CharField(help_text="With names and emails masked.")
    score = serializers.CharField()
    confidence = serializers.CharField()
    scale = serializers.CharField()
    digest = serializers.CharField(help_text="Send it back with the grade, as `text_digest`.")


class TaskInFullSerializer(TaskSerializer):
    review = serializers.SerializerMethodField()

    class Meta(TaskSerializer.Meta):
        fields = [*TaskSerializer.Meta.fields, "review"]

    @extend_schema_field(ShownReviewSerializer)
    def get_review(self, task: Task) -> Mapping[str, Any]:
        return ShownReviewSerializer(show_review(task.item.review)).data


class Ratings(Input):
    def get_fields(self) -> dict[str, serializers.Field]:
        return {key: serializers.IntegerField(min_value=WORST, max_value=BEST) for key in CRITERIA}


class Quotes(Input):
    """Words from the review, or null for “no such passage”. The short form needs them only for a
    fairness or an offensiveness of 2 or lower."""

    def get_fields(self) -> dict[str, serializers.Field]:
        options: dict[str, Any] = {"max_length": MAX_TEXT, "required": False, "allow_null": True}
        return {key: serializers.CharField(**options) for key in QUOTED}


class NewGrade(Input):
    ratings = Ratings()
    quotes = Quotes(default=dict)
    recommendation = optional_choice(list(RECOMMENDATIONS), "On the full form: what the review recommends.")
    feedback = optional_text("On the full form.", MAX_TEXT)
    text_digest = optional_text("If the review has been edited since, the grade is refused.")


@operation(COMMITTEE, TaskSerializer, paged=True)
def list_tasks(viewer: Viewer) -> QuerySet[Task]:
    """List the reviews that you can grade, or grade again"""
    return queue.open_tasks_of(viewer)


@operation(COMMITTEE, TaskInFullSerializer)
def get_task(viewer: Viewer, pk: int) -> Task:
    """Read a task of yours, with its review"""
    return get_object_or_404(queue.open_tasks_of(viewer), pk=pk)


@operation(COMMITTEE, AnswersSerializer, takes=NewGrade)
def grade_task(
    viewer: Viewer, pk: int, ratings: dict[str, int], quotes: dict[str, str | None], **rest: str
) -> Grade:
    """Grade a review, or revise your grade"""
    task = get_object_or_404(queue.tasks_of(viewer), pk=pk)
    typed: dict[str, Any] = {**ratings, **rest}
    for key, quote in quotes.items():
        typed |= {f"{key}_quote": quote, f"{key}_no_quote": quote is None}
    full = task.batch.options["form"] == rules.Form.FULL
    form = GradeForm(typed, shown=show_review(task.item.review), rubric=rubric_for(viewer.venue), full=full)
    require_valid(form, {f"{key}_quote": f"quotes.{key}" for key in QUOTED})
    return queue.submit(viewer, task, form.answers())


class Refusal(Input):
    conflict = serializers.BooleanField(default=False, help_text="Record a conflict with the paper.")


@operation(COMMITTEE, takes=Refusal)
def decline_task(viewer: Viewer, pk: int, conflict: bool) -> None:
    """Skip a task, or declare a conflict"""
    task = get_object_or_404(queue.tasks_of(viewer), pk=pk)
    (queue.declare_conflict if conflict else queue.skip)(viewer, task)


class OptOut(Input):
    opted_out = serializers.BooleanField()


@operation(COMMITTEE, OptOut)
def get_opt_out(viewer: Viewer) -> dict[str, bool]:
    """Say whether you have opted out of grading"""
    assert viewer.member
    return {"opted_out": queue.has_opted_out(viewer.member)}


@operation(COMMITTEE, OptOut, takes=OptOut)
def set_opt_out(viewer: Viewer, opted_out: bool) -> dict[str, bool]:
    """Opt out of tasks and mail, or back in"""
    assert viewer.member
    (queue.opt_out if opted_out else queue.opt_in)(viewer.member)
    return {"opted_out": opted_out}


@operation(COMMITTEE, RevisionRequestSerializer, paged=True)
def list_revision_requests(viewer: Viewer) -> QuerySet[RevisionRequest]:
    """List the requests to revise your own reviews"""
    return queue.revision_requests(viewer)


class FeedbackSerializer(serializers.Serializer):
    ratings = serializers.DictField(child=serializers.FloatField(), help_text="2 stands for 2 or lower.")
    typical = serializers.DictField(child=serializers.FloatField(), source="release.typical")
    note = serializers.CharField(source="release.note")


@operation(COMMITTEE, FeedbackSerializer)
def get_feedback(viewer: Viewer) -> PooledFeedback:
    """Read how your reviews were graded, pooled, once the chairs have released it"""
    if pool := feedback.feedback_of(viewer):
        return pool
    raise Http404
