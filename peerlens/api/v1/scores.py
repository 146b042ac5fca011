from django.shortcuts import get_object_or_404
from rest_framework import serializers

from peerlens.api.fields import Input
from peerlens.api.operations import AREA_CHAIRS, operation
from venues import set_aside
from venues.access import Viewer
from venues.models import Review


class SetAsideSerializer(serializers.ModelSerializer):
    review_id = serializers.CharField(source="external_id")

    class Meta:
        model = Review
        fields = ["id", "review_id", "score", *set_aside.FIELDS]


class SetAsideReason(Input):
    reason = serializers.CharField(max_length=set_aside.MAX_REASON)


@operation(AREA_CHAIRS, SetAsideSerializer, takes=SetAsideReason)
def set_score_aside(viewer: Viewer, pk: int, reason: str) -> Review:
    """Set a review's score aside

    Nothing counts the score from now on, and the ranking is out of date until it is run again.
    """
    return set_aside.set_score_aside(viewer, get_object_or_404(viewer.reviews(), pk=pk).pk, reason)


@operation(AREA_CHAIRS, SetAsideSerializer)
def restore_score(viewer: Viewer, pk: int) -> Review:
    """Count a review's score again"""
    return set_aside.restore_score(viewer, get_object_or_404(viewer.reviews(), pk=pk).pk)
