from typing import Any

from django.http import Http404
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from jobs.models import Job
from peerlens.api.fields import Input, texts
from peerlens.api.operations import CHAIRS, operation
from peerlens.api.v1.jobs import JobSerializer
from sync import connecting, jobs, pushing
from sync.models import Push
from sync.sessions import find_connection
from sync.status import Status
from sync.systems import SYSTEMS
from sync.writes import State
from venues.access import Viewer


def _minutes(**options: Any) -> serializers.IntegerField:
    about = f"From {connecting.LEAST_MINUTES}, or 0 to sync only when asked."
    return serializers.IntegerField(
        min_value=0, max_value=connecting.MOST_MINUTES, help_text=about, **options
    )


class NewConnection(Input):
    system = serializers.ChoiceField(list(SYSTEMS))
    address = serializers.CharField(max_length=500, help_text="HTTPS, on a host that the operator allows.")
    token = serializers.CharField(max_length=8000, write_only=True)
    every_minutes = _minutes(default=connecting.USUAL_MINUTES)


class Schedule(Input):
    every_minutes = _minutes()


class SyncRequest(Input):
    preview = serializers.BooleanField(
        default=False, help_text="Fetch an import to preview and apply, which is how a held sync is approved."
    )


class ConnectionSerializer(serializers.Serializer):
    system = serializers.CharField(source="connection.system")
    address = serializers.CharField(source="connection.address")
    every_minutes = serializers.IntegerField(source="connection.every_minutes")
    state = serializers.CharField(help_text="following, waiting (for a chair), failing or needs_token.")
    token_problem = serializers.CharField()
    token_expires_at = serializers.DateTimeField(source="connection.token_expires_at", allow_null=True)
    held_because = serializers.CharField(source="connection.held_because")
    last_success_at = serializers.DateTimeField(source="connection.last_success_at", allow_null=True)
    last_error_at = serializers.DateTimeField(source="connection.last_error_at", allow_null=True)
    last_error = serializers.CharField()
    next_sync_at = serializers.DateTimeField(source="connection.next_sync_at", allow_null=True)
    warnings = serializers.ListField(source="connection.warnings", child=serializers.CharField())
    possibly_withdrawn = serializers.SerializerMethodField()

    def get_possibly_withdrawn(self, status: Status) -> list[str]:
        return [paper.external_id for paper in status.possibly_withdrawn]


class NewPush(Input):
    kind = serializers.ChoiceField(Push.Kind.choices)


class PushConsent(Input):
    overwrite = texts(default=list, help_text="The papers whose held decision is to be replaced.")


class WriteSerializer(serializers.Serializer):
    paper_id = serializers.CharField(source="paper")
    field = serializers.CharField(help_text="`decision`, or a tag's name.")
    before = serializers.CharField()
    after = serializers.CharField()
    state = serializers.CharField(help_text="planned, held, skipped, written or failed.")
    note = serializers.CharField()


class PushSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="push.pk")
    kind = serializers.CharField(source="push.kind")
    state = serializers.CharField(source="push.state", help_text="previewed, sending, done or failed.")
    audience = serializers.CharField(source="push.audience", help_text="Who will see what is written.")
    warnings = serializers.ListField(source="push.warnings", child=serializers.CharField())
    problem = serializers.CharField(source="push.problem")
    writes = WriteSerializer(many=True)


@operation(CHAIRS, ConnectionSerializer)
def get_connection(viewer: Viewer) -> Status:
    """Read how the venue follows its conference system"""
    if (connection := find_connection(viewer.venue)) is None:
        raise Http404
    return Status(viewer, connection)


@operation(CHAIRS, JobSerializer, takes=NewConnection, status=202)
def connect(viewer: Viewer, **given: Any) -> Job:
    """Connect the venue to HotCRP or OpenReview, or give it a new token

    For a new address, the job's result is an import to preview and apply. The venue follows after that.
    """
    connecting.connect(viewer, **given)
    return jobs.start_sync(viewer)


@operation(CHAIRS, ConnectionSerializer, takes=Schedule)
def change_schedule(viewer: Viewer, every_minutes: int) -> Status:
    """Change how often the venue syncs"""
    return Status(viewer, connecting.set_schedule(viewer, every_minutes))


@operation(CHAIRS)
def disconnect(viewer: Viewer) -> None:
    """Delete the token, and keep what was imported"""
    connecting.disconnect(viewer)


@operation(CHAIRS, JobSerializer, takes=SyncRequest, status=202)
def start_sync(viewer: Viewer, preview: bool) -> Job:
    """Sync now"""
    return jobs.start_fetch(viewer) if preview else jobs.start_sync(viewer)


@operation(CHAIRS, JobSerializer, takes=NewPush, status=202)
def preview_push(viewer: Viewer, kind: str) -> Job:
    """Compare ranks or decisions with the conference system's

    Nothing is written. The job's result is a push, which can be sent within an hour.
    """
    return jobs.start_push_preview(viewer, kind)


@operation(CHAIRS, PushSerializer)
def get_push(viewer: Viewer, pk: int) -> dict[str, Any]:
    """Read what a push of yours would write, or has written"""
    push = get_object_or_404(pushing.pushes_of(viewer), pk=pk)
    return {
        "push": push,
        "writes": [w for w in pushing.visible_writes(viewer, push) if w.state != State.SAME],
    }


@operation(CHAIRS, JobSerializer, takes=PushConsent, status=202)
def send_push(viewer: Viewer, pk: int, overwrite: list[str]) -> Job:
    """Write what a push's preview shows"""
    return jobs.start_push(viewer, get_object_or_404(pushing.pushes_of(viewer), pk=pk), overwrite)
