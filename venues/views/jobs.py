from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from jobs.models import Job
from jobs.presence import lanes_without_a_worker
from jobs.registry import handlers
from venues.access import Viewer
from venues.guards import for_area_chairs


@for_area_chairs
def job(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    job = get_object_or_404(viewer.jobs(), pk=pk)
    context = {
        "job": job,
        "shows_message": viewer.reads_message_of(job),
        "no_worker": job.state == Job.State.QUEUED and handlers[job.kind][1] in lanes_without_a_worker(),
    }
    return render(
        request, "venues/job_card.html" if request.headers.get("HX-Request") else "venues/job.html", context
    )
