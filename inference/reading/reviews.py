"""Judging each review of a venue from its text's reading, beside its score and the other reviews."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from django.db import transaction

from inference.models.attention import Flag
from inference.models.reading import ReviewReading, TextReading
from inference.reader.judging import ReviewToJudge, judge
from inference.reader.reading import reader_version
from inference.reader.results import Finding, Judgement, Levels, Reading
from jobs.database import snapshot
from jobs.progress import Progress, silent
from venues.bulk import CHUNK_SIZE, chunks, insert_rows
from venues.models import Text, Venue
from venues.scale import Scale

FIELDS = ["review", "text_read", "score_read", "not_read", "concern"]
FIELDS += ["text_score", "text_score_low", "text_score_high", "findings"]


class _Review(NamedTuple):
    pk: int
    paper_id: int
    score: float | None
    text_id: int
    remarks_id: int | None
    digest: str


def levels_of(scale: Scale) -> Levels:
    values, labels = (tuple(getattr(level, name) for level in scale.levels) for name in ("value", "label"))
    return Levels(values, labels, scale.boundary)


def load_readings(venue: Venue) -> dict[int, Reading]:
    """By text, those that this version of the reader made."""
    rows = TextReading.objects.filter(text__venue=venue, version__in=map(reader_version, (True, False)))
    return {pk: Reading.from_bytes(bytes(data)) for pk, data in rows.values_list("pk", "data").iterator(500)}


def judge_reviews(venue: Venue, progress: Progress = silent) -> None:
    progress("Comparing the reviews with their scores and papers")
    with snapshot():
        readings = load_readings(venue)
        rows = venue.reviews.filter(removed=False).order_by("external_id")
        fields = "pk", "paper_id", "score", "text_id", "remarks_id", "text__digest"
        # A review that has arrived since the texts were read waits for the next reading.
        reviews = [
            review for review in map(_Review._make, rows.values_list(*fields)) if review.text_id in readings
        ]
        papers = venue.papers.values_list("pk", "title", "abstract__text")
        subjects = {pk: f"{title}\n{abstract}" if abstract else title for pk, title, abstract in papers}
    given = [ReviewToJudge(readings[review.text_id], review.score, review.paper_id) for review in reviews]
    judgements = judge(given, subjects, levels_of(venue.scale)) if given else []
    for done, chunk in enumerate(chunks(zip(reviews, judgements, strict=True))):
        progress("Storing what was found", done * CHUNK_SIZE, len(reviews))
        new = list(_rows(chunk, readings))
        with transaction.atomic():
            ReviewReading.objects.filter(pk__in=[review.pk for review, _ in chunk]).delete()
            insert_rows(ReviewReading, FIELDS, new)


def _rows(judged: list[tuple[_Review, Judgement]], readings: dict[int, Reading]) -> Iterator[list[Any]]:
    found = {review.pk: list(_findings(review, judgement, readings)) for review, judgement in judged}
    quoted = {text_id for findings in found.values() for text_id, finding in findings if finding.span}
    bodies = dict(Text.objects.filter(pk__in=quoted).values_list("pk", "body"))
    for review, judgement in judged:
        findings = [
            {
                "kind": finding.kind,
                "reason": finding.reason,
                "strength": round(float(finding.strength), 3),
                "quote": bodies[text_id][slice(*finding.span)] if finding.span else "",
                "in_remarks": text_id != review.text_id,
            }
            for text_id, finding in found[review.pk]
        ]
        figures = judgement.concern, judgement.text_score, judgement.text_low, judgement.text_high
        rounded = [None if figure is None else round(float(figure), 6) for figure in figures]
        yield [review.pk, review.digest, review.score, readings[review.text_id].not_read, *rounded, findings]


def _findings(
    review: _Review, judgement: Judgement, readings: dict[int, Reading]
) -> Iterator[tuple[int, Finding]]:
    """Each with the text that it was found in. Remarks to the chairs may well be blunt or brief."""
    yield from ((review.text_id, finding) for finding in judgement.findings)
    if review.remarks_id and (remarks := readings.get(review.remarks_id)):
        yield from ((review.remarks_id, each) for each in remarks.findings if each.kind == Flag.Kind.ESCALATE)
