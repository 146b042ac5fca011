from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from desk.exports.catalog import (
    FORMATS,
    exports_for,
    formats_for,
    run_state,
    write_export,
)
from venues.access import Viewer
from venues.downloads import attachment
from venues.guards import for_area_chairs


@for_area_chairs
def downloads(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    exports = []
    for name, export in exports_for(viewer).items():
        state = run_state(viewer, name)
        formats = [
            (key, format, format.caveat(viewer))
            for key, format in formats_for(name, viewer).items()
            if not (state.missing and (export.empty_without_run or format.needs_run))
        ]
        exports.append((name, export, state, formats))
    return render(request, "exports/downloads.html", {"exports": exports})


@for_area_chairs
def download(request: HttpRequest, viewer: Viewer, table: str, format: str) -> FileResponse:
    return export_response(viewer, table, format)


def export_response(viewer: Viewer, table: str, format: str) -> FileResponse:
    """The download, for the page and the API."""
    if table not in exports_for(viewer) or format not in formats_for(table, viewer):
        raise Http404
    label = "-simulated" if viewer.venue.simulated else ""
    name = f"{viewer.venue.slug}{label}-{table}.{FORMATS[format].suffix}"
    warnings: list[str] = []
    response = attachment(name, lambda file: warnings.extend(write_export(viewer, table, format, file)))
    if warnings:
        response["Peerlens-Warning"] = " ".join(warnings)
    return response
