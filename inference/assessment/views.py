from typing import Any

from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from grading.counts import count_grades_of, visible_graders
from grading.models import MACHINE_SOURCE, Grader
from inference.assessment import jobs, selectors
from inference.assessment.forms import AssessForm
from inference.assessment.machine_grades import machine_report
from inference.assessment.plots import Axis
from inference.assessment.reader_agreement import reader_agreement
from inference.models.runs import Run
from inference.pgpr.data import Z_90
from inference.runs import latest_run
from inference.staleness import TRAINING_DATA, first_change, stale_reason
from jobs.runner import unfinished_jobs
from venues import audit
from venues.access import Viewer
from venues.guards import for_chairs
from venues.paging import page_of

GRADER_ORDERS = {
    "reliability": ("Least reliable", F("assessment__reliability").asc(nulls_last=True)),
    "harsh": ("Harshest", F("assessment__bias").asc(nulls_last=True)),
    "generous": ("Most generous", F("assessment__bias").desc(nulls_last=True)),
    "id": ("By id", F("external_id").asc()),
}
BIAS_AXIS = Axis(-1.5, 1.5)
SHARE_AXIS = Axis(0, 1)


@for_chairs
def overview(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    venue = viewer.venue
    run = latest_run(venue, Run.Kind.ASSESSMENT)
    form = AssessForm(viewer, run, request.POST or None, request.FILES or None)
    if form.is_valid():
        return redirect("job", venue.slug, jobs.start_assessment(viewer, form.save()).pk)
    saved = venue.model_files.defer("data").filter(trained_here=True).first()
    context = {
        "form": form,
        "working": unfinished_jobs(venue.pk).filter(kind__in=[jobs.ASSESS, jobs.ENCODE]).first(),
        "saved": saved,
        "changed_since_saved": saved and first_change(venue, TRAINING_DATA, saved.created_at),
    }
    if run:
        context |= _about(run) | selectors.overview(viewer, run)
    return render(request, "assessment/overview.html", context)


@for_chairs
def graders(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    order = request.GET.get("order", "")
    order = order if order in GRADER_ORDERS else "reliability"
    listed = visible_graders(viewer).select_related("assessment").order_by(GRADER_ORDERS[order][1], "pk")
    page = page_of(request, listed)
    counts = count_grades_of(viewer, page)
    found = [grader.assessment for grader in page if hasattr(grader, "assessment")]
    axis = Axis(0, max([10, *(row.reliability + Z_90 * row.reliability_sd for row in found)]))
    context = {
        "page": page,
        "rows": [_grader_row(grader, counts.get(grader.pk, 0), axis) for grader in page],
        "order": order,
        "orders": {key: label for key, (label, _) in GRADER_ORDERS.items()},
    }
    if run := latest_run(viewer.venue, Run.Kind.ASSESSMENT):
        context |= _about(run)
    machines = listed.filter(source=MACHINE_SOURCE)
    context["machines"] = [{"id": each.external_id, "report": machine_report(each, run)} for each in machines]
    return render(request, "assessment/graders.html", context)


@for_chairs
def reader(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    rows = []
    for row in reader_agreement(viewer):
        shares = row.graders_agreed, row.low_without, row.reader_found, row.chairs_confirmed
        if any(shares):
            rows.append((row, [(s, s and SHARE_AXIS.interval(s.share, s.low, s.high, 0.5)) for s in shares]))
    context: dict[str, Any] = {"rows": rows}
    if run := latest_run(viewer.venue, Run.Kind.ASSESSMENT):
        context |= _about(run) | {"standards": selectors.standards_note(run)}
    return render(request, "assessment/reader.html", context)


@for_chairs
@require_POST
def save_model(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    selectors.current_assessment(viewer.venue)
    return redirect("job", viewer.venue.slug, jobs.start_saving_model(viewer).pk)


@for_chairs
def download_model(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    file = get_object_or_404(viewer.venue.model_files, trained_here=True)
    audit.record(viewer, audit.Action.EXPORTED, "The trained model")
    headers = {"Content-Disposition": content_disposition_header(True, file.name)}
    return HttpResponse(bytes(file.data), content_type="application/octet-stream", headers=headers)


def _about(run: Run) -> dict[str, Any]:
    return {
        "run": run,
        "stale": stale_reason(run),
        "warnings": selectors.warnings(run),
        "summary": selectors.summary(run),
    }


def _grader_row(grader: Grader, n_grades: int, reliability_axis: Axis) -> dict[str, Any]:
    def plot(axis: Axis, value: float, sd: float) -> dict[str, float]:
        return axis.interval(value, value - Z_90 * sd, value + Z_90 * sd, 0)

    row: dict[str, Any] = {"id": grader.external_id, "source": grader.source, "n_grades": n_grades}
    row["is_machine"] = grader.is_machine
    if found := getattr(grader, "assessment", None):
        row["found"] = found
        row["bias"] = plot(BIAS_AXIS, found.bias, found.bias_sd)
        row["reliability"] = plot(reliability_axis, found.reliability, found.reliability_sd)
    return row
