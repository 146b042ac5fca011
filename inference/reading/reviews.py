"""Judging each review of a venue from its text's reading, beside its score and the other reviews."""

from collections import defaultdict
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

FIELDS = ["review", "paper_read", "text_read", "score_read", "not_read", "concern"]
FIELDS += ["text_score", "text_score_low", "text_score_high", "findings"]
# This many reviews show a venue's form, wording and use of its scale about as well as all of them do.
CONTEXT_REVIEWS = 15_000


class _Review(NamedTuple):
    pk: int
    paper_id: int
    score: float | None
    text_id: int
    remarks_id: int | None
    digest: str
    version: str
    remarks_version: str | None


def levels_of(scale: Scale) -> Levels:
    values, labels = (tuple(getattr(level, name) for level in scale.levels) for name in ("value", "label"))
    return Levels(values, labels, scale.boundary)


def judge_reviews(venue: Venue, progress: Progress = silent) -> None:
    """All of them or, when little of a large venue has changed, the changed papers' beside a sample."""
    progress("Comparing the reviews with their scores and papers")
    levels = levels_of(venue.scale)
    with snapshot():
        reviews = _read_reviews(venue)
        papers = venue.papers.values_list("pk", "title", "abstract__text")
        subjects = {pk: f"{title}\n{abstract}" if abstract else title for pk, title, abstract in papers}
        digests = _paper_digests(reviews, subjects, levels)
        wanted, context = _papers_to_judge(venue, reviews, digests)
        reviews = [review for review in reviews if review.paper_id in wanted or review.paper_id in context]
        readings = _load_readings(reviews)
    given = [ReviewToJudge(readings[review.text_id], review.score, review.paper_id) for review in reviews]
    judgements = judge(given, subjects, levels) if given else []
    judged = [pair for pair in zip(reviews, judgements, strict=True) if pair[0].paper_id in wanted]
    for done, chunk in enumerate(chunks(judged)):
        progress("Storing what was found", done * CHUNK_SIZE, len(judged))
        new = list(_rows(chunk, readings, digests))
        with transaction.atomic():
            ReviewReading.objects.filter(pk__in=[review.pk for review, _ in chunk]).delete()
            insert_rows(ReviewReading, FIELDS, new)


def _versions() -> list[str]:
    return [reader_version(True), reader_version(False)]


def _read_reviews(venue: Venue) -> list[_Review]:
    """A review that has arrived since the texts were read waits for the next reading."""
    rows = venue.reviews.filter(removed=False, text__reading__version__in=_versions()).order_by("external_id")
    fields = "pk", "paper_id", "score", "text_id", "remarks_id", "text__digest"
    return list(
        map(_Review._make, rows.values_list(*fields, "text__reading__version", "remarks__reading__version"))
    )


def _paper_digests(reviews: list[_Review], subjects: dict[int, str], levels: Levels) -> dict[int, str]:
    """Of all that judging a paper's reviews depends on, apart from the rest of the venue."""
    of_paper = defaultdict(list)
    for review in reviews:
        of_paper[review.paper_id].append(tuple(review))
    return {pk: Text.digest_of(repr([levels, subjects[pk], rows])) for pk, rows in of_paper.items()}


def _papers_to_judge(
    venue: Venue, reviews: list[_Review], digests: dict[int, str]
) -> tuple[set[int], set[int]]:
    """Those whose results are wanted, and those that only stand for the rest of the venue."""
    if len(reviews) < 2 * CONTEXT_REVIEWS:
        return set(digests), set()
    stored = dict(ReviewReading.objects.filter(review__venue=venue).values_list("pk", "paper_read"))
    changed = {each.paper_id for each in reviews if stored.get(each.pk) != digests[each.paper_id]}
    if len(changed) > len(digests) / 4:
        return set(digests), set()
    return changed, set(sorted(digests)[:: len(reviews) // CONTEXT_REVIEWS] if changed else ())


def _load_readings(reviews: list[_Review]) -> dict[int, Reading]:
    readings: dict[int, Reading] = {}
    text_ids = {pk for review in reviews for pk in (review.text_id, review.remarks_id) if pk}
    for chunk in chunks(sorted(text_ids)):
        rows = TextReading.objects.filter(pk__in=chunk, version__in=_versions()).values_list("pk", "data")
        readings |= {pk: Reading.from_bytes(bytes(data)) for pk, data in rows}
    return readings


def _rows(
    judged: list[tuple[_Review, Judgement]], readings: dict[int, Reading], digests: dict[int, str]
) -> Iterator[list[Any]]:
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
        held = digests[review.paper_id], review.digest, review.score
        yield [review.pk, *held, readings[review.text_id].not_read, *rounded, findings]


def _findings(
    review: _Review, judgement: Judgement, readings: dict[int, Reading]
) -> Iterator[tuple[int, Finding]]:
    """Each with the text that it was found in. Remarks to the chairs may well be blunt or brief."""
    yield from ((review.text_id, finding) for finding in judgement.findings)
    if review.remarks_id and (remarks := readings.get(review.remarks_id)):
        yield from ((review.remarks_id, each) for each in remarks.findings if each.kind == Flag.Kind.ESCALATE)
