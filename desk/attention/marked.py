"""A review as a chair reads it: with its flagged passages, its sentences' roles and the reader's figures."""

from collections.abc import Iterable
from dataclasses import dataclass

from inference.assessment.concerns import reading_figures
from inference.models.attention import Flag
from inference.reading.marking import Piece, RoleShare, mark_text, role_shares
from inference.reading.selectors import ReaderFigures
from inference.reading.sentences import sentences_of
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
    """`flags` are those that the viewer may see."""
    quotes = [
        (flag.quote, flag.get_kind_display())
        for flag in flags
        if flag.review_id == review.pk and flag.state != Flag.State.DISMISSED
    ]
    sentences, figures = sentences_of(review.text_id), reading_figures(viewer, [review.pk])[review.pk]
    ends = [end for end in (figures.text_score_low, figures.text_score_high) if end is not None]
    return MarkedReview(
        mark_text(review.text.body, sentences, quotes),
        mark_text(viewer.remarks_of(review), [], quotes),
        role_shares(sentences),
        figures,
        [viewer.venue.scale.label(end) for end in dict.fromkeys(ends)],
    )
