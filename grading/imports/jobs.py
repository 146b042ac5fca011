from django.urls import reverse

from grading.imports.reader import PURPOSES
from grading.imports.service import import_grades
from jobs.models import Job
from jobs.progress import Progress
from jobs.queue import Lane
from jobs.registry import Outcome, handles
from venues.access import Viewer
from venues.imports.jobs import start_upload_job
from venues.imports.uploads import sources_of, upload_of
from venues.models.uploads import Upload
from venues.parsers.choices import Choices
from venues.parsers.headers import Reading, parse_columns


def start_grade_import(viewer: Viewer, upload: Upload) -> Job:
    return start_upload_job("grade-import", "Importing grades", viewer, upload)


@handles("grade-import", Lane.FIT)
def apply(job: Job, progress: Progress) -> Outcome:
    upload, viewer = upload_of(job)
    choices = Choices(**upload.choices)
    reading = Reading(choices.encoding, parse_columns(choices.columns, PURPOSES))
    with sources_of(upload) as sources:
        done = import_grades(viewer, sources, progress, reading=reading)
    upload.delete()
    return Outcome(str(done), reverse("desk:steps", args=[viewer.venue.slug]))
