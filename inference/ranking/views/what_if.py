import numpy as np
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from inference.ranking.forms import ExclusionForm
from inference.ranking.jobs import start_what_if
from inference.ranking.paper_filter import whole_number
from inference.ranking.selectors import Ranking, ranking_for
from inference.ranking.services import check_slots, set_slots
from inference.ranking.what_if import Change, Changes, Exclusion, visible_reviewers, what_ifs
from venues import audit
from venues.access import Viewer
from venues.guards import for_area_chairs, for_chairs
from venues.models import Paper
from venues.paging import page_of

MOST_NOISE_SHOWN = 50


@for_area_chairs
def ask(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    ranking = ranking_for(viewer)
    if ranking is None:
        return render(request, "ranking/none.html")
    if viewer.is_chair and (slots := whole_number(request.GET.get("slots"))):
        check_slots(viewer.venue, slots)
        other = Ranking.of(viewer, ranking.run, slots)
        return _compare(request, ranking, other, f"With {slots:,} places")
    review = viewer.reviews().filter(pk=whole_number(request.GET.get("review")) or 0).first()
    chosen = viewer.is_chair and whole_number(request.GET.get("reviewer"))
    reviewer = visible_reviewers(viewer).filter(pk=chosen).first() if chosen else None
    if reviewer:
        audit.record_identities_seen(viewer, "A reviewer's id, for a what-if")
    initial = {"reviews": review and review.external_id, "reviewers": reviewer and reviewer.external_id}
    form = ExclusionForm(viewer, request.POST if request.method == "POST" else None, initial=initial)
    if form.is_valid():
        return redirect("job", viewer.venue.slug, start_what_if(viewer, form.exclusion).pk)
    runs = what_ifs(ranking.run, viewer.account_id)
    earlier = [(run, text) for run in runs if (text := Exclusion(**run.settings["without"]).describe(viewer))]
    estimate = review and ranking.chances_without([review.pk]).get(review.pk)
    context = {"ranking": ranking, "form": form, "earlier": earlier, "review": review, "estimate": estimate}
    return render(request, "ranking/what_if.html", context)


@for_area_chairs
def result(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    ranking = ranking_for(viewer)
    if ranking is None:
        raise Http404
    run = get_object_or_404(what_ifs(ranking.run, viewer.account_id), pk=pk)
    left_out = Exclusion(**run.settings["without"]).describe(viewer)
    if not left_out:
        raise Http404
    return _compare(request, ranking, Ranking.of(viewer, run, ranking.slots), f"Without {left_out}")


def _compare(request: HttpRequest, before: Ranking, after: Ranking, title: str) -> HttpResponse:
    found = Changes(before, after)
    lead, rest = np.split(found.notable, [int(found.only_paper_in_question())])
    page = page_of(request, rest)
    context = {
        "ranking": before,
        "after": after,
        "title": title,
        "sampled_again": before.run != after.run,
        "lead": next(iter(_with_papers(found, lead)), None),
        "page": page,
        "entries": _with_papers(found, np.asarray(page.object_list)),
        "noise": _with_papers(found, found.noise[:MOST_NOISE_SHOWN]),
        "n_noise": len(found.noise),
        "counts": found.counts(),
    }
    return render(request, "ranking/changes.html", context)


def _with_papers(found: Changes, places: np.ndarray) -> list[tuple[Paper, Change]]:
    changes = found.at(places)
    papers = found.before.viewer.papers().in_bulk([change.before.paper for change in changes])
    return [(papers[change.before.paper], change) for change in changes if change.before.paper in papers]


@for_chairs
@require_POST
def adopt_slots(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if slots := whole_number(request.POST.get("slots")):
        set_slots(viewer.venue, slots)
        audit.record(viewer, audit.Action.CHANGED_DATA, f"Set the places to {slots:,}")
        messages.success(request, f"The venue now has {slots:,} places.")
    else:
        messages.error(request, "The number of places must be a whole number above 0.")
    return redirect("ranking:table", viewer.venue.slug)
