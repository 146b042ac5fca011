from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from desk.meeting import recommendations
from desk.models import Recommendation
from peerlens.api.fields import Input, optional_choice, optional_text
from peerlens.api.operations import AREA_CHAIRS, operation
from venues.access import Viewer


class RecommendationSerializer(serializers.Serializer):
    paper_id = serializers.CharField(source="paper.external_id")
    verdict = serializers.ChoiceField(Recommendation.Verdict.choices, allow_blank=True)
    note = serializers.CharField(allow_blank=True)
    author = serializers.SerializerMethodField()
    at = serializers.SerializerMethodField()
    version = serializers.SerializerMethodField()

    def get_author(self, recommendation: Recommendation) -> str:
        return str(recommendation.author or "") if recommendation.pk else ""

    def get_at(self, recommendation: Recommendation) -> str | None:
        return recommendation.at.isoformat() if recommendation.pk else None

    def get_version(self, recommendation: Recommendation) -> str:
        return recommendations.version_of(recommendation)


class RecommendationQuery(Input):
    verdict = optional_choice(Recommendation.Verdict.choices)


class NewRecommendation(Input):
    verdict = serializers.ChoiceField(Recommendation.Verdict.choices, allow_blank=True)
    note = optional_text(max_length=recommendations.LONGEST_NOTE)
    version = serializers.CharField(
        required=False, help_text="As you read it. If it has changed since, nothing is stored."
    )


@operation(AREA_CHAIRS, RecommendationSerializer, takes=RecommendationQuery, paged=True)
def list_recommendations(viewer: Viewer, verdict: str) -> QuerySet[Recommendation]:
    """List area chairs' recommendations"""
    found = (
        recommendations.visible_recommendations(viewer).select_related("paper", "author").order_by("paper")
    )
    return found.filter(verdict=verdict) if verdict else found


@operation(AREA_CHAIRS, RecommendationSerializer)
def get_recommendation(viewer: Viewer, pk: int) -> Recommendation:
    """Read a paper's recommendation

    The verdict and the note are empty if it has none.
    """
    return recommendations.recommendation_of(get_object_or_404(viewer.papers(), pk=pk))


@operation(AREA_CHAIRS, RecommendationSerializer, takes=NewRecommendation)
def set_recommendation(
    viewer: Viewer, pk: int, verdict: str, note: str, version: str | None = None
) -> Recommendation:
    """Record a paper's recommendation and note

    It replaces the earlier one. An empty verdict with an empty note removes it.
    """
    return recommendations.recommend(
        viewer, get_object_or_404(viewer.papers(), pk=pk), verdict, note, version
    )
