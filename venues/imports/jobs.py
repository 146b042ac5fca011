from django.urls import reverse

from jobs.errors import UserError
from jobs.models import Job
from jobs.progress import Progress
from jobs.queue import Lane
from jobs.registry import Outcome, every_minute, handles
from jobs.runner import start_job
from venues.access import Viewer
from venues.imports.followups import upload_followups
from venues.imports.preview import Preview, summary
from venues.imports.service import basis_of, preview_import, run_import
from venues.imports.uploads import discard_old_uploads, sources_of, upload_of
from venues.models.uploads import Upload
from venues.parsers.choices import Choices

every_minute(discard_old_uploads)


def start_preview(viewer: Viewer, upload: Upload) -> Job:
    return start_upload_job("import-preview", "Checking the files", viewer, upload)


def start_import(viewer: Viewer, upload: Upload) -> Job:
    return start_upload_job("import", "Importing", viewer, upload)


def start_upload_job(kind: str, title: str, viewer: Viewer, upload: Upload) -> Job:
    return start_job(
        kind, title, {"upload": upload.pk}, venue_id=viewer.venue.pk, account_id=viewer.account_id
    )


@handles("import-preview", Lane.FIT)
def preview(job: Job, progress: Progress) -> Outcome:
    upload, viewer = upload_of(job)
    return check_upload(viewer, upload, progress)


def check_upload(viewer: Viewer, upload: Upload, progress: Progress) -> Outcome:
    if not upload.imported:
        upload.basis = basis_of(viewer)
        with sources_of(upload) as sources:
            upload.preview = preview_import(viewer, sources, Choices(**upload.choices), progress)
        upload.save(update_fields=["preview", "basis"])
    return Outcome("The files can be read. Nothing is stored yet.", _page(viewer, upload))


@handles("import", Lane.FIT)
def apply(job: Job, progress: Progress) -> Outcome:
    upload, viewer = upload_of(job)

    def mark_imported(preview: Preview) -> None:
        """With the import itself, or a second attempt would find the venue changed and deny the first."""
        Upload.objects.filter(pk=upload.pk).update(imported=True, preview=preview)

    if not upload.imported:
        choices = Choices(**upload.choices)
        with sources_of(upload) as sources:
            upload.preview = run_import(viewer, sources, choices, progress, upload.basis, mark_imported)
        upload.imported, upload.basis = True, basis_of(upload_of(job)[1])
        upload.save()
    upload.pieces.all().delete()
    if upload.preview is None:
        raise UserError("These files have been imported already.")
    for followup in upload_followups:
        followup(upload)
    return Outcome(summary(upload.preview), _page(viewer, upload))


def _page(viewer: Viewer, upload: Upload) -> str:
    return reverse("imports:preview", args=[viewer.venue.slug, upload.pk])
