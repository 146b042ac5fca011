"""From the terms of a batch, through its cost, to publishing it."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from crowd import batches
from crowd.channels import CHANNELS, channel_class, channel_of
from crowd.forms import BatchForm, amount_in
from crowd.jobs import start_sync
from crowd.models import Batch
from crowd.plans import plan_of
from crowd.views.common import outside_batch
from crowd.visibility import sees_workers, visible_items
from jobs.errors import UserError
from venues.access import Viewer
from venues.guards import for_chairs
from venues.paging import page_of


@for_chairs
def new(request: HttpRequest, viewer: Viewer, channel: str) -> HttpResponse:
    if channel not in CHANNELS or not channel_class(channel).outside:
        raise Http404
    return _terms_page(request, BatchForm(viewer, channel, request.POST or None))


@outside_batch
def edit(request: HttpRequest, viewer: Viewer, batch: Batch) -> HttpResponse:
    if batch.state != Batch.State.DRAFT:
        messages.error(request, f"{batch.name} is published, so its terms can no longer be edited.")
        return redirect(batch)
    return _terms_page(request, BatchForm(viewer, batch.channel, request.POST or None, batch))


def _terms_page(request: HttpRequest, form: BatchForm) -> HttpResponse:
    if form.is_valid():
        try:
            batch = form.save_draft()
        except UserError as error:
            form.add_error(None, str(error))
        else:
            if form.passed_over:
                messages.info(request, form.passed_over)
            return redirect(batch)
    kind = channel_class(form.channel)
    return render(request, "crowd/new.html", {"form": form, "label": kind.label, "summary": kind.summary})


def draft_page(request: HttpRequest, viewer: Viewer, batch: Batch) -> HttpResponse:
    channel = channel_of(batch)
    items = visible_items(viewer).filter(batch=batch).select_related("review__paper").order_by("position")
    context = {
        "batch": batch,
        "channel": channel,
        "plan": plan_of(viewer, batch),
        "page": page_of(request, items, 15),
        "sees_workers": sees_workers(viewer, batch),
        "statements": Batch.Statement.choices,
    }
    try:
        quote = channel.quote()
        context |= {"quote": quote, "budget": batches.budget_for(batch, quote)}
        context["obstacles"] = batches.obstacles(viewer, batch, quote)
    except UserError as error:
        context["error"] = str(error)
    return render(request, "crowd/draft.html", context)


@outside_batch
@require_POST
def publish(request: HttpRequest, viewer: Viewer, batch: Batch) -> HttpResponse:
    if not request.POST.get("cost"):
        raise UserError("Confirm the cost to publish the batch.")
    batches.publish(
        viewer, batch, cost=amount_in(request.POST["cost"]), statement=request.POST.get("statement", "")
    )
    if not channel_of(batch).has_marketplace:
        return redirect(batch)
    return redirect("job", viewer.venue.slug, start_sync(viewer, batch, "Publishing").pk)


@outside_batch
@require_POST
def discard(request: HttpRequest, viewer: Viewer, batch: Batch) -> HttpResponse:
    batches.discard(batch)
    return redirect("crowd:batches", viewer.venue.slug)
