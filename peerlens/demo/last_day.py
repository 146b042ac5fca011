"""A day of the discussion in the simulated conference. The text is model-written."""

from dataclasses import dataclass, field, replace
from datetime import timedelta
from statistics import fmean

from django.utils import timezone

from peerlens.demo.conference import Edition, SimulatedReview
from peerlens.demo.writing import SOUND
from venues.parsers.bundle import Bundle
from venues.parsers.records import PostRecord, RatingRecord, Readers

REBUTTAL = (
    "We thank the reviewers. We have run the missing baseline on {task} with five seeds, and our method "
    "still leads on every dataset. The revision also states the assumption behind {idea}."
)
CONVINCED = "After the rebuttal: the new baseline answers my main concern. I raise my score to {}."
DOUBTFUL = "After the rebuttal: the gain over the new baseline is within its noise. I lower my score to {}."
META_REVIEW = "Two reviewers raised their scores once the baseline was added. I lean towards acceptance."
REPORT = "The review gives no reason for its score, and asks for an experiment that Section 4 already has."
ETHICS = "The data were collected from private forums, and the paper does not say that anyone consented."
STEP = 3
LATE_REVIEWS = 4


@dataclass
class Day:
    before: Edition
    after: Edition
    risen: list[str] = field(default_factory=list)  # papers
    answered: list[str] = field(default_factory=list)  # papers with a rebuttal


def last_day(edition: Edition) -> Day:
    """Works backwards from the edition: some scores were others a day ago, and some reviews were not in."""
    by_paper = {paper.paper_id: _reviews_of(edition, paper.paper_id) for paper in edition.papers}
    order = sorted(by_paper, key=lambda key: -fmean(review.score for review in by_paper[key]))
    line = sum(paper.accepted for paper in edition.papers)
    risen, fallen = order[line - 14 : line - 11], order[line + 12 : line + 14]
    before, after = {}, {}
    for key, step, note in [(key, STEP, CONVINCED) for key in risen] + [
        (key, -STEP, DOUBTFUL) for key in fallen
    ]:
        for review in list(filter(_is_sound, by_paper[key]))[:2]:
            before[review.review_id] = replace(review, score=min(10, max(1, review.score - step)))
            text = f"{review.writing.text}\n\n{note.format(review.score)}"
            after[review.review_id] = replace(review, writing=replace(review.writing, text=text))
    faulty = [review for key in order[::-1] for review in by_paper[key][2:] if not _is_sound(review)]
    late = [review for review in faulty if review.paper_id not in risen + fallen][:LATE_REVIEWS]
    return Day(
        replace(edition, reviews=[before.get(r.review_id, r) for r in edition.reviews if r not in late]),
        replace(edition, reviews=[after.get(review.review_id, review) for review in edition.reviews]),
        risen,
        risen + fallen + order[line - 2 : line + 2],
    )


def add_discussion(day: Day, bundle: Bundle) -> None:
    topics = {paper.paper_id: paper.topic for paper in day.after.papers}

    def post(paper: str, kind: str, role: str, hours_ago: int, text: str, **more: str) -> None:
        readers = {"report": f"{Readers.AUTHORS} {Readers.AREA_CHAIRS}", "ethics": Readers.AREA_CHAIRS}
        key, at = str(len(bundle.posts)), timezone.now() - timedelta(hours=hours_ago)
        record = PostRecord("The demo", paper, key, kind, readers.get(kind, Readers.WITH_AUTHORS), role)
        record.posted_at, record.raises_flag = at, kind in readers
        record.writer, record.reply_to = more.get("writer", ""), more.get("reply_to", "")
        bundle.add_post(record, {kind: text})

    for paper in day.answered:
        post(paper, "rebuttal", "author", 20, REBUTTAL.format(**vars(topics[paper])))
    post(day.risen[0], "meta_review", "area_chair", 2, META_REVIEW)
    forgetful, reported, rated = (
        min(_reviews_of(day.after, paper), key=lambda review: review.score) for paper in day.answered[-3:]
    )
    promise = f"Thank you, this settles my doubt. I raise my score to {forgetful.score + 2}."
    post(
        forgetful.paper_id,
        "comment",
        "",
        9,
        promise,
        writer=forgetful.reviewer_id,
        reply_to=forgetful.review_id,
    )
    post(reported.paper_id, "report", "author", 18, REPORT, reply_to=reported.review_id)
    post(rated.paper_id, "ethics", "committee", 6, ETHICS)
    bundle.ratings.append(RatingRecord("The demo", rated.paper_id, "Below expectations", rated.review_id))


def _reviews_of(edition: Edition, paper_id: str) -> list[SimulatedReview]:
    return [review for review in edition.reviews if review.paper_id == paper_id]


def _is_sound(review: SimulatedReview) -> bool:
    return min(review.writing.merit.values()) == SOUND and bool(review.writing.passages)
