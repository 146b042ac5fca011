"""What the work list shows besides its rows, and how a page hears what an action did."""

from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from desk.attention.items import State
from desk.attention.rows import rows_of
from desk.attention.work_filter import EMERGENCY, STATES, WorkFilter
from desk.attention.work_list import NO_WORK
from inference.models.attention import Flag
from venues.access import Viewer

TABS = {"": "To do", State.REQUESTED: "Waiting", "handled": "Handled", EMERGENCY: "Emergency reviewers"}
MOST_KINDS = 7  # the rest are folded away


class Count(NamedTuple):
    value: str
    label: str
    number: int
    current: bool


def summary(chosen: WorkFilter, query: QueryDict) -> dict[str, Any]:
    """For `attention/summary.html`."""
    states, kinds = chosen.count_states(), chosen.count_kinds()
    tab = next(key for key in TABS if chosen.state == key or chosen.state in STATES[key])
    totals = {key: sum(states[state] for state in STATES[key]) for key in TABS}
    totals[EMERGENCY] = len(chosen.work.reviews_lacking)
    listed = [kind for kind in Flag.Kind if kinds[kind] or kind == chosen.kind]
    listed.sort(key=lambda kind: (kind not in Flag.URGENT, -kinds[kind]))
    chips = [(Flag(kind=kind), kinds[kind]) for kind in listed]
    return {
        "chosen": chosen,
        "query": query,
        "tab": tab,
        "tabs": [Count(key, label, totals[key], key == tab) for key, label in TABS.items()],
        "states": [
            Count(state, state.label, states[state], state == chosen.state)
            for state in State
            if state in STATES[tab] and state not in (tab, State.OPEN) and states[state]
        ],
        "kinds": chips[:MOST_KINDS],
        "more_kinds": chips[MOST_KINDS:],
        "more_is_chosen": chosen.kind in listed[MOST_KINDS:],
        "no_work": NO_WORK,
        "folded": [(Flag.Kind(kind), count) for kind, count in sorted(chosen.work.folded.items())],
    }


def page_query(request: HttpRequest) -> QueryDict:
    """The filters of the page that sent the request."""
    return QueryDict(urlsplit(request.headers.get("HX-Current-URL") or way_back(request)).query)


def way_back(request: HttpRequest) -> str:
    back = request.POST.get("back", "")
    return back if back.startswith("/") and url_has_allowed_host_and_scheme(back, allowed_hosts=None) else ""


def is_in_place(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers


def reply(
    request: HttpRequest,
    viewer: Viewer,
    paper_ids: Sequence[int],
    said: str,
    warnings: Sequence[str] = (),
    back: str = "",
) -> HttpResponse:
    """The work list gets these papers' rows to swap in. Any other page is loaded again."""
    if is_in_place(request):
        query = page_query(request)
        chosen = WorkFilter.parse(viewer, query)
        rows = rows_of(chosen.work, paper_ids, chosen.items)
        context = {"rows": rows, "said": " ".join([said, *warnings]), "refused": bool(warnings)}
        return render(request, "attention/updates.html", context | summary(chosen, query))
    messages.success(request, said)
    for warning in warnings:
        messages.warning(request, warning)
    return redirect(back or way_back(request) or reverse("attention:report", args=[viewer.venue.slug]))


def refusal(request: HttpRequest, reason: str) -> HttpResponse:
    """For the work list, whose rows stay as they are, with whatever was typed into them."""
    return render(request, "attention/updates.html", {"said": reason, "refused": True})
