from collections.abc import Mapping
from datetime import date
from functools import cached_property
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from desk.attention import actions, report, revisions
from desk.attention.jobs import bring_flags_up_to_date
from inference.assessment.concerns import grading_order, reading_figures
from inference.assessment.figures import ReviewFigures, figures_by_review
from inference.models.assessment import ReviewAssessment
from inference.models.attention import RevisionRequest
from inference.models.runs import Run
from inference.reader.results import ROLES
from inference.reading.selectors import ReaderFigures
from inference.reading.sentences import sentences_of
from jobs.errors import UserError
from peerlens.api.bodies import page_of
from peerlens.api.fields import Input, optional_choice, optional_text
from peerlens.api.operations import AREA_CHAIRS, operation
from peerlens.api.v1.people import PersonSerializer
from venues.access import Viewer
from venues.models import Member, Review


class FiguresSerializer(serializers.ModelSerializer):
    """From the latest assessment. On your own review, all that grades could move is null."""

    weak = serializers.BooleanField(
        allow_null=True, help_text="Probably below 2.5, overall or on a criterion."
    )
    stale = serializers.CharField(help_text="What has happened to this review since. Empty if nothing has.")

    class Meta:
        model = ReviewAssessment
        fields = ReviewFigures._fields
        extra_kwargs = {name: {"allow_null": True} for name in fields}

    def to_representation(self, row: Any) -> dict[str, Any]:
        return {name: getattr(row, name, "") for name in self.Meta.fields}


class ReaderFiguresSerializer(serializers.Serializer):
    concern = serializers.FloatField(
        allow_null=True,
        help_text="The chance that it is poor, from its text and, unless it is your own, its grades.",
    )
    text_score = serializers.FloatField(allow_null=True, help_text="The score that its text suggests.")
    text_score_low = serializers.FloatField(allow_null=True)
    text_score_high = serializers.FloatField(allow_null=True)
    not_read = serializers.CharField(help_text="Why there are no figures. Empty if there are.")


class SentenceSerializer(serializers.Serializer):
    start = serializers.IntegerField(help_text="In Unicode code points, from 0.")
    end = serializers.IntegerField()
    role = serializers.ChoiceField(ROLES)


class ReviewSerializer(serializers.ModelSerializer):
    review_id = serializers.CharField(source="external_id")
    paper_id = serializers.CharField(source="paper.external_id")
    words = serializers.IntegerField(source="text.words")
    flags = serializers.SerializerMethodField()
    reading = serializers.SerializerMethodField()
    figures = serializers.SerializerMethodField()
    grading_order = serializers.SerializerMethodField(help_text="1 goes first. Null on your own review.")

    class Meta:
        model = Review
        fields = ["id", "review_id", "paper_id", "score", "confidence", "words", "flags", "figures"]
        fields += ["reading", "grading_order", "set_aside_at", "set_aside_by", "set_aside_reason"]

    def get_flags(self, review: Review) -> list[str]:
        return list(dict.fromkeys(flag.kind for flag in review.flags.all()))

    @cached_property
    def read(self) -> dict[int, ReaderFigures]:
        return reading_figures(self.context["viewer"], [review.pk for review in page_of(self)])

    @extend_schema_field(ReaderFiguresSerializer)
    def get_reading(self, review: Review) -> Mapping[str, Any]:
        return self.read[review.pk]._asdict()

    @cached_property
    def order(self) -> dict[int, int]:
        return grading_order(self.context["viewer"])

    def get_grading_order(self, review: Review) -> int | None:
        return self.order.get(review.pk)

    @cached_property
    def assessed(self) -> dict[int, ReviewFigures]:
        return figures_by_review(self.context["viewer"], [review.pk for review in page_of(self)])

    @extend_schema_field(FiguresSerializer(allow_null=True))
    def get_figures(self, review: Review) -> Mapping[str, Any] | None:
        figures = self.assessed.get(review.pk)
        return FiguresSerializer().to_representation(figures) if figures else None


class RevisionRequestSerializer(serializers.ModelSerializer):
    review_id = serializers.CharField(source="review.external_id")
    paper_id = serializers.CharField(source="review.paper.external_id")

    class Meta:
        model = RevisionRequest
        fields = ["review_id", "paper_id", "message", "created_at", "mailed_at"]
        fields += ["due", "reminded_at", "closed_at", "ending"]


class ReviewInFullSerializer(ReviewSerializer):
    text = serializers.CharField(source="text.body", help_text="What graders may see, before masking.")
    remarks = serializers.SerializerMethodField(help_text="What graders never see. For chairs only.")
    ratings = serializers.SerializerMethodField(help_text="The conference system's, unless it is your own.")
    revision_requests = RevisionRequestSerializer(many=True)
    sentences = serializers.SerializerMethodField()
    excellent = serializers.SerializerMethodField()

    class Meta(ReviewSerializer.Meta):
        fields = [
            *ReviewSerializer.Meta.fields,
            "text",
            "remarks",
            "ratings",
            "revision_requests",
            "sentences",
            "excellent",
        ]

    def get_excellent(self, review: Review) -> bool:
        return hasattr(review, "excellence")

    @extend_schema_field(SentenceSerializer(many=True))
    def get_sentences(self, review: Review) -> list[dict[str, Any]]:
        return [sentence._asdict() for sentence in sentences_of(review.text_id)]

    def get_remarks(self, review: Review) -> str:
        return self.context["viewer"].remarks_of(review)

    def get_ratings(self, review: Review) -> list[str]:
        return self.context["viewer"].ratings_of(review)


class ReviewQuery(Input):
    q = optional_text("A review's or a paper's id, or words in the title.")
    in_text = serializers.BooleanField(default=False, help_text="Also look for `q` in the reviews' text.")
    inside_words = serializers.BooleanField(
        default=True, help_text="If false, `q` must begin a word of the text, which is much quicker to find."
    )
    reviewer = optional_text("For chairs: words in its writer's name or email, or their id. It is audited.")
    track = optional_text()
    order = optional_choice([(name, label) for name, (label, _) in report.ORDERS.items()])


class Message(Input):
    message = serializers.CharField(max_length=revisions.MAX_MESSAGE)
    due = serializers.DateField(required=False, help_text="In three days, unless you say.")


@operation(AREA_CHAIRS, ReviewSerializer, takes=ReviewQuery, paged=True, shows=Run.Kind.ASSESSMENT)
def list_reviews(
    viewer: Viewer,
    q: str,
    in_text: bool,
    track: str,
    order: str,
    reviewer: str = "",
    inside_words: bool = True,
) -> QuerySet[Review]:
    """List reviews with their figures and flags"""
    reviews = report.search_reviews(
        viewer, q, track, in_text=in_text, inside_words=inside_words, reviewer=reviewer
    )
    return _with_current_flags(viewer, report.in_order(viewer, reviews, order))


@operation(AREA_CHAIRS, ReviewInFullSerializer)
def get_review(viewer: Viewer, pk: int) -> Review:
    """Read a review with its text"""
    return get_object_or_404(_with_current_flags(viewer, viewer.reviews()), pk=pk)


@operation(AREA_CHAIRS, PersonSerializer)
def reveal_writer(viewer: Viewer, pk: int) -> Member:
    """Say who wrote a review

    The audit log records that you looked.
    """
    if writer := actions.reveal_writer(viewer, get_object_or_404(viewer.reviews(), pk=pk)):
        return writer
    raise UserError("The import did not say who wrote this review.")


@operation(AREA_CHAIRS, RevisionRequestSerializer, takes=Message, status=201)
def request_revision(viewer: Viewer, pk: int, message: str, due: date | None = None) -> RevisionRequest:
    """Ask a review's writer to revise it

    They get your message, the paper's title and the due date. The same message again is a reminder.
    """
    return revisions.request_revision(viewer, get_object_or_404(viewer.reviews(), pk=pk), message, due)


def _with_current_flags(viewer: Viewer, reviews: QuerySet[Review]) -> QuerySet[Review]:
    bring_flags_up_to_date(viewer.venue)
    return report.with_flags(viewer, reviews)
