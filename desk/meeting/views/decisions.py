"""The lists of papers: all of them, an area chair's own, and the last check."""

import html
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.safestring import mark_safe

from desk.meeting import listing
from desk.meeting.forms import MEANINGS, LabelForm
from desk.meeting.last_check import KINDS, LastCheck
from desk.meeting.overview import Overview
from desk.meeting.views.context import list_context, page_context
from desk.meeting.views.saving import save_choices
from inference.ranking.paper_filter import PaperFilter, area_chairs
from venues import decisions
from venues.access import Viewer
from venues.forms import errors_shown_on
from venues.guards import for_area_chairs, for_chairs
from venues.search import tracks

FIRST_FALLS = {"chance", "scores", "flags", "recommendation"}  # columns that open with their highest


@for_chairs
def decision_list(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if "meanings" in request.POST:
        _save_meanings(request, viewer)
        return redirect(request.get_full_path())
    if request.method == "POST":
        return save_choices(request, viewer)
    context = _filtered_papers(request, viewer, 50) | _label_context(viewer)
    return render(request, "meeting/decisions.html", context)


@for_area_chairs
def recommendations(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    return render(request, "meeting/recommendations.html", _filtered_papers(request, viewer, 25))


@for_chairs
def last_check(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    overview = Overview(viewer)
    context, check = list_context(overview), LastCheck(overview)
    kind, counts = request.GET.get("kind", ""), check.counts()
    kind = kind if kind in KINDS else ""
    context |= page_context(request, check.entries(kind))
    context |= {"kind": kind, "total": counts[""], "kinds": [(key, KINDS[key], counts[key]) for key in KINDS]}
    return render(request, "meeting/last_check.html", context)


@for_chairs
def labels(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if "remove" in request.POST:
        decisions.remove_label(viewer, request.POST["remove"])
        messages.success(request, "Removed.")
        return redirect(request.path)
    form = LabelForm(request.POST or None)
    if form.is_valid():
        with errors_shown_on(form):
            decisions.add_label(viewer, **form.cleaned_data)
            messages.success(request, "Added.")
            return redirect(request.path)
    context = _label_context(viewer) | {"form": form, "offered": decisions.offered_labels(viewer)}
    return render(request, "meeting/labels.html", context)


def _filtered_papers(request: HttpRequest, viewer: Viewer, size: int) -> dict[str, Any]:
    overview, query = Overview(viewer), request.GET
    context = list_context(overview)
    match = PaperFilter.parse({key: query.get(key, "") for key in ("q", "track", "area_chair")})
    show = "undecided" if "undecided" in query else query.get("show", "")
    sort = listing.usual_sort(overview, query.get("sort", ""))
    return {
        **context,
        **page_context(request, listing.listed_papers(overview, match, show, sort), size),
        "match": match,
        "show": show,
        "sort": sort,
        "headings": {column: _heading(column, sort) for column in listing.SORTS},
        "subsets": [(key, text) for key, (text, _) in listing.SUBSETS.items()],
        "tracks": tracks(viewer),
        "area_chair_options": _area_chair_options(viewer, match.area_chair),
    }


def _area_chair_options(viewer: Viewer, chosen: int | None) -> str:
    """Made here, since a template takes a tenth of a second over a large venue's 1,500."""
    people = area_chairs(viewer).values_list("pk", "name", "email", "external_id")
    named = sorted((name or email or key, pk) for pk, name, email, key in people)
    options = (
        f'<option value="{pk}"{" selected" * (pk == chosen)}>{html.escape(name)}</option>'
        for name, pk in named
    )
    return mark_safe("".join(options))


def _heading(column: str, sort: str) -> dict[str, str]:
    order = {column: "ascending", f"-{column}": "descending"}.get(sort, "")
    falls = order == "ascending" or (not order and column in FIRST_FALLS)
    return {"order": order, "sort": f"-{column}" if falls else column}


def _label_context(viewer: Viewer) -> dict[str, Any]:
    known = decisions.decision_labels(viewer)
    return {"labels": known, "unconfirmed": any(not each.confirmed for each in known), "meanings": MEANINGS}


def _save_meanings(request: HttpRequest, viewer: Viewer) -> None:
    posted = dict(zip(request.POST.getlist("label"), request.POST.getlist("outcome"), strict=False))
    known = [each.label for each in decisions.decision_labels(viewer)]
    decisions.confirm_meanings(
        viewer, {label: posted[label] for label in known if posted.get(label) in dict(MEANINGS)}
    )
    messages.success(request, "The labels' meanings are confirmed.")
