"""A review as a chair reads it: with its flagged passages, its sentences' roles and the reader's figures."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from inference.assessment.concerns import reading_figures
from inference.models.attention import Flag
from inference.reading.marking import Piece, RoleShare, mark_text, role_shares
from inference.reading.selectors import ReaderFigures
from inference.reading.sentences import sentences_of_texts
from venues.access import Viewer
from venues.models import Review


@dataclass(frozen=True)
class MarkedReview:
    """For `attention/marked_review.html`."""

    text: list[Piece]
    remarks: list[Piece]
    roles: list[RoleShare]
    figures: ReaderFigures
    reads_like: list[str]  # one level of the scale, or the two ends of a range


def marked_review(viewer: Viewer, review: Review, flags: Iterable[Flag]) -> MarkedReview:
    return marked_reviews(viewer, [review], list(flags))[review.pk]


def marked_reviews(
    viewer: Viewer, reviews: Collection[Review], flags: Collection[Flag]
) -> dict[int, MarkedReview]:
    """`flags` are those that the viewer may see."""
    read = reading_figures(viewer, [review.pk for review in reviews])
    sentences_by_text = sentences_of_texts([review.text_id for review in reviews])
    marked = {}
    for review in reviews:
        quotes = [
            (flag.quote, flag.get_kind_display())
            for flag in flags
            if flag.review_id == review.pk and flag.state != Flag.State.DISMISSED
        ]
        sentences, figures = sentences_by_text.get(review.text_id, []), read[review.pk]
        ends = [end for end in (figures.text_score_low, figures.text_score_high) if end is not None]
        marked[review.pk] = MarkedReview(
            mark_text(review.text.body, sentences, quotes),
            mark_text(viewer.remarks_of(review), [], quotes),
            role_shares(sentences),
            figures,
            [viewer.venue.scale.label(end) for end in dict.fromkeys(ends)],
        )
    return marked
