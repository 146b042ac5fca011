from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers

from desk.area_chairs import digests
from desk.area_chairs.jobs import start_digests
from desk.area_chairs.workloads import Workload, workloads
from desk.attention.jobs import bring_flags_up_to_date
from desk.models import DigestSettings
from inference.ranking.paper_filter import area_chairs
from jobs.models import Job
from peerlens.api.fields import Input, optional_text
from peerlens.api.operations import CHAIRS, operation
from peerlens.api.v1.jobs import JobSerializer
from venues.access import Viewer


class WorkloadSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="member.pk")
    reviewer_id = serializers.CharField(source="member.external_id")
    name = serializers.CharField(source="member.name")
    papers = serializers.IntegerField()
    open = serializers.IntegerField(help_text="Items, without those that are overdue.")
    overdue = serializers.IntegerField()
    waiting = serializers.IntegerField()
    handled = serializers.IntegerField()
    recommended = serializers.IntegerField(help_text="Papers that have a recommendation.")
    last_digest = serializers.DateTimeField(allow_null=True)


class DigestSerializer(serializers.Serializer):
    subject = serializers.CharField()
    body = serializers.CharField()
    news = serializers.IntegerField(help_text="Items that the last digest did not hold.")
    reason_not_to_send = serializers.CharField(help_text="Empty if it would be sent.")


class DigestSettingsSerializer(serializers.ModelSerializer):
    class Meta:
        model = DigestSettings
        fields = ["daily", "introduction"]


class NewDigestSettings(Input):
    daily = serializers.BooleanField()
    introduction = optional_text(max_length=digests.LONGEST_INTRODUCTION)


@operation(CHAIRS, WorkloadSerializer, paged=True)
def list_area_chairs(viewer: Viewer) -> list[Workload]:
    """List area chairs with their open, overdue and handled items"""
    bring_flags_up_to_date(viewer.venue)
    return workloads(viewer).rows


@operation(CHAIRS, DigestSerializer)
def get_digest(viewer: Viewer, pk: int) -> digests.Digest:
    """Preview an area chair's digest"""
    bring_flags_up_to_date(viewer.venue)
    return digests.digest_for(viewer, get_object_or_404(area_chairs(viewer), pk=pk))


@operation(CHAIRS, DigestSerializer)
def send_digest(viewer: Viewer, pk: int) -> digests.Digest:
    """Send an area chair their digest

    It is refused if there is no news.
    """
    bring_flags_up_to_date(viewer.venue)
    return digests.send_digest(viewer, get_object_or_404(area_chairs(viewer), pk=pk))


@operation(CHAIRS, DigestSettingsSerializer)
def get_digest_settings(viewer: Viewer) -> DigestSettings:
    """Read the digests' settings"""
    return digests.digest_settings(viewer.venue)


@operation(CHAIRS, DigestSettingsSerializer, takes=NewDigestSettings)
def set_digest_settings(viewer: Viewer, **values: Any) -> DigestSettings:
    """Set the digests' introduction, and whether they go daily"""
    return digests.change_settings(viewer, **values)


@operation(CHAIRS, JobSerializer, status=202)
def send_digests(viewer: Viewer) -> Job:
    """Send a digest to every area chair who has news"""
    return start_digests(viewer)
