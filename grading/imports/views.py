from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from grading.imports.jobs import start_grade_import
from grading.rubric import CRITERIA
from jobs.errors import UserError
from venues.access import Viewer
from venues.guards import for_chairs
from venues.imports.uploads import store_upload


@for_chairs
def upload(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    error = ""
    if request.method == "POST":
        try:
            job = start_grade_import(viewer, store_upload(viewer, request.FILES.getlist("files")))
        except UserError as refusal:
            error = str(refusal)
        else:
            return redirect("job", viewer.venue.slug, job.pk)
    context = {"error": error, "criteria": CRITERIA}
    return render(request, "imports/grades.html", context, status=400 if error else 200)
