"""The chairs' pages: starting a run, the venue's summary, the reviewers and the ranked reviews."""

import numpy as np
from django.db.models import Count, F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from inference.bopa.result import MIN_ESS, RHAT_ALL, RHAT_MOST
from inference.bopa.standings import expected_wrong
from inference.models.runs import Run
from inference.ranking import plots
from inference.ranking.forms import RankForm
from inference.ranking.jobs import start_ranking, start_review_ranking
from inference.ranking.reviews import review_ranking_for
from inference.ranking.selectors import ranking_for, reviewer_estimates
from inference.ranking.store import seconds_taken
from inference.ranking.views.papers import requested_ranking
from inference.runs import latest_run
from venues import audit
from venues.access import Viewer
from venues.forms import errors_shown_on
from venues.guards import for_chairs
from venues.models.submissions import SCORE_COUNTS
from venues.paging import page_of

SPREADS = {
    "quality_sd": "Spread of the papers' quality, over a review's noise",
    "leniency_sd": "Spread of the reviewers' leniency, over a review's noise",
    "precision_sd": "Spread of the reviewers' precision, whose mean is 1",
}
REVIEWER_ORDERS = {
    "lenient": ("Most lenient first", F("leniency").desc()),
    "strict": ("Strictest first", F("leniency").asc()),
    "precise": ("Closest to the consensus first", F("precision").desc()),
    "imprecise": ("Furthest from the consensus first", F("precision").asc()),
}


@for_chairs
def start(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    last = latest_run(viewer.venue, Run.Kind.RANKING)
    initial = (last.settings if last else {}) | {"slots": viewer.venue.slots}
    form = RankForm(request.POST if request.method == "POST" else None, initial=initial)
    if form.is_valid():
        with errors_shown_on(form):
            return redirect("job", viewer.venue.slug, start_ranking(viewer, form.options).pk)
    return render(request, "ranking/start.html", {"form": form})


@for_chairs
def summary(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    ranking = requested_ranking(request, viewer)
    if ranking is None or not ranking.size:
        return render(request, "ranking/none.html")
    shared = ranking.run.diagnostics["shared"]
    context = {
        "ranking": ranking,
        "expected_wrong": expected_wrong(ranking.standings.p_accept),
        "counts": {name: int(ranking.columns[name].sum()) for name in ("grey", "disagrees")},
        "seconds": seconds_taken(ranking.run),
        "needed": {"rhat": RHAT_ALL, "rhat_most": RHAT_MOST, "ess": MIN_ESS},
        "chances": plots.chances_by_rank(ranking),
        "against_mean": plots.rank_against_mean(ranking),
        "spreads": [(text, shared[name]) for name, text in SPREADS.items() if name in shared],
    }
    return render(request, "ranking/summary.html", context)


@for_chairs
def reviewers(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    ranking = ranking_for(viewer)
    if ranking is None:
        return render(request, "ranking/none.html")
    has_leniency = "leniency_sd" in ranking.run.diagnostics["shared"]
    orders = list(REVIEWER_ORDERS)[0 if has_leniency else 2 :]
    chosen = request.GET.get("order", "")
    chosen = chosen if chosen in orders else orders[0]
    estimates = reviewer_estimates(ranking)
    page = page_of(request, estimates.order_by(REVIEWER_ORDERS[chosen][1], "pk"))
    reviews = viewer.reviews().filter(SCORE_COUNTS, reviewer__in=[e.member_id for e in page])
    loads = dict(reviews.values_list("reviewer_id").annotate(Count("pk")))
    reach = viewer.venue.scale.span / 3
    entries = [
        {
            "estimate": e,
            "load": loads.get(e.member_id, 0),
            "leniency": has_leniency
            and plots.estimate_interval(e.leniency, e.leniency_low, e.leniency_high, 0, reach),
            "precision": plots.estimate_interval(e.precision, e.precision_low, e.precision_high, 1, 1.5),
        }
        for e in page
    ]
    if entries:
        audit.record_identities_seen(viewer, "Reviewers' leniency and precision")
    context = {
        "ranking": ranking,
        "page": page,
        "entries": entries,
        "has_leniency": has_leniency,
        "chosen": chosen,
    }
    context["orders"] = [(name, REVIEWER_ORDERS[name][0]) for name in orders]
    return render(request, "ranking/reviewers.html", context)


@for_chairs
def reviews(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if request.method == "POST":
        return redirect("job", viewer.venue.slug, start_review_ranking(viewer).pk)
    ranked = review_ranking_for(viewer)
    if ranked is None:
        return render(request, "ranking/reviews.html")
    page = page_of(request, np.arange(ranked.size)[::-1])
    rows = ranked.reviews(np.asarray(page.object_list))
    found = viewer.reviews().select_related("paper").in_bulk([row.review for row in rows])
    context = {
        "ranked": ranked,
        "page": page,
        "entries": [(found[row.review], row, plots.rank_interval(row, ranked)) for row in rows],
        "stale": ranked.stale(),
    }
    return render(request, "ranking/reviews.html", context)
