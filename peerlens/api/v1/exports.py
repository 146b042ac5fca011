from typing import Any

from django.http import FileResponse, Http404
from rest_framework import serializers

from inference.exports.catalog import FORMATS, exports_for, formats_for, write_export
from peerlens.api.fields import texts
from peerlens.api.operations import AREA_CHAIRS, operation
from venues.access import Viewer
from venues.downloads import attachment


class ExportSerializer(serializers.Serializer):
    table = serializers.CharField()
    about = serializers.CharField()
    formats = texts()


@operation(AREA_CHAIRS, ExportSerializer, paged=True)
def list_exports(viewer: Viewer) -> list[dict[str, Any]]:
    """List the tables that you may download, and their formats"""
    return [
        {"table": name, "about": export.about, "formats": list(formats_for(name, viewer))}
        for name, export in exports_for(viewer).items()
    ]


@operation(AREA_CHAIRS, downloads=True)
def download_export(viewer: Viewer, table: str, kind: str) -> FileResponse:
    """Download a whole table, such as `ranking.csv`"""
    if table not in exports_for(viewer) or kind not in formats_for(table, viewer):
        raise Http404
    label = "-simulated" if viewer.venue.simulated else ""
    name = f"{viewer.venue.slug}{label}-{table}.{FORMATS[kind].suffix}"
    return attachment(name, lambda file: write_export(viewer, table, kind, file))
