from django.contrib import messages
from django.db.models import Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from desk.meeting.views.saving import save_choices
from venues import decisions
from venues.access import Viewer
from venues.guards import for_chairs
from venues.models import Paper, Review
from venues.paging import page_of
from venues.search import paper_matches

MEANINGS = [*Paper.Outcome.choices, ("", "Neither")]


@for_chairs
def decision_list(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if "meanings" in request.POST:
        _save_meanings(request, viewer)
        return redirect(request.get_full_path())
    if request.method == "POST":
        return save_choices(request, viewer)
    papers = viewer.papers().filter(paper_matches(request.GET.get("q", "").strip()))
    if "undecided" in request.GET:
        papers = papers.filter(decision="", status=Paper.Status.ACTIVE)
    scores = Prefetch("reviews", Review.objects.filter(removed=False).order_by("-score"))
    labels = decisions.decision_labels(viewer)
    context = {
        "page": page_of(request, papers.order_by("pk").prefetch_related(scores)),
        "labels": labels,
        "unconfirmed": any(not label.confirmed for label in labels),
        "choices": list(decisions.known_outcomes(viewer)),
        "meanings": MEANINGS,
    }
    return render(request, "desk/decisions.html", context)


def _save_meanings(request: HttpRequest, viewer: Viewer) -> None:
    posted = dict(zip(request.POST.getlist("label"), request.POST.getlist("outcome"), strict=False))
    labels = [known.label for known in decisions.decision_labels(viewer)]
    decisions.confirm_meanings(
        viewer, {label: posted[label] for label in labels if posted.get(label) in dict(MEANINGS)}
    )
    messages.success(request, "The labels' meanings are confirmed.")
