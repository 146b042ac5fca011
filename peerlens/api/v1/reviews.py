from typing import Any

from django.db.models import Prefetch, QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from inference.attention import actions, report
from inference.attention.flags import visible_flags
from inference.attention.jobs import bring_flags_up_to_date
from inference.models.assessment import ReviewAssessment
from inference.models.attention import Flag, RevisionRequest
from jobs.errors import UserError
from peerlens.api.fields import Input, optional_choice, optional_text
from peerlens.api.operations import AREA_CHAIRS, operation
from peerlens.api.v1.people import PersonSerializer
from venues.access import Viewer
from venues.models import Member, Review

BEFORE_GRADES = ("p_agrees", "entropy")


class FiguresSerializer(serializers.ModelSerializer):
    """From the latest assessment. On your own review, all that grades could move is null."""

    class Meta:
        model = ReviewAssessment
        fields = [*BEFORE_GRADES, "conformity", "conformity_sd", "n_grades", "quality", "quality_sd"]
        fields += ["quality_low", "quality_high", "weak", "criteria", "text_quality"]
        extra_kwargs = {name: {"allow_null": True} for name in fields}

    def to_representation(self, row: ReviewAssessment) -> dict[str, Any]:
        figures = super().to_representation(row)
        if row.review_id in self.context["viewer"].own_review_ids:
            return {name: figures[name] if name in BEFORE_GRADES else None for name in figures}
        return figures


class ReviewSerializer(serializers.ModelSerializer):
    review_id = serializers.CharField(source="external_id")
    paper_id = serializers.CharField(source="paper.external_id")
    words = serializers.IntegerField(source="text.words")
    flags = serializers.SlugRelatedField[Flag](slug_field="kind", many=True, read_only=True)
    figures = FiguresSerializer(source="assessment", allow_null=True)

    class Meta:
        model = Review
        fields = ["id", "review_id", "paper_id", "score", "confidence", "words", "flags", "figures"]


class RevisionRequestSerializer(serializers.ModelSerializer):
    review_id = serializers.CharField(source="review.external_id")
    paper_id = serializers.CharField(source="review.paper.external_id")

    class Meta:
        model = RevisionRequest
        fields = ["review_id", "paper_id", "message", "created_at", "mailed_at"]


class ReviewInFullSerializer(ReviewSerializer):
    text = serializers.CharField(source="text.body", help_text="What graders may see, before masking.")
    remarks = serializers.SerializerMethodField(help_text="What graders never see. For chairs only.")
    ratings = serializers.SerializerMethodField(help_text="The conference system's, unless it is your own.")
    revision_requests = RevisionRequestSerializer(many=True)

    class Meta(ReviewSerializer.Meta):
        fields = [*ReviewSerializer.Meta.fields, "text", "remarks", "ratings", "revision_requests"]

    def get_remarks(self, review: Review) -> str:
        return review.remarks.body if review.remarks and self.context["viewer"].is_chair else ""

    def get_ratings(self, review: Review) -> list[str]:
        return [] if review.pk in self.context["viewer"].own_review_ids else review.ratings


class ReviewQuery(Input):
    q = optional_text("A review's or a paper's id, or words in the title.")
    in_text = serializers.BooleanField(default=False, help_text="Also look for `q` in the reviews' text.")
    track = optional_text()
    order = optional_choice([(name, label) for name, (label, _) in report.ORDERS.items()])


class Message(Input):
    message = serializers.CharField(max_length=actions.MAX_MESSAGE)


@operation(AREA_CHAIRS, ReviewSerializer, takes=ReviewQuery, paged=True)
def list_reviews(viewer: Viewer, q: str, in_text: bool, track: str, order: str) -> QuerySet[Review]:
    """List reviews with their figures and flags"""
    reviews = report.search_reviews(viewer, q, track, in_text=in_text)
    return _with_figures(viewer, report.in_order(viewer, reviews, order))


@operation(AREA_CHAIRS, ReviewInFullSerializer)
def get_review(viewer: Viewer, pk: int) -> Review:
    """Read a review with its text"""
    return get_object_or_404(_with_figures(viewer, viewer.reviews()), pk=pk)


@operation(AREA_CHAIRS, PersonSerializer)
def reveal_writer(viewer: Viewer, pk: int) -> Member:
    """Say who wrote a review

    The audit log records that you looked.
    """
    if writer := actions.reveal_writer(viewer, get_object_or_404(viewer.reviews(), pk=pk)):
        return writer
    raise UserError("The import did not say who wrote this review.")


@operation(AREA_CHAIRS, RevisionRequestSerializer, takes=Message, status=201)
def request_revision(viewer: Viewer, pk: int, message: str) -> RevisionRequest:
    """Ask a review's writer to revise it

    They get your message and nothing else.
    """
    return actions.request_revision(viewer, get_object_or_404(viewer.reviews(), pk=pk), message)


def _with_figures(viewer: Viewer, reviews: QuerySet[Review]) -> QuerySet[Review]:
    bring_flags_up_to_date(viewer.venue)
    flags = Prefetch("flags", visible_flags(viewer).exclude(state=Flag.State.DISMISSED).order_by("priority"))
    return reviews.prefetch_related("paper", "text", "assessment", flags)
