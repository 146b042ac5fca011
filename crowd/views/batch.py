"""The list of batches, and a published batch's live page."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from crowd import controls
from crowd.channels import CHANNELS, channel_class, channel_of
from crowd.channels.link import OpenLink, address
from crowd.controls import Control
from crowd.forms import amount_in, count_in
from crowd.models import Batch
from crowd.status import sizes_of, status_of
from crowd.views.common import outside_batch, render_tab
from crowd.views.launch import draft_page
from crowd.visibility import leads_to_conflicts, sees_workers
from venues.access import Viewer
from venues.guards import for_chairs
from venues.paging import page_of


@for_chairs
def index(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    page = page_of(request, viewer.venue.batches.all(), 25)
    sizes = sizes_of(viewer, list(page))
    rows = [{"batch": batch, "channel": channel_of(batch), **sizes[batch.pk]} for batch in page]
    choices = []
    for name in CHANNELS:
        kind = channel_class(name)
        route, arguments = (kind.launch_route, []) if kind.launch_route else ("crowd:new", [name])
        url = reverse(route, args=[viewer.venue.slug, *arguments])
        choices.append({"label": kind.label, "summary": kind.summary, "url": url})
    return render(request, "crowd/batches.html", {"page": page, "rows": rows, "choices": choices})


@for_chairs
def page(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    batch = get_object_or_404(viewer.venue.batches, pk=pk)
    channel = channel_of(batch)
    if not channel.outside:
        return redirect(channel.page_route, viewer.venue.slug, pk)
    if batch.state == Batch.State.DRAFT:
        return draft_page(request, viewer, batch)
    status = status_of(viewer, batch)
    if request.headers.get("HX-Request"):
        changed = request.GET.get("state") != batch.state
        owed = channel.owed() if isinstance(channel, OpenLink) and sees_workers(viewer, batch) else None
        live = {"batch": batch, "channel": channel, "status": status, "owed": owed, "refreshing": True}
        response = render(request, "crowd/live.html", live)
        response["HX-Refresh"] = "true" if changed else "false"
        return response
    context: dict[str, object] = {
        "status": status,
        "practice_url": f"{settings.PRACTICE_URL}/{batch.channel}/",
    }
    if isinstance(channel, OpenLink):
        conflicted = leads_to_conflicts(viewer, batch)
        links = [(link, "" if conflicted else address(link)) for link in batch.links.all()]
        context |= {"links": links, "conflicted": conflicted, "owed": channel.owed()}
    return render_tab(request, viewer, batch, "batch", **context)


@outside_batch
@require_POST
def control(request: HttpRequest, viewer: Viewer, batch: Batch) -> HttpResponse:
    given, action = request.POST, request.POST.get("action", "")
    job = controls.start(
        viewer,
        batch,
        action,
        days=count_in(given["days"]) if "days" in given else None,
        budget=amount_in(given["budget"]) if "budget" in given else None,
    )
    if action in (Control.SYNC, Control.REHEARSE):
        return redirect("job", viewer.venue.slug, job.pk)
    return redirect(batch)
