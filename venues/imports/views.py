import re
from dataclasses import asdict

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from jobs.errors import UserError
from jobs.models import Job
from venues import audit
from venues.access import Viewer
from venues.guards import for_chairs
from venues.imports.changes import PLURALS
from venues.imports.forms import ChoicesForm, ReadingForm
from venues.imports.jobs import start_import, start_preview
from venues.imports.preview import Preview, found_counts, names_people, summary
from venues.imports.uploads import current_preview, store_upload
from venues.models.uploads import Upload
from venues.parsers.choices import Choices

MOST_BARS = 25
# Messages name the command line's option in brackets. The page has a field for it instead.
OPTION = re.compile(r" \(--[^()]*\)")


@for_chairs
def upload(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    error = ""
    if request.method == "POST":
        try:
            stored = store_upload(viewer, request.FILES.getlist("files"))
        except UserError as refusal:
            error = str(refusal)
        else:
            return _check(viewer, stored)
    return render(request, "imports/upload.html", {"error": error}, status=400 if error else 200)


@for_chairs
def preview(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    """One page for the wait, the preview and the result. Only its uploader may open it."""
    upload = get_object_or_404(Upload, pk=pk, venue=viewer.venue, account=viewer.account)
    jobs = Job.objects.filter(venue_id=viewer.venue.pk, kind__startswith="import", params__upload=pk)
    job = jobs.order_by("pk").last()
    if (
        job
        and job.state != Job.State.DONE
        and not upload.imported
        and not (job.is_finished and upload.preview)
    ):
        return _waiting(request, viewer, upload, job)
    shown = current_preview(viewer, upload)
    action = request.POST.get("action")
    if action == "discard":
        upload.delete()
        return redirect("imports:upload", viewer.venue.slug)
    if shown is None and action == "preview" and not upload.imported:
        return _check(viewer, upload)
    if shown is None:
        return render(request, "imports/outdated.html", {"upload": upload})
    form = ChoicesForm(shown, Choices(**upload.choices), request.POST if action else None)
    if not upload.imported and form.is_valid():
        upload.choices = asdict(form.choices())
        upload.save(update_fields=["choices"])
        # What is imported is what was last shown.
        if action != "import" or form.changes_a_choice() or shown["problem"]:
            return _check(viewer, upload)
        if form.require_confirmation():
            return redirect("job", viewer.venue.slug, start_import(viewer, upload).pk)
    if names_people(shown):
        audit.record(viewer, audit.Action.SAW_IDENTITIES, "Saw an import's changes to people")
    context = {
        "upload": upload,
        "preview": shown,
        "form": form,
        "problem": OPTION.sub("", shown["problem"]),
        "notes": [OPTION.sub("", note) for note in shown["notes"]],
        "failure": OPTION.sub("", job.message) if job and job.state == Job.State.FAILED else "",
        "counts": found_counts(shown),
        "summary": summary(shown),
        "large_removal": OPTION.sub("", shown["large_removal"]),
        "added": [
            (PLURALS[what], shown["totals"][what]["added"], names) for what, names in shown["added"].items()
        ],
        "encodings": sorted(set(shown["encodings"].values())),
        "bars": _bars(shown),
        "removes_reviews": shown["totals"].get("review", {}).get("removed", 0),
    }
    return render(request, "imports/preview.html", context)


def _waiting(request: HttpRequest, viewer: Viewer, upload: Upload, job: Job) -> HttpResponse:
    """The job's progress or, if the files could not be read, the cause and other ways to read them."""
    form = ReadingForm(Choices(**upload.choices), request.POST or None)
    if job.is_finished and form.is_valid():
        upload.choices = asdict(form.choices())
        upload.save(update_fields=["choices"])
        return _check(viewer, upload)
    context = {"job": job, "upload": upload, "form": form, "failure": OPTION.sub("", job.message)}
    context["can_be_mended"] = bool(
        OPTION.search(job.message) or any(map(upload.choices.get, ("columns", "encoding")))
    )
    return render(request, "imports/waiting.html", context)


def _check(viewer: Viewer, upload: Upload) -> HttpResponse:
    # If the new choices fail, the old preview must not be taken for theirs.
    upload.preview = None
    upload.save(update_fields=["preview"])
    start_preview(viewer, upload)
    return redirect("imports:preview", viewer.venue.slug, upload.pk)


def _bars(shown: Preview) -> list[dict[str, object]]:
    levels = shown["levels"] if len(shown["levels"]) <= MOST_BARS else []
    most = max((level["reviews"] for level in levels), default=0) or 1
    fills = {1: "accent", 0: "muted", -1: "reject"}
    return [
        level | {"width": f"{100 * level['reviews'] / most:.1f}", "fill": fills[level["side"]]}
        for level in levels
    ]
