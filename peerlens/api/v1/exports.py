from typing import Any

from django.http import FileResponse
from rest_framework import serializers

from desk.exports.catalog import exports_for, formats_for, run_state
from desk.exports.views import export_response
from peerlens.api.fields import texts
from peerlens.api.operations import AREA_CHAIRS, operation
from venues.access import Viewer


class ExportSerializer(serializers.Serializer):
    table = serializers.CharField()
    about = serializers.CharField()
    formats = texts()
    stale = serializers.CharField(
        source="run.stale", help_text="Why its run is out of date. Empty if it is not."
    )
    missing = serializers.CharField(source="run.missing", help_text="Set if its run was never made.")


@operation(AREA_CHAIRS, ExportSerializer, paged=True)
def list_exports(viewer: Viewer) -> list[dict[str, Any]]:
    """List the tables that you may download, and their formats"""
    return [
        {
            "table": name,
            "about": export.about,
            "formats": list(formats_for(name, viewer)),
            "run": run_state(viewer, name),
        }
        for name, export in exports_for(viewer).items()
    ]


@operation(AREA_CHAIRS, downloads=True)
def download_export(viewer: Viewer, table: str, kind: str) -> FileResponse:
    """Download a whole table, such as `ranking.csv`

    The header `Peerlens-Warning` says if its figures are out of date, missing or incomplete.
    """
    return export_response(viewer, table, kind)
