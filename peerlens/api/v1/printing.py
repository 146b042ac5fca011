from typing import Any

from django.http import FileResponse
from rest_framework import serializers

from desk.printing import jobs
from jobs.models import Job
from peerlens.api.operations import AREA_CHAIRS, operation
from peerlens.api.v1.jobs import JobSerializer
from peerlens.api.v1.ranking import RankQuery
from venues.access import Viewer


class NewPdf(RankQuery):
    area_chair = serializers.IntegerField(
        min_value=1,
        max_value=2**31 - 1,
        default=None,
        help_text="A person's `id`. The PDF is then of their papers, and obeys their conflicts too.",
    )


@operation(AREA_CHAIRS, JobSerializer, takes=NewPdf, status=202)
def start_ranking_pdf(viewer: Viewer, **query: Any) -> Job:
    """Make a PDF of ranked papers, with their scores and findings"""
    return jobs.start_pdf(viewer, {name: str(value) for name, value in query.items() if value})


@operation(AREA_CHAIRS, downloads=True)
def download_ranking_pdf(viewer: Viewer, pk: int) -> FileResponse:
    """Download the PDF that a job of yours made

    It is kept for a day.
    """
    return jobs.download_pdf(viewer, pk)
