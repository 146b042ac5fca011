"""An open link's pages: its links, its access codes, and who is owed what."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from crowd import tables
from crowd.channels import channel_of
from crowd.channels.link import OpenLink
from crowd.forms import amount_in, count_in
from crowd.models import Batch
from crowd.views.common import download, outside_batch
from crowd.visibility import leads_to_conflicts
from venues.access import Viewer


@outside_batch
@require_POST
def change(request: HttpRequest, viewer: Viewer, batch: Batch) -> HttpResponse:
    channel, given = _channel(batch), request.POST
    if "revoke" in given:
        channel.revoke(viewer, count_in(given["revoke"]))
    elif "paid" in given:
        channel.mark_paid(viewer, amount_in(given["paid"]))
        messages.success(request, "Recorded as paid.")
    else:
        channel.add_link(
            given.get("label", ""), count_in(given.get("cap", "")), count_in(given.get("days", ""))
        )
    return redirect(batch)


@outside_batch
def codes_csv(request: HttpRequest, viewer: Viewer, batch: Batch, number: int) -> HttpResponse:
    if leads_to_conflicts(viewer, batch):
        raise PermissionDenied
    return download(viewer, batch, "codes", tables.codes([get_object_or_404(batch.links, pk=number)]))


@outside_batch
def owed_csv(request: HttpRequest, viewer: Viewer, batch: Batch) -> HttpResponse:
    return download(viewer, batch, "owed", tables.owed(_channel(batch), viewer))


def _channel(batch: Batch) -> OpenLink:
    channel = channel_of(batch)
    if not isinstance(channel, OpenLink):
        raise Http404
    return channel
