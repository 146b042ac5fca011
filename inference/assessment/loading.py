"""From the database to PGPR's arrays."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Case, F, Q, TextField, Value, When

from grading.grades import machine_grades, usable_grades
from grading.rubric import CRITERIA, overall
from inference.pgpr.data import Edition, Floats, Gold, Grades, Ints
from inference.pgpr.provenance import PaperHashes, paper_hashes
from inference.pgpr.text import counts
from jobs.errors import UserError
from venues.bulk import CHUNK_SIZE, chunks
from venues.models import Paper, Review, Venue
from venues.models.submissions import COUNTED_SCORE

OUTCOMES: dict[str, float] = {Paper.Outcome.ACCEPT: 1.0, Paper.Outcome.REJECT: 0.0}


@dataclass(frozen=True)
class LoadedVenue:
    """A venue as an Edition, with the keys that lead back to its rows."""

    venue: Venue
    edition: Edition
    review_ids: Ints
    digests: list[str]
    grader_ids: Ints
    marks: PaperHashes


class _Row(NamedTuple):
    paper: str
    review: str
    pk: int
    score: float | None
    confidence: float | None
    digest: str
    status: str
    outcome: str
    counts: tuple[int, ...]


def load_venue(venue: Venue) -> LoadedVenue:
    """Rows are ordered by the venue's own ids, so that the order of an import changes no result."""
    scale = venue.scale
    # Each text is counted and let go, since a large venue's would not all fit in memory. Those that the last
    # run counted are not fetched at all.
    counted = Q(assessment__text_read=F("text__digest"), assessment__text_counts__gt="")
    fields: list[Any] = ["paper__external_id", "external_id", "pk", COUNTED_SCORE, "confidence"]
    fields += ["text__digest", "paper__status", "paper__outcome"]
    fields += [
        Case(When(counted, then="assessment__text_counts")),
        Case(When(counted, then=Value("")), default="text__body", output_field=TextField()),
    ]
    reviews = Review.objects.filter(venue=venue, removed=False).values_list(*fields)
    rows = sorted(
        _Row._make([*row, tuple(map(int, kept.split())) if kept else counts(body)])
        for *row, kept, body in reviews.iterator()
    )
    if not rows:
        raise UserError(f"{venue.name} has no reviews yet. Import them first.")
    _, first_rows, paper = np.unique([row.paper for row in rows], return_index=True, return_inverse=True)
    papers = [rows[index] for index in first_rows]
    accepted = np.array([OUTCOMES.get(row.outcome, np.nan) for row in papers])
    score = np.array([row.score for row in rows], np.float64)
    side = np.array([0 if row.score is None else scale.side(row.score) for row in rows])
    review_ids = np.array([row.pk for row in rows])
    grades, grader_ids = load_grades(venue, review_ids)
    edition = Edition(
        paper=paper,
        margin=side * np.abs(score - scale.boundary).clip(min=1e-6),
        confidence=np.array([row.confidence for row in rows], np.float64),
        counts=np.array([row.counts for row in rows], np.float64),
        grades=grades,
        slots=int(np.nansum(accepted)) or None,
        accept_from=scale.cut - scale.boundary,
        accepted=accepted,
        competing=np.array([row.status == Paper.Status.ACTIVE for row in papers]),
        gold=load_gold(venue, grader_ids),
    )
    marks = paper_hashes((row.paper, row.score or 0, row.digest, row.counts[0]) for row in rows)
    return LoadedVenue(venue, edition, review_ids, [row.digest for row in rows], grader_ids, marks)


def load_grades(venue: Venue, review_ids: Ints, *, by_machine: bool = False) -> tuple[Grades, Ints]:
    """The usable grades of these reviews, or else the machines', and the key of each grader."""
    found = (machine_grades if by_machine else usable_grades)(venue).values_list(
        "review_id", "grader_id", "overall", *CRITERIA
    )
    if len(review_ids) <= CHUNK_SIZE:
        found = found.filter(review_id__in=review_ids.tolist())
    blocks = [np.array(block, np.float64) for block in chunks(found.iterator())]
    table = np.concatenate([np.zeros((0, 3 + len(CRITERIA))), *blocks])
    table = table[np.isin(table[:, 0], review_ids)]
    by_name = sorted(venue.graders.values_list("external_id", "pk"))
    grader_ids = np.array([pk for _, pk in by_name], np.int64)
    grader_ids = grader_ids[np.isin(grader_ids, table[:, 1])]
    review, grader = _positions(table[:, 0], review_ids), _positions(table[:, 1], grader_ids)
    order = np.lexsort((grader, review))
    criteria = table[order, 3:] if np.isfinite(table[:, 3:]).any() else None
    return Grades(review[order], grader[order], table[order, 2], criteria), grader_ids


def load_gold(venue: Venue, grader_ids: Ints) -> Gold | None:
    """These graders' answers on gold reviews, which are kept with their tasks and never become grades."""
    answered = venue.graders.filter(
        tasks__item__gold__isnull=False,
        tasks__state="recorded",
        tasks__text=F("tasks__item__review__text"),
        tasks__assignment__simulated__in={False, venue.simulated},
    ).values_list("tasks__item__review__external_id", "tasks__item__gold", "pk", "tasks__answers")
    counted = set(grader_ids.tolist())
    rows = sorted(
        (review, known, grader, overall(answers["ratings"]))
        for review, known, grader, answers in answered
        if grader in counted and answers and answers["attention_passed"] is not False
    )
    if not rows:
        return None
    review, known, grader, value = map(np.array, zip(*rows, strict=True))
    _, first, number = np.unique(review, return_index=True, return_inverse=True)
    return Gold(known[first], Grades(number, _positions(grader, grader_ids), value))


def _positions(keys: Floats, among: Ints) -> Ints:
    order = np.argsort(among)
    return order[np.searchsorted(among, keys, sorter=order)]
