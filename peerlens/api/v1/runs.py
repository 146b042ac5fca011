from django.db.models import QuerySet
from rest_framework import serializers

from inference.models.runs import Run
from peerlens.api.fields import Input, optional_choice
from peerlens.api.operations import CHAIRS, operation
from venues.access import Viewer

# Evaluations and what-ifs are one chair's own, since each leaves out what that chair may not see.
SHARED_KINDS = [Run.Kind.ASSESSMENT.value, Run.Kind.RANKING.value, Run.Kind.REVIEW_RANKING.value]


class RunSerializer(serializers.ModelSerializer):
    """Without the run's diagnostics, whose counts take in everyone's conflicts."""

    settings = serializers.DictField()

    class Meta:
        model = Run
        fields = ["id", "kind", "settings", "seed", "fingerprint", "started_at", "finished_at"]


class RunQuery(Input):
    kind = optional_choice(SHARED_KINDS)


@operation(CHAIRS, RunSerializer, takes=RunQuery, paged=True)
def list_runs(viewer: Viewer, kind: str) -> QuerySet[Run]:
    """List the finished runs, latest first"""
    return viewer.venue.runs.filter(kind__in=[kind] if kind else SHARED_KINDS).order_by("-pk")
