from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import render

from desk.report.services import current_report, report_download
from venues.access import Viewer
from venues.guards import for_chairs


@for_chairs
def page(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    return render(request, "report/page.html", {"report": current_report(viewer)})


@for_chairs
def pdf(request: HttpRequest, viewer: Viewer) -> FileResponse:
    return report_download(viewer)
