"""The list of batches, and a published batch's live page."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from crowd import batches
from crowd.channels import CHANNELS, channel_class, channel_of
from crowd.channels.link import OpenLink, address
from crowd.forms import amount_in, count_in
from crowd.jobs import start_rehearsal, start_sync
from crowd.models import Batch
from crowd.status import sizes_of, status_of
from crowd.views.common import outside_batch, render_tab
from crowd.views.launch import draft_page
from crowd.visibility import leads_to_conflicts
from jobs.errors import UserError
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
        response = render(request, "crowd/live.html", {"batch": batch, "channel": channel, "status": status})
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
    match request.POST.get("action"):
        case "rehearse":
            return redirect("job", viewer.venue.slug, start_rehearsal(viewer, batch).pk)
        case "sync":
            return redirect("job", viewer.venue.slug, start_sync(viewer, batch).pk)
        case "pause":
            batches.pause(viewer, batch)
        case "resume":
            batches.resume(viewer, batch)
        case "stop":
            batches.stop(viewer, batch)
        case "extend":
            batches.extend(viewer, batch, count_in(request.POST.get("days", "")))
        case "budget":
            batches.set_budget(viewer, batch, amount_in(request.POST.get("budget", "")))
        case _:
            raise UserError("That is not something that a batch can do.")
    start_sync(viewer, batch)
    return redirect(batch)
