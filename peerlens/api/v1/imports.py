from dataclasses import asdict
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from grading.imports.jobs import start_grade_import
from jobs.errors import UserError
from jobs.models import Job
from peerlens.api.fields import Input, Mapped, texts
from peerlens.api.operations import CHAIRS, operation
from peerlens.api.v1.jobs import JobSerializer
from venues import audit
from venues.access import Viewer
from venues.imports.jobs import start_import, start_preview
from venues.imports.preview import names_people
from venues.imports.service import OUT_OF_DATE
from venues.imports.uploads import current_preview, store_upload
from venues.models.uploads import Upload
from venues.parsers.choices import Choices
from venues.parsers.decisions import MEANINGS
from venues.parsers.scales import PRESETS


class Files(Input):
    files = serializers.ListField(child=serializers.FileField(), min_length=1)


class ReadingChoices(Input):
    encoding = serializers.CharField(
        required=False, allow_blank=True, max_length=40, help_text="Of the text files, such as `cp1254`."
    )
    columns = texts(
        required=False, help_text="Columns that have other names, each as `paper_id=Proposal ID`."
    )


class ScaleChoices(ReadingChoices):
    """What is left out is as in the venue's last import or, failing that, is recognised by name."""

    accept_from = serializers.CharField(
        required=False, allow_blank=True, max_length=200, help_text="The lowest score that accepts."
    )
    borderline = serializers.CharField(
        required=False,
        allow_blank=True,
        max_length=200,
        help_text="Or a level that is neither for nor against.",
    )
    preset = serializers.ChoiceField(list(PRESETS), required=False, allow_blank=True)
    levels = texts(required=False, help_text="Worst first.")
    score = texts(required=False, help_text="The field of the overall score.")
    confidence = texts(required=False, help_text="The field of the confidence.")
    text = texts(required=False, help_text="The fields that graders may see.")
    keep_missing = serializers.BooleanField(required=False, help_text="Keep the reviews that the files lack.")


class NewImport(Files, ScaleChoices):
    pass


class NewGrades(Files, ReadingChoices):
    pass


class ImportChoices(ScaleChoices):
    decisions = Mapped(
        child=serializers.ChoiceField(list(MEANINGS.items())), required=False, help_text="Meanings by label."
    )
    take_source = texts(
        required=False,
        help_text="The ids of the preview's `disagreements` in which the files' value replaces a person's.",
    )


class ImportSerializer(serializers.ModelSerializer):
    names = texts()
    choices = serializers.DictField()
    preview = serializers.SerializerMethodField(
        help_text="Counts, fields, the scale, changes and skipped rows. A `problem` must be solved by a "
        "choice. Null until the files are checked, and once the venue has changed since."
    )

    class Meta:
        model = Upload
        fields = ["id", "names", "choices", "imported", "preview"]

    def get_preview(self, upload: Upload) -> dict[str, Any] | None:
        preview = current_preview(self.context["viewer"], upload)
        return dict(preview) if preview else None


@operation(CHAIRS, JobSerializer, takes=NewImport, status=202, uploads=True)
def upload_files(viewer: Viewer, files: list[UploadedFile], **choices: Any) -> Job:
    """Upload a conference's export, and check it

    Nothing is imported yet. The job's result is the import with its preview, which is kept for a day.
    """
    return _check(viewer, store_upload(viewer, files), choices)


@operation(CHAIRS, ImportSerializer)
def get_import(viewer: Viewer, pk: int) -> Upload:
    """Read an import of yours, with its preview"""
    upload = _own_upload(viewer, pk)
    if (preview := current_preview(viewer, upload)) and names_people(preview):
        audit.record(viewer, audit.Action.SAW_IDENTITIES, "Saw an import's changes to people")
    return upload


@operation(CHAIRS, JobSerializer, takes=ImportChoices, status=202)
def change_import(viewer: Viewer, pk: int, **choices: Any) -> Job:
    """Change an import's choices, and check it again"""
    return _check(viewer, _waiting_upload(viewer, pk), choices)


@operation(CHAIRS, JobSerializer, status=202)
def apply_import(viewer: Viewer, pk: int) -> Job:
    """Import what the preview shows"""
    upload = _waiting_upload(viewer, pk)
    preview = current_preview(viewer, upload)
    if preview is None and upload.preview:
        raise UserError(OUT_OF_DATE)
    if preview is None:
        raise UserError("This import has no current preview. Wait for its job, or check it again.")
    if preview["problem"]:
        raise UserError(preview["problem"])
    return start_import(viewer, upload)


@operation(CHAIRS)
def discard_import(viewer: Viewer, pk: int) -> None:
    """Delete an import's files and preview"""
    _own_upload(viewer, pk).delete()


@operation(CHAIRS, JobSerializer, takes=NewGrades, status=202, uploads=True)
def import_grades(viewer: Viewer, files: list[UploadedFile], **choices: Any) -> Job:
    """Import grades from a file"""
    return start_grade_import(viewer, store_upload(viewer, files, choices))


def _own_upload(viewer: Viewer, pk: int) -> Upload:
    return get_object_or_404(Upload, pk=pk, venue=viewer.venue, account=viewer.account)


def _waiting_upload(viewer: Viewer, pk: int) -> Upload:
    upload = _own_upload(viewer, pk)
    if upload.imported:
        raise UserError("These files have been imported already.")
    return upload


def _check(viewer: Viewer, upload: Upload, choices: dict[str, Any]) -> Job:
    if choices.keys() & {"accept_from", "borderline", "preset"}:
        choices = {"accept_from": "", "borderline": ""} | choices  # a new cut replaces either kind
    # The old preview goes, so that what is imported is always what was last shown.
    upload.choices, upload.preview = asdict(Choices(**(upload.choices | choices))), None
    upload.save(update_fields=["choices", "preview"])
    return start_preview(viewer, upload)
