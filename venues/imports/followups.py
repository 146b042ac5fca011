"""Work that higher packages start once an import has been stored."""

from collections.abc import Callable

from jobs.progress import Progress
from venues.access import Viewer
from venues.models import Upload, Venue

Followup = Callable[[Viewer], object]
Finisher = Callable[[Venue, Progress], list[str]]
UploadFollowup = Callable[[Upload], object]

followups: list[Followup] = []
finishers: list[Finisher] = []
upload_followups: list[UploadFollowup] = []


def follows_import(followup: Followup) -> Followup:
    """Register it in one of the `JOB_MODULES`. It shares the import's transaction, so it must be brief."""
    followups.append(followup)
    return followup


def finishes_import(finisher: Finisher) -> Finisher:
    """Register what `import --refresh` does in place of a worker. It returns its report."""
    finishers.append(finisher)
    return finisher


def follows_upload(followup: UploadFollowup) -> UploadFollowup:
    """Register what is told that a chair has imported an upload, even one that changed nothing."""
    upload_followups.append(followup)
    return followup
