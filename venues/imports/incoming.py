"""One pass over the reviews' answers: their scores, their confidence and the hashes of their texts."""

from dataclasses import dataclass

from jobs.progress import Progress
from venues.models import Text
from venues.parsers.bundle import Bundle
from venues.parsers.records import ReviewRecord
from venues.parsers.review_form import ReviewForm, compose, first_answer
from venues.parsers.scales import confidence_value, read_score
from venues.parsers.scores import Score


@dataclass(slots=True)
class Incoming:
    record: ReviewRecord
    score: Score | None
    confidence: float | None
    text: str  # digests
    remarks: str | None


def texts_of(record: ReviewRecord, bundle: Bundle, form: ReviewForm) -> tuple[str, str]:
    """What graders may see, and what only chairs do."""
    return _texts(bundle.answers(record), form)


def _texts(answers: dict[str, str], form: ReviewForm) -> tuple[str, str]:
    return compose(answers, form.shown), compose(answers, form.hidden, always_headed=True)


def read_reviews(bundle: Bundle, form: ReviewForm, progress: Progress) -> list[Incoming]:
    reviews = []
    confidence_levels = bundle.fields[form.confidence[0]].levels if form.confidence else []
    for done, record in enumerate(bundle.reviews):
        if done % 2000 == 0:
            progress("Checking the reviews", done, len(bundle.reviews))
        answers = bundle.answers(record)
        text, remarks = _texts(answers, form)
        reviews.append(
            Incoming(
                record,
                read_score(first_answer(answers, form.score), record.where),
                confidence_value(first_answer(answers, form.confidence), confidence_levels, record.where),
                Text.digest_of(text),
                Text.digest_of(remarks) if remarks else None,
            )
        )
    return reviews
