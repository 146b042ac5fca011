"""The agenda, and the two screens that a projector shows for each of its papers."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from desk.meeting import agenda
from desk.meeting.forms import AgendaForm, AgendaPaperForm
from desk.meeting.views.context import list_context, page_context
from desk.models import AgendaItem
from grading.shown_review import show_review
from venues.access import Viewer
from venues.forms import errors_shown_on
from venues.guards import for_chairs
from venues.models import Paper

REVIEWS_ON_SCREEN = 12


@for_chairs
def agenda_page(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    items = agenda.agenda_items(viewer)
    entries = agenda.agenda_entries(viewer, items)
    context = list_context(entries.overview)
    size_form = AgendaForm(
        request.POST if "size" in request.POST else None, initial={"size": items.count() or 24}
    )
    paper_form = AgendaPaperForm(request.POST if "paper" in request.POST else None)
    if size_form.is_valid():
        with errors_shown_on(size_form):
            agenda.make_agenda(viewer, size_form.cleaned_data["size"])
            return redirect(request.path)
    if paper_form.is_valid():
        with errors_shown_on(paper_form):
            agenda.add_to_agenda(viewer, paper_form.cleaned_data["paper"])
            messages.success(request, "Added at the end.")
            return redirect(request.path)
    context |= page_context(request, entries)
    item_of = dict(items.values_list("paper_id", "pk"))
    to_decide = list(
        items.filter(paper__decision="", paper__status=Paper.Status.ACTIVE).values_list("pk", flat=True)
    )
    context |= {
        "size_form": size_form,
        "paper_form": paper_form,
        "rows": [(entry, item_of[entry.paper.pk]) for entry in context["page"]],
        "size": len(item_of),
        "to_decide": len(to_decide),
        "first": next(iter(to_decide or item_of.values()), None),
    }
    return render(request, "meeting/agenda.html", context)


@for_chairs
@require_POST
def remove(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    agenda.remove_from_agenda(viewer, get_object_or_404(agenda.agenda_items(viewer), pk=pk))
    messages.success(request, "Taken off the agenda.")
    return redirect("meeting:agenda", viewer.venue.slug)


@for_chairs
def who_leaves(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    """Those named are still in the room, so neither the page nor its address says which paper is next."""
    item = get_object_or_404(agenda.agenda_items(viewer), pk=pk)
    leaving = agenda.must_leave(viewer, [item.paper_id])[item.paper_id]
    return render(request, "meeting/who_leaves.html", _steps(viewer, item) | {"leaving": leaving})


@for_chairs
def projected_paper(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    """Reviewers are watching, so it shows no flag, no grade and no reviewer's name.

    Nor does it count the places, from which someone who comes back in could tell how their paper fared.
    """
    items = agenda.agenda_items(viewer).filter(pk=pk)
    item, entries = get_object_or_404(items), agenda.agenda_entries(viewer, items)
    [entry], overview = entries[:], entries.overview
    reviews = viewer.reviews().filter(paper=item.paper_id).select_related("venue", "text", "reviewer")
    shown = list(reviews.order_by("-score", "pk")[: REVIEWS_ON_SCREEN + 1])
    context = _steps(viewer, item) | {
        "entry": entry,
        "reasons": [reason for reason in entry.reasons if reason.kind != "finding"],
        "reviews": [(review, show_review(review)) for review in shown[:REVIEWS_ON_SCREEN]],
        "has_more_reviews": len(shown) > REVIEWS_ON_SCREEN,
        "ranking": overview.ranking,
        "stale": overview.ranking and overview.ranking.stale(),
    }
    return render(request, "meeting/projected_paper.html", context)


def _steps(viewer: Viewer, item: AgendaItem) -> dict[str, Any]:
    """Its neighbours, passing over papers that have left the review."""
    rows = agenda.agenda_items(viewer).values_list("pk", "paper__status")
    order = [pk for pk, status in rows if status == Paper.Status.ACTIVE or pk == item.pk]
    at = order.index(item.pk)
    return {
        "item": item.pk,
        "number": at + 1,
        "size": len(order),
        "previous": order[at - 1] if at else None,
        "next": next(iter(order[at + 1 :]), None),
    }
