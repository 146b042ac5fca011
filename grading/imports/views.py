from dataclasses import asdict

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from grading.imports.jobs import start_grade_import
from grading.imports.reader import PURPOSES
from grading.rubric import CRITERIA
from jobs.errors import UserError
from venues.access import Viewer
from venues.guards import for_chairs
from venues.imports.forms import ReadingForm
from venues.imports.uploads import store_upload
from venues.parsers.choices import Choices


@for_chairs
def upload(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    error = ""
    labels = {purpose: purpose.replace("_", " ").capitalize() for purpose in PURPOSES}
    form = ReadingForm(Choices(), request.POST if request.method == "POST" else None, purposes=labels)
    if form.is_valid():
        try:
            stored = store_upload(viewer, request.FILES.getlist("files"), asdict(form.choices()))
            job = start_grade_import(viewer, stored)
        except UserError as refusal:
            error = str(refusal)
        else:
            return redirect("job", viewer.venue.slug, job.pk)
    context = {"error": error, "criteria": CRITERIA, "form": form}
    return render(request, "imports/grades.html", context, status=400 if error else 200)
