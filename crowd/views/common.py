from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from crowd import mismatches
from crowd.channels import channel_of
from crowd.models import Batch
from crowd.tables import as_csv
from crowd.visibility import sees_workers, visible_mismatches
from jobs.errors import UserError
from venues import audit
from venues.access import Viewer
from venues.guards import for_chairs
from venues.tables import Table

View = Callable[..., HttpResponseBase]


def outside_batch(view: View) -> View:
    """A chair's view of the route's batch, which becomes its third argument.

    A committee's batch is not found here: these pages name graders. What a POST is refused for shows as a
    message, on the page that it came from.
    """

    @wraps(view)
    def with_batch(request: HttpRequest, viewer: Viewer, pk: int, **arguments: Any) -> HttpResponseBase:
        batch = get_object_or_404(viewer.venue.batches, pk=pk)
        if not channel_of(batch).outside:
            raise Http404
        try:
            if request.method == "POST":
                batch.require_original()
            return view(request, viewer, batch, **arguments)
        except UserError as error:
            if request.method != "POST":
                raise
            messages.error(request, str(error))
            return redirect(batch)

    return for_chairs(with_batch)


def render_tab(request: HttpRequest, viewer: Viewer, batch: Batch, tab: str, **context: Any) -> HttpResponse:
    waiting = mismatches.waiting(batch).filter(pk__in=visible_mismatches(viewer, batch)).count()
    context |= {"batch": batch, "channel": channel_of(batch), "tab": tab, "waiting": waiting}
    context["sees_workers"] = sees_workers(viewer, batch)
    return render(request, f"crowd/{tab}.html", context)


def download(viewer: Viewer, batch: Batch, name: str, table: Table) -> HttpResponse:
    audit.record(viewer, audit.Action.EXPORTED, f"{batch.name}: {name}")
    disposition = f'attachment; filename="batch-{batch.pk}-{name}.csv"'
    response = HttpResponse(
        content_type="text/csv; charset=utf-8", headers={"Content-Disposition": disposition}
    )
    response.write(as_csv(table))
    return response
