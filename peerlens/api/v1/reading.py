from typing import Any

from rest_framework import serializers

from desk.attention import reading
from inference.reading.selectors import count_not_read
from jobs.models import Job
from peerlens.api.operations import AREA_CHAIRS, CHAIRS, operation
from peerlens.api.v1.jobs import JobSerializer
from venues.access import Viewer


class ReadingSerializer(serializers.Serializer):
    job = JobSerializer(allow_null=True, help_text="Until it is done, findings may be missing.")
    failure = serializers.CharField(help_text="Why the latest reading failed. Empty if it did not.")
    missing = serializers.CharField(help_text="Set if the reader worked without its encoder.")
    not_read = serializers.DictField(
        child=serializers.IntegerField(), help_text="The reviews that it could not read, by reason."
    )


@operation(AREA_CHAIRS, ReadingSerializer)
def get_reading(viewer: Viewer) -> dict[str, Any]:
    """Say how far the reader has come

    Reading starts by itself after an import. Its findings are flags, and its figures are on the reviews.
    """
    return vars(reading.reading_state(viewer)) | {"not_read": count_not_read(viewer)}


@operation(CHAIRS, JobSerializer, status=202)
def start_reading(viewer: Viewer) -> Job:
    """Read the reviews that are new or edited"""
    return reading.start_reading(viewer.venue)
