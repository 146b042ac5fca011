from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from inference.exports.catalog import FORMATS, exports_for, formats_for, write_export
from venues.access import Viewer
from venues.downloads import attachment
from venues.guards import for_area_chairs


@for_area_chairs
def downloads(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    exports = [
        (name, export, formats_for(name, viewer).items()) for name, export in exports_for(viewer).items()
    ]
    return render(request, "exports/downloads.html", {"exports": exports})


@for_area_chairs
def download(request: HttpRequest, viewer: Viewer, table: str, format: str) -> FileResponse:
    if table not in exports_for(viewer) or format not in formats_for(table, viewer):
        raise Http404
    label = "-simulated" if viewer.venue.simulated else ""
    name = f"{viewer.venue.slug}{label}-{table}.{FORMATS[format].suffix}"
    return attachment(name, lambda file: write_export(viewer, table, format, file))
