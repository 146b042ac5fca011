"""A review in full, with what was found in it and what can be done about it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from desk.attention.items import is_folded
from desk.attention.marked import MarkedReview, marked_reviews
from desk.attention.revisions import usual_due_date
from desk.attention.rows import Entry, Problem, Row, bare_rows, entries_of, problems_of
from desk.attention.work_list import NO_WORK, WorkList
from desk.models import Note
from grading.grades import USABLE, visible_grades
from inference.flags.selectors import review_flags
from inference.models.attention import Flag
from venues.access import Viewer
from venues.models import Review


@dataclass(frozen=True)
class Card:
    review: Review
    entry: Entry
    marked: MarkedReview
    folded: list[Problem]  # of kinds that the reader often gets wrong
    context: list[Flag]
    notes: list[Note]
    grades: list[float]  # overall, of those that count
    is_own: bool
    due: date  # to offer for a request


def cards_of(work: WorkList, row: Row, review_ids: Sequence[int]) -> list[Card]:
    viewer = work.viewer
    entries = entries_of(work, [(row, pk) for pk in review_ids])
    reviews = [entry.review for entry in entries if entry.review]
    flags = list(review_flags(viewer).filter(review__in=review_ids).exclude(state=Flag.State.DISMISSED))
    folded = [flag for flag in flags if is_folded(Flag.Kind(flag.kind), flag.state, flag.priority)]
    cleared = Flag.CONTEXT if row.paper.decision else ()
    context = [flag for flag in flags if flag.kind in NO_WORK and flag.kind not in cleared]
    marked = marked_reviews(viewer, reviews, [flag for flag in flags if flag not in folded])
    grades = list(
        visible_grades(viewer)
        .filter(USABLE, review__in=review_ids)
        .order_by("overall")
        .values_list("review_id", "overall")
    )
    return [
        Card(
            review,
            entry,
            marked[review.pk],
            problems_of(flag for flag in folded if flag.review_id == review.pk),
            [flag for flag in context if flag.review_id == review.pk],
            [note for note in row.notes if note.review_id == review.pk],
            [overall for pk, overall in grades if pk == review.pk],
            review.pk in viewer.own_review_ids,
            entry.request.due if entry.state == "requested" and entry.request else usual_due_date(),
        )
        for review, entry in zip(reviews, entries, strict=True)
    ]


def card_of(viewer: Viewer, review: Review) -> tuple[Row, Card]:
    work = WorkList(viewer, [review.paper_id])
    [row] = bare_rows(work, [review.paper_id])
    return row, cards_of(work, row, [review.pk])[0]
