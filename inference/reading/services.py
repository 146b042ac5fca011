"""Reading a venue: for the command, the job and the assessment alike."""

from django.conf import settings
from django.utils import timezone

from inference.models.runs import Run
from inference.reader.reading import reader_version
from inference.reading.reviews import judge_reviews
from inference.reading.texts import read_texts, unread_texts
from inference.runs import latest_run
from inference.staleness import stale_reason
from jobs.locks import exclusive
from jobs.progress import Progress, silent
from venues.models import Venue

NOT_ASKED_FOR = "It was asked to read without."


def uses_encoder_by_default() -> bool:
    return settings.READER_ENCODER != "none"


def read_venue(venue: Venue, *, encoder: bool | None = None, progress: Progress = silent) -> Run:
    """Read what is new or edited, and judge the reviews again if anything has changed."""
    encoder = uses_encoder_by_default() if encoder is None else encoder
    venue.refresh_from_db()
    venue.scale  # noqa: B018 (refuses a venue without reviews)
    started_at = timezone.now()
    unread = unread_texts(venue, encoder=encoder).exists()
    missing = read_texts(venue, encoder=encoder, progress=progress) if unread else ""
    with exclusive(f"judge-{venue.pk}"):
        venue.refresh_from_db()
        whole = not unread_texts(venue, encoder=True).exists()
        found = {"version": reader_version(whole), "missing": "" if whole else missing or NOT_ASKED_FOR}
        run = latest_run(venue, Run.Kind.READING)
        if run and run.diagnostics["version"] == found["version"] and not stale_reason(run):
            if missing:
                run.diagnostics = found
                run.save(update_fields=["diagnostics"])
            return run
        judge_reviews(venue, progress)
        return Run.objects.create(
            venue=venue,
            kind=Run.Kind.READING,
            settings={"encoder": encoder},
            seed=0,
            fingerprint=found["version"],
            diagnostics=found,
            started_at=started_at,
        )


def needs_reading(venue: Venue) -> bool:
    run = latest_run(venue, Run.Kind.READING)
    return bool(stale_reason(run)) if run else venue.cut is not None
