"""Launching and watching a model's batch."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from crowd import batches, controls
from crowd.model_grader.channel import CHANNEL, ModelGrader
from crowd.model_grader.forms import LaunchForm
from crowd.model_grader.server import Server
from crowd.models import Batch
from crowd.status import status_of
from jobs.errors import UserError
from venues.access import Viewer
from venues.guards import for_chairs
from venues.paging import page_of

EXTENSION_DAYS = 7


@for_chairs
def launch(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    try:
        server = Server.configured()
    except UserError as error:
        return render(request, "model_grader/launch.html", {"off": str(error)})
    form = LaunchForm(request.POST or None)
    if form.is_valid():
        try:
            return redirect("model_grader:batch", viewer.venue.slug, form.save_draft(viewer).pk)
        except UserError as error:
            form.add_error(None, str(error))
    return render(request, "model_grader/launch.html", {"form": form, "server": server})


@for_chairs
def batch_page(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    batch = get_object_or_404(viewer.venue.batches, pk=pk, channel=CHANNEL)
    channel = ModelGrader(batch)
    ungraded = channel.ungraded().filter(viewer.grade_filter("review"))
    failed = ungraded.exclude(problem="").select_related("review").order_by("position")
    context: dict[str, Any] = {
        "batch": batch,
        "channel": channel,
        "status": status_of(viewer, batch),
        "ungraded": ungraded.count(),
        "page": page_of(request, failed, 15),
        "statements": Batch.Statement.choices,
        "extension": EXTENSION_DAYS,
    }
    if batch.state == Batch.State.DRAFT:
        try:
            context["server"] = channel.server()
        except UserError as error:
            context["error"] = str(error)
    response = render(request, "model_grader/batch.html", context)
    if request.headers.get("HX-Request") and batch.state != Batch.State.RUNNING:
        response["HX-Refresh"] = "true"  # its buttons have changed too
    return response


@for_chairs
@require_POST
def control(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    batch = get_object_or_404(viewer.venue.batches, pk=pk, channel=CHANNEL)
    action = request.POST.get("action", "")
    try:
        if action == "discard":
            batches.discard(batch)
            return redirect("crowd:batches", viewer.venue.slug)
        if action == "publish":
            batches.publish(viewer, batch, statement=request.POST.get("statement", ""))
        else:
            controls.apply(viewer, batch, action, days=EXTENSION_DAYS)
    except UserError as error:
        messages.error(request, str(error))
    return redirect("model_grader:batch", viewer.venue.slug, pk)
