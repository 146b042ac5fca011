from datetime import timedelta

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone

from jobs.models import Job
from venues.access import Viewer
from venues.guards import for_area_chairs

LONG_WAIT = timedelta(seconds=20)


@for_area_chairs
def job(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    job = get_object_or_404(viewer.jobs(), pk=pk)
    context = {
        "job": job,
        "shows_message": viewer.reads_message_of(job),
        "waited_long": job.state == Job.State.QUEUED and timezone.now() - job.created_at > LONG_WAIT,
    }
    return render(
        request, "venues/job_card.html" if request.headers.get("HX-Request") else "venues/job.html", context
    )
