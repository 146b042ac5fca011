from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from inference.evaluation import display
from inference.evaluation.jobs import start_evaluation
from inference.evaluation.selectors import latest_evaluation, one_sided_warning
from inference.models.runs import Run
from inference.ranking.evaluation import ranking_evaluation
from inference.runs import latest_run
from inference.staleness import latest_stale_reason, stale_reason
from venues.access import Viewer
from venues.guards import for_chairs


@for_chairs
def report(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if request.method == "POST":
        return redirect("job", viewer.venue.slug, start_evaluation(viewer).pk)
    context: dict[str, Any] = {
        "decided": viewer.papers().exclude(outcome="").exists(),
        "assessed": latest_run(viewer.venue, Run.Kind.ASSESSMENT) is not None,
        "stale_assessment": latest_stale_reason(viewer.venue, Run.Kind.ASSESSMENT),
        "one_sided": one_sided_warning(viewer),
        "ranking_evaluation": ranking_evaluation(viewer),
    }
    if run := latest_evaluation(viewer):
        context |= _figures(run, request.GET.get("on", ""))
    return render(request, "evaluation/report.html", context)


def _figures(run: Run, wanted: str) -> dict[str, Any]:
    reviews, decisions = run.diagnostics["reviews"], run.diagnostics["decisions"]
    subsets = {
        key: (name, reviews[key]["reviews"]) for key, name in display.SUBSETS.items() if key in reviews
    }
    chosen = wanted if wanted in subsets else next(iter(subsets))
    subset = reviews[chosen]
    return {
        "run": run,
        "stale": stale_reason(run),
        "subsets": subsets,
        "chosen": chosen,
        "verdict": display.verdict(subset),
        "metrics": display.METRICS.values(),
        "methods": display.method_rows(subset),
        "calibration": display.calibration_plot(subset),
        "curve": display.curve_plot(subset),
        "decisions": [
            (name, decisions[key]["papers"], display.decision_rows(decisions[key]))
            for key, name in display.PAPER_SUBSETS.items()
            if key in decisions
        ],
    }
