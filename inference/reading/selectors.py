"""What the reader made of a review, as long as the review still says what was read."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from django.db.models import Count, F, QuerySet

from inference.models.reading import ReviewReading
from inference.models.runs import Run
from inference.runs import latest_run
from venues.access import Viewer
from venues.models import Venue


class ReaderFigures(NamedTuple):
    """From the text alone. To show them, use `assessment.concerns.reading_figures`, which adds the grades."""

    concern: float | None = None
    text_score: float | None = None
    text_score_low: float | None = None
    text_score_high: float | None = None
    not_read: str = "It has not been read since it arrived or was edited."


def current_readings() -> QuerySet[ReviewReading]:
    return ReviewReading.objects.filter(text_read=F("review__text__digest"))


def reader_figures(review_ids: Collection[int]) -> dict[int, ReaderFigures]:
    """For each of some thousands of reviews at most."""
    rows = current_readings().filter(pk__in=review_ids).values_list("pk", *ReaderFigures._fields)
    return dict.fromkeys(review_ids, ReaderFigures()) | {pk: ReaderFigures(*values) for pk, *values in rows}


def count_not_read(viewer: Viewer) -> Counter[str]:
    """The reviews that the reader could not read, by its reason."""
    rows = ReviewReading.objects.filter(review__in=viewer.reviews()).exclude(not_read="")
    return Counter(dict(rows.order_by().values_list("not_read").annotate(Count("pk"))))


def missing_encoder_notice(venue: Venue) -> str:
    run = latest_run(venue, Run.Kind.READING)
    if not (run and run.diagnostics["missing"]):
        return ""
    return (
        "The reader worked without its encoder, so it may have missed rudeness, allegations and other faults "
        f"that are put in unusual words. {run.diagnostics['missing']}"
    )
