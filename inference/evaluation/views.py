from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from inference.evaluation import shown
from inference.evaluation.jobs import start_evaluation
from inference.models.runs import Run
from inference.ranking.evaluation import ranking_evaluation
from inference.runs import latest_run
from venues.access import Viewer
from venues.guards import for_chairs


@for_chairs
def report(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if request.method == "POST":
        return redirect("job", viewer.venue.slug, start_evaluation(viewer).pk)
    context: dict[str, Any] = {
        "decided": viewer.papers().exclude(outcome="").exists(),
        "assessed": latest_run(viewer.venue, Run.Kind.ASSESSMENT) is not None,
        "ranking_evaluation": ranking_evaluation(viewer),
    }
    if run := shown.latest_evaluation(viewer):
        context |= _figures(run, request.GET.get("on", ""))
    return render(request, "evaluation/report.html", context)


def _figures(run: Run, wanted: str) -> dict[str, Any]:
    reviews, decisions = run.diagnostics["reviews"], run.diagnostics["decisions"]
    subsets = {key: (name, reviews[key]["reviews"]) for key, name in shown.SUBSETS.items() if key in reviews}
    chosen = wanted if wanted in subsets else next(iter(subsets))
    subset = reviews[chosen]
    return {
        "run": run,
        "stale": shown.why_outdated(run),
        "subsets": subsets,
        "chosen": chosen,
        "verdict": shown.verdict(subset),
        "metrics": shown.METRICS.values(),
        "methods": shown.method_rows(subset),
        "calibration": shown.calibration_plot(subset),
        "curve": shown.curve_plot(subset),
        "decisions": [
            (name, decisions[key]["papers"], shown.decision_rows(decisions[key]))
            for key, name in shown.PAPER_SUBSETS.items()
            if key in decisions
        ],
    }
