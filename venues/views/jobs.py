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
    jobs = Job.objects.filter(venue_id=viewer.venue.pk)
    job = get_object_or_404(jobs if viewer.is_chair else jobs.filter(account_id=viewer.account_id), pk=pk)
    context = {
        "job": job,
        # Someone else's result may speak of papers that this viewer has a conflict with.
        "shows_message": viewer.sees_all_papers or job.account_id == viewer.account_id,
        "waited_long": job.state == Job.State.QUEUED and timezone.now() - job.created_at > LONG_WAIT,
    }
    return render(
        request, "venues/job_card.html" if request.headers.get("HX-Request") else "venues/job.html", context
    )
