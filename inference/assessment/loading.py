"""From the database to PGPR's arrays."""

from dataclasses import dataclass

import numpy as np

from grading.grades import usable_grades
from grading.rubric import CRITERIA
from inference.pgpr.data import Edition, Grades, Ints
from inference.pgpr.provenance import Marks, paper_marks
from inference.pgpr.text import counts
from jobs.errors import UserError
from venues.models import Paper, Review, Venue

OUTCOMES: dict[str, float] = {Paper.Outcome.ACCEPT: 1.0, Paper.Outcome.REJECT: 0.0}


@dataclass(frozen=True)
class Loaded:
    """A venue as an Edition, with the keys that lead back to its rows."""

    venue: Venue
    edition: Edition
    review_ids: Ints
    digests: list[str]
    grader_ids: Ints
    marks: Marks


def load_venue(venue: Venue) -> Loaded:
    """Rows are ordered by the venue's own ids, so that the order of an import changes no result."""
    scale = venue.scale
    reviews = Review.objects.filter(venue=venue, removed=False).values_list(
        "paper__external_id", "external_id", "pk", "text__digest", "score", "confidence", "text__body",
        "paper__status", "paper__outcome", named=True,
    )  # fmt: skip
    rows = sorted(reviews.iterator())
    if not rows:
        raise UserError(f"{venue.name} has no reviews yet. Import them first.")
    _, first_rows, paper = np.unique(
        [r.paper__external_id for r in rows], return_index=True, return_inverse=True
    )
    papers = [rows[index] for index in first_rows]
    accepted = np.array([OUTCOMES.get(row.paper__outcome, np.nan) for row in papers])
    score = np.array([row.score for row in rows], np.float64)
    side = np.array([0 if row.score is None else scale.side(row.score) for row in rows])
    review_ids = np.array([row.pk for row in rows])
    grades, grader_ids = load_grades(venue, review_ids)
    edition = Edition(
        paper=paper,
        margin=side * np.abs(score - scale.boundary).clip(min=1e-6),
        confidence=np.array([row.confidence for row in rows], np.float64),
        counts=np.array([counts(row.text__body) for row in rows], np.float64),
        grades=grades,
        slots=int(np.nansum(accepted)) or None,
        accept_from=scale.cut - scale.boundary,
        accepted=accepted,
        competing=np.array([row.paper__status == Paper.Status.ACTIVE for row in papers]),
    )
    marks = paper_marks((row.paper__external_id, row.score or 0, row.text__body) for row in rows)
    return Loaded(venue, edition, review_ids, [row.text__digest for row in rows], grader_ids, marks)


def load_grades(venue: Venue, review_ids: Ints) -> tuple[Grades, Ints]:
    """The usable grades of these reviews, and the key of each grader."""
    position = {pk: index for index, pk in enumerate(review_ids.tolist())}
    found = usable_grades(venue).values_list(
        "review_id", "grader__external_id", "grader_id", "overall", *CRITERIA
    )
    rows = sorted((position[review], *rest) for review, *rest in found.iterator() if review in position)
    if not rows:
        return Grades.none(), np.zeros(0, np.int64)
    review, name, grader_id, value, *criteria = zip(*rows, strict=True)
    _, first_rows, grader = np.unique(name, return_index=True, return_inverse=True)
    rated = np.array(criteria, np.float64).T
    grades = Grades(np.array(review), grader, np.array(value), rated if np.isfinite(rated).any() else None)
    return grades, np.array(grader_id)[first_rows]
