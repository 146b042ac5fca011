from functools import cached_property
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from desk.exports.grade_tables import GRADER_FIGURES
from grading.counts import count_grades_of, visible_graders
from grading.grades import set_exclusion, visible_grades, with_unused_because
from grading.models import Grade, Grader
from inference.assessment.machine_grades import machine_report
from inference.concern.machines import Trust
from inference.models.assessment import GraderAssessment
from inference.models.runs import Run
from inference.runs import latest_run
from peerlens.api.bodies import page_of
from peerlens.api.fields import Input, optional_text
from peerlens.api.operations import AREA_CHAIRS, CHAIRS, operation
from venues.access import Viewer


class AnswersSerializer(serializers.ModelSerializer):
    ratings = serializers.DictField(child=serializers.FloatField(), help_text="By criterion, from 1 to 4.")
    quotes = serializers.DictField(
        child=serializers.CharField(allow_null=True), help_text="By criterion; null is “no such passage”."
    )

    class Meta:
        model = Grade
        fields = ["version", "overall", "ratings", "quotes", "feedback"]


class GradeSerializer(AnswersSerializer):
    review_id = serializers.CharField(source="review.external_id")
    grader_id = serializers.CharField(source="grader.external_id", help_text="For a member, a pseudonym.")
    unused_because = serializers.CharField(help_text="Empty if the models learn from it.")

    class Meta(AnswersSerializer.Meta):
        fields = ["id", "review_id", "grader_id", *AnswersSerializer.Meta.fields]
        fields += ["excluded_reason", "unused_because", "by_machine"]


class GradeQuery(Input):
    review_id = optional_text()
    grader_id = optional_text()


class Exclusion(Input):
    excluded_reason = serializers.CharField(
        max_length=255, allow_blank=True, help_text="Why to leave it out. Empty counts it again."
    )


@operation(AREA_CHAIRS, GradeSerializer, takes=GradeQuery, paged=True)
def list_grades(viewer: Viewer, review_id: str, grader_id: str) -> QuerySet[Grade]:
    """List the current grades

    Those of your own reviews are never among them.
    """
    grades = with_unused_because(visible_grades(viewer)).filter(current=True).order_by("pk")
    if review_id:
        grades = grades.filter(review__in=viewer.venue.reviews.filter(external_id=review_id))
    if grader_id:
        grades = grades.filter(grader__in=viewer.venue.graders.filter(external_id=grader_id))
    return grades.prefetch_related("review", "grader")


@operation(CHAIRS, GradeSerializer, takes=Exclusion)
def change_grade(viewer: Viewer, pk: int, excluded_reason: str) -> Grade:
    """Leave a grade out of the models, or count it again"""
    grade = get_object_or_404(visible_grades(viewer), pk=pk, current=True)
    set_exclusion(viewer, grade, excluded_reason)
    return with_unused_because(visible_grades(viewer)).get(pk=pk)


class GraderFiguresSerializer(serializers.ModelSerializer):
    class Meta:
        model = GraderAssessment
        fields = GRADER_FIGURES


class MachineSerializer(serializers.Serializer):
    trust = serializers.ChoiceField([trust.value for trust in Trust])
    advice = serializers.CharField()
    shared = serializers.IntegerField(help_text="The reviews that people have graded too.")
    correlation = serializers.FloatField(allow_null=True, help_text="With people's grades.")
    low = serializers.FloatField(allow_null=True, help_text="With `high`, its 90% interval.")
    high = serializers.FloatField(allow_null=True)


class GraderSerializer(serializers.ModelSerializer):
    grader_id = serializers.CharField(source="external_id")
    n_grades = serializers.SerializerMethodField()
    figures = GraderFiguresSerializer(source="assessment", allow_null=True)
    machine = serializers.SerializerMethodField(help_text="Null for a person.")

    class Meta:
        model = Grader
        fields = ["grader_id", "source", "n_grades", "figures", "machine"]

    @extend_schema_field(MachineSerializer(allow_null=True))
    def get_machine(self, grader: Grader) -> dict[str, Any] | None:
        run = latest_run(self.context["viewer"].venue, Run.Kind.ASSESSMENT) if grader.is_machine else None
        report = machine_report(grader, run)
        return MachineSerializer(report).data if report else None

    @cached_property
    def counts(self) -> dict[int, int]:
        return count_grades_of(self.context["viewer"], page_of(self))

    def get_n_grades(self, grader: Grader) -> int:
        return self.counts.get(grader.pk, 0)


@operation(CHAIRS, GraderSerializer, paged=True, shows=Run.Kind.ASSESSMENT)
def list_graders(viewer: Viewer) -> QuerySet[Grader]:
    """List graders with their bias and reliability"""
    return visible_graders(viewer).select_related("assessment").order_by("external_id")
