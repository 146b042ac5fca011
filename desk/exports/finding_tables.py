"""The tables of what was found: the flags, and each sentence's role."""

from collections.abc import Iterator

from desk.exports.paper_tables import area_chair_cells
from inference.flags.refreshing import refresh_flags
from inference.flags.selectors import visible_flags
from inference.reading.sentences import unpack_sentences
from venues.access import Viewer
from venues.tables import Cell, Table


def sentences_table(viewer: Viewer) -> Table:
    return Table(["review_id", "start", "end", "role", "text"], _sentence_rows(viewer))


def attention_table(viewer: Viewer) -> Table:
    columns = ["paper_id", "review_id", "kind", "source", "reason", "quote", "state", "area_chair"]
    return Table(columns, _flag_rows(viewer))


def _sentence_rows(viewer: Viewer) -> Iterator[list[Cell]]:
    reviews = (
        viewer.reviews().order_by("pk").values_list("external_id", "text__body", "text__reading__sentences")
    )
    for review, body, packed in reviews.iterator(500):
        for start, end, role in unpack_sentences(packed):
            yield [review, start, end, role, body[start:end]]


def _flag_rows(viewer: Viewer) -> Iterator[list[Cell]]:
    refresh_flags(viewer.venue)
    area_chairs = area_chair_cells(viewer)
    # Ties go by the subject, since the order in which flags were raised differs between copies of a venue.
    flags = visible_flags(viewer).order_by("priority", "paper_id", "review_id", "kind", "pk")
    for flag in flags.select_related("paper", "review").iterator():
        review = flag.review.external_id if flag.review else None
        said = [flag.kind, flag.source, flag.reason, flag.quote, flag.state]
        yield [flag.paper.external_id, review, *said, area_chairs.get(flag.paper_id, "")]
