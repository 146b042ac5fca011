from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from desk.meeting import bulk
from desk.meeting.forms import ProposalForm
from desk.meeting.overview import Overview
from desk.meeting.views.context import list_context, page_context
from jobs.errors import UserError
from venues.access import Viewer
from venues.guards import for_chairs


@for_chairs
def proposal(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """The rule is in the address, so the button posts to the very preview that it is on."""
    form = ProposalForm(request.GET)
    if not form.is_valid():
        raise UserError("Choose one of the rules, and a certainty from 51 to 99%.")
    if request.method == "POST":
        _decide(request, viewer, form.cleaned_data)
        return redirect(request.get_full_path())
    overview, rule = Overview(viewer), form.cleaned_data["rule"]
    context = list_context(overview) | {
        "rule": rule,
        "rules": list(bulk.Rule),
        "undoable": bulk.bulk_decisions(viewer),
    }
    if overview.ranking or rule == bulk.Rule.REJECT_REST:
        proposed, shows_held = bulk.Proposal(overview, **form.cleaned_data), "held" in request.GET
        context |= page_context(request, proposed.held if shows_held else proposed.papers) | {
            "proposal": proposed,
            "proposed": len(proposed.papers),
            "held": len(proposed.held),
            "shows_held": shows_held,
            "holds": [(hold, papers) for hold, papers in proposed.hold_counts().items() if papers],
            "labels": bulk.labels_for(viewer, rule),
        }
    return render(request, "meeting/bulk.html", context)


@for_chairs
@require_POST
def undo(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    undone, kept = bulk.undo(viewer, get_object_or_404(bulk.bulk_decisions(viewer), pk=pk))
    left = f" {kept:,} had been changed since, and {pluralize(kept, 'was,were')} left so." if kept else ""
    messages.success(request, f"{undone:,} paper{pluralize(undone, ' is,s are')} undecided again.{left}")
    return redirect("meeting:bulk", viewer.venue.slug)


def _decide(request: HttpRequest, viewer: Viewer, terms: dict[str, Any]) -> None:
    label, version = request.POST.get("label", ""), request.POST.get("version", "")
    try:
        done: Any = bulk.decide_in_bulk(viewer, **terms, label=label, version=version)
    except UserError as error:
        messages.error(request, str(error))
    else:
        papers = f"{done.papers:,} paper{pluralize(done.papers, ' is,s are')}"
        messages.success(request, f"{papers} now “{label}”. You can undo this under “Done in bulk”.")
