from typing import Any

from django.http import FileResponse
from rest_framework import serializers

from desk.report.contents import Report
from desk.report.services import current_report, report_download
from peerlens.api.fields import money, texts
from peerlens.api.operations import CHAIRS, operation
from venues.access import Viewer


def _count(about: str = "") -> Any:
    return serializers.IntegerField(allow_null=True, help_text=f"{about} Null stands for 1 to 4.".strip())


class EditionSerializer(serializers.Serializer):
    name = serializers.CharField()
    simulated = serializers.BooleanField()
    papers = _count()
    reviews = _count()
    reviewers = _count()
    poor_share = serializers.ListField(
        child=serializers.FloatField(), allow_null=True, help_text="The estimate, then its 90% interval."
    )
    found = _count("Reviews with a finding that nobody dismissed.")
    confirmed = _count()
    asked = _count("Reviews whose writers were asked to revise.")
    revised = _count()
    kinds = serializers.DictField(child=_count())
    graded = _count()
    graders = _count()
    agreement = serializers.FloatField(allow_null=True, help_text="Krippendorff's alpha.")
    cost = serializers.DictField(child=money(), help_text="By currency.")
    committee_hours = serializers.FloatField(allow_null=True)
    ranked = _count()
    close = _count("Papers with a chance on merit of 20% to 80%.")
    chances = serializers.ListField(child=_count(), help_text="Papers by that chance, in fifths.")


class SteeringReportSerializer(serializers.Serializer):
    editions = EditionSerializer(many=True, help_text="This one, and then the one before, if any.")
    notices = texts(help_text="What is out of date, or left out.")


@operation(CHAIRS, SteeringReportSerializer)
def get_report(viewer: Viewer) -> Report:
    """Read the totals for a steering committee"""
    return current_report(viewer)


@operation(CHAIRS, downloads=True)
def download_report(viewer: Viewer) -> FileResponse:
    """Download the report for a steering committee"""
    return report_download(viewer)
