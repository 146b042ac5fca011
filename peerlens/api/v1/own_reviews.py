from typing import Any

from django.http import FileResponse, Http404
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from desk.models import Dispute, Reply, Thanks
from desk.own_reviews import advice, replies
from desk.own_reviews.leniency import Leniency, leniency_of
from desk.own_reviews.page import OwnReview, with_news
from desk.own_reviews.selectors import own_reviews
from desk.reviewers import thanks
from inference.flags.revision_requests import RequestState
from peerlens.api.fields import Input, optional_text, row_id
from peerlens.api.operations import AREA_CHAIRS, COMMITTEE, operation
from peerlens.api.v1.advice import RemarkSerializer
from venues.access import Viewer


class DisputeSerializer(serializers.Serializer):
    flag = serializers.IntegerField(source="flag_id")
    text = serializers.CharField()
    at = serializers.DateTimeField()


class ReplySerializer(serializers.Serializer):
    request = serializers.IntegerField(source="request_id")
    text = serializers.CharField()
    at = serializers.DateTimeField()


class AdviceSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="flag.pk")
    remark = RemarkSerializer()
    dispute = DisputeSerializer(allow_null=True)
    dismissed = serializers.BooleanField(source="is_dismissed")


class OwnRequestSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    message = serializers.CharField()
    due = serializers.DateField(allow_null=True)
    state = serializers.ChoiceField(RequestState.choices)
    replies = ReplySerializer(many=True)


class OwnReviewSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="review.pk")
    review_id = serializers.CharField(source="review.external_id")
    paper_id = serializers.CharField(source="review.paper.external_id")
    title = serializers.CharField(source="review.paper.title")
    score = serializers.FloatField(source="review.score", allow_null=True)
    text = serializers.CharField(source="review.text.body")
    advice = AdviceSerializer(many=True, help_text="A model's. Empty unless the chairs have turned it on.")
    request = OwnRequestSerializer(allow_null=True, help_text="The latest request to revise.")


@operation(COMMITTEE, OwnReviewSerializer, paged=True)
def list_own_reviews(viewer: Viewer) -> list[OwnReview]:
    """List your own reviews, with the advice and the requests on them"""
    return with_news(viewer, list(own_reviews(viewer)))


class NewDispute(Input):
    remark = row_id(help_text="The `id` of the advice.")
    text = optional_text("Why it is wrong.", advice.LONGEST_DISPUTE)


@operation(COMMITTEE, DisputeSerializer, takes=NewDispute, status=201)
def dispute_remark(viewer: Viewer, pk: int, remark: int, text: str) -> Dispute:
    """Tell the chairs that a remark on your review is wrong"""
    return advice.dispute(viewer, get_object_or_404(own_reviews(viewer), pk=pk), remark, text)


class NewReply(Input):
    text = serializers.CharField(max_length=replies.LONGEST_REPLY)


@operation(COMMITTEE, ReplySerializer, takes=NewReply, status=201)
def reply_to_request(viewer: Viewer, pk: int, text: str) -> Reply:
    """Reply to the request to revise your review"""
    return replies.reply_to_request(get_object_or_404(own_reviews(viewer), pk=pk), text)


class WritersAnswersSerializer(serializers.Serializer):
    disputes = DisputeSerializer(many=True)
    replies = ReplySerializer(many=True)


@operation(AREA_CHAIRS, WritersAnswersSerializer)
def get_writers_answers(viewer: Viewer, pk: int) -> dict[str, Any]:
    """Read what a review's writer answered to findings and to requests"""
    review = get_object_or_404(viewer.reviews(), pk=pk)
    return {
        "disputes": Dispute.objects.filter(flag__review=review).order_by("pk"),
        "replies": Reply.objects.filter(request__review=review),
    }


class LeniencySerializer(serializers.Serializer):
    words = serializers.CharField()
    mean = serializers.FloatField(help_text="In score points above the usual reviewer.")
    low = serializers.FloatField(help_text="With `high`, a 90% interval.")
    high = serializers.FloatField()
    stale = serializers.BooleanField()


class OwnLeniencySerializer(serializers.Serializer):
    leniency = LeniencySerializer(allow_null=True, help_text="Null until the decisions are made.")


@operation(COMMITTEE, OwnLeniencySerializer)
def get_own_leniency(viewer: Viewer) -> dict[str, Leniency | None]:
    """Read how you score beside the other reviewers"""
    return {"leniency": leniency_of(viewer, list(own_reviews(viewer)))}


class OwnThanksSerializer(serializers.Serializer):
    sent_at = serializers.DateTimeField()
    message = serializers.CharField()
    listed_as = serializers.CharField(help_text="Empty unless you have agreed to be listed.")


class Listing(Input):
    listed_as = serializers.CharField(max_length=255, allow_blank=True, help_text="Empty takes it back.")


@operation(COMMITTEE, OwnThanksSerializer)
def get_own_thanks(viewer: Viewer) -> Thanks:
    """Read the chairs' thanks, if you are one of their best reviewers"""
    if theirs := thanks.thanks_for(viewer):
        return theirs
    raise Http404


@operation(COMMITTEE, OwnThanksSerializer, takes=Listing)
def set_listed_name(viewer: Viewer, listed_as: str) -> Thanks:
    """Agree to be listed in public under a name"""
    return thanks.set_listed_name(viewer, listed_as or None)


@operation(COMMITTEE, downloads=True)
def download_certificate(viewer: Viewer) -> FileResponse:
    """Download your certificate"""
    return thanks.certificate_download(get_own_thanks.run(viewer))
