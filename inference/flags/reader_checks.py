"""Flags from what the reader found."""

from collections.abc import Iterator

from inference.flags.findings import Finding, live_reviews
from inference.flags.text_checks import harsh_passage
from inference.models.attention import Flag
from inference.reading.selectors import current_readings
from venues.models import Venue

BY_A_MODEL = "A model found this."
IN_REMARKS = "It is in the remarks to the chairs."


def check_readings(venue: Venue) -> Iterator[Finding]:
    reviews = live_reviews(venue)
    readings = current_readings().filter(review__in=reviews)
    rows = readings.exclude(findings=[]).values_list(
        "review__paper_id", "pk", "findings", "score_read", "review__score", "review__remarks__body"
    )
    for paper_id, review_id, findings, score_read, score, remarks in rows.iterator(2000):
        for found in findings:
            rescored = found["kind"] == Flag.Kind.MISMATCH and score != score_read
            taken_back = found["in_remarks"] and found["quote"] not in (remarks or "")
            if not (rescored or taken_back):
                reason = " ".join([found["reason"], *[IN_REMARKS] * found["in_remarks"], BY_A_MODEL])
                kind = Flag.Kind(found["kind"])
                yield Finding(kind, paper_id, review_id, reason, found["strength"], found["quote"])

    # Abuse should not wait for a worker, so the plainest insults show until the reader has been.
    unread = reviews.exclude(pk__in=readings.values("pk"))
    for paper_id, review_id, body in unread.values_list("paper_id", "pk", "text__body").iterator(2000):
        if passage := harsh_passage(body, body.lower()):
            reason = (
                "It holds a phrase that is usually an insult. This is a word list, so read it in context."
            )
            yield Finding(Flag.Kind.TONE, paper_id, review_id, reason, 1, quote=passage)
