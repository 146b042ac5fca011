"""From the database to the arrays of `inference.concern`."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from grading.grades import usable_grades
from grading.rubric import POOR, QUOTED
from inference.concern.faults import CRITERIA_OF_KIND, SPECIFIC_KINDS, Opinion
from inference.concern.features import feature_matrix, passage_matrix
from inference.models.attention import Flag
from inference.pgpr.data import Floats, Ints
from inference.reader.reading import reader_version
from inference.reader.results import Reading
from inference.reading.selectors import current_readings
from venues.bulk import CHUNK_SIZE
from venues.models import Review, Venue

# In log-odds of being poor. A chair also dismisses what is true but not worth pursuing, so that says less.
CONFIRMED, DISMISSED = 4.0, -2.5
KIND_BITS = {kind: 1 << place for place, kind in enumerate(CRITERIA_OF_KIND)}


def has_lessons(venue: Venue) -> bool:
    """Whether anyone has graded a review or acted on a finding."""
    handled = venue.flags.filter(kind__in=CRITERIA_OF_KIND).exclude(state=Flag.State.OPEN)
    return usable_grades(venue).exists() or handled.exists()


def load_opinion(venue: Venue, review_ids: Ints) -> tuple[Opinion, Ints]:
    """The reader's view of these reviews, and for each the sum of the KIND_BITS of its findings."""
    place = {pk: index for index, pk in enumerate(review_ids.tolist())}
    concern, specific = np.full(len(place), np.nan), np.zeros((len(place), len(SPECIFIC_KINDS)))
    kinds, readings = np.zeros(len(place), np.int64), current_readings().filter(review__venue=venue)
    if len(place) <= CHUNK_SIZE:
        readings = readings.filter(pk__in=place)
    for pk, value, findings in readings.exclude(concern=None).values_list("pk", "concern", "findings"):
        if (row := place.get(pk)) is None:
            continue
        concern[row] = value
        for found in findings:
            kinds[row] |= KIND_BITS.get(found["kind"], 0)
            if found["kind"] in SPECIFIC_KINDS:
                column = SPECIFIC_KINDS.index(found["kind"])
                specific[row, column] = max(specific[row, column], found["strength"])
    return Opinion(concern, specific), kinds


def load_verdicts(venue: Venue, review_ids: Ints) -> Floats:
    """The chairs' evidence that each review is poor: a finding confirmed, or all of them dismissed."""
    flags = Flag.objects.filter(venue=venue, active=True, kind__in=CRITERIA_OF_KIND)
    upheld = flags.filter(confirmed_at__isnull=False) | flags.filter(state=Flag.State.REQUESTED)
    dismissed, standing = flags.filter(state=Flag.State.DISMISSED), flags.exclude(state=Flag.State.DISMISSED)
    is_upheld, is_dismissed, stands = (
        np.isin(review_ids, list(each.values_list("review_id", flat=True)))
        for each in (upheld, dismissed, standing)
    )
    return np.select([is_upheld & stands, is_dismissed & ~stands], [CONFIRMED, DISMISSED])


def load_features(review_ids: Sequence[int]) -> sparse.csr_matrix:
    """For some thousands of reviews at most."""
    fields = "pk", "text__body", "text__reading__version", "text__reading__data"
    versions, texts, readings = {reader_version(True), reader_version(False)}, {}, {}
    for pk, body, version, data in Review.objects.filter(pk__in=review_ids).values_list(*fields):
        texts[pk], readings[pk] = body, Reading.from_bytes(bytes(data)) if version in versions else Reading()
    return feature_matrix([texts[pk] for pk in review_ids], [readings[pk] for pk in review_ids])


def load_complaints(venue: Venue, review_ids: Sequence[int]) -> sparse.csr_matrix:
    """The words of the passages that graders quoted to back a poor rating of each review."""
    passages = defaultdict(list)
    grades = usable_grades(venue).filter(review_id__in=review_ids).exclude(quotes={}).order_by("pk")
    for pk, quotes, *ratings in grades.values_list("review_id", "quotes", *QUOTED):
        for key, rating in zip(QUOTED, ratings, strict=True):
            if quotes.get(key) and rating is not None and rating <= POOR:
                passages[pk].append(quotes[key])
    return passage_matrix(["\n".join(passages[pk]) for pk in review_ids])
