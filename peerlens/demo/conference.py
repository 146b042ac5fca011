"""A simulated edition of a conference, as plain records. The same seed gives the same edition."""

from dataclasses import dataclass, replace
from random import Random
from statistics import fmean

from grading.rubric import BEST, CRITERIA, QUOTED, WORST
from peerlens.demo.writing import Topic, Writing, invent_topic, write_review

ACCEPT_FROM = 6
ACCEPTED_SHARE = 0.3
REVIEWS_EACH = 6


@dataclass(frozen=True)
class SimulatedPaper:
    paper_id: str
    topic: Topic
    accepted: bool


@dataclass(frozen=True)
class SimulatedReview:
    review_id: str
    paper_id: str
    reviewer_id: str
    score: int
    confidence: int
    writing: Writing


@dataclass(frozen=True)
class Edition:
    papers: list[SimulatedPaper]
    reviews: list[SimulatedReview]
    reviewer_ids: list[str]


@dataclass(frozen=True)
class SimulatedGrader:
    grader_id: str
    bias: float
    noise: float
    careless: bool = False

    def grade(self, random: Random, writing: Writing) -> tuple[dict[str, float], dict[str, str | None]]:
        """Ratings and quotations."""
        if self.careless:
            return {key: random.randint(WORST, BEST) for key in CRITERIA}, dict.fromkeys(QUOTED)
        seen = {key: writing.merit[key] + self.bias + random.gauss(0, self.noise) for key in CRITERIA}
        ratings: dict[str, float] = {key: _clip(value, WORST, BEST) for key, value in seen.items()}
        return ratings, {key: writing.passages.get(key) for key in QUOTED}


def simulate(seed: int, papers: int) -> Edition:
    random = Random(seed)
    leniency = {
        f"R{number + 1}": random.gauss(0, 0.7) for number in range(max(5, papers * 3 // REVIEWS_EACH))
    }
    reviewer_ids = list(leniency)
    topics, standing, reviews = {}, {}, []
    for number in range(papers):
        paper_id, quality = str(number + 1), random.gauss(5.1, 1.3)
        topics[paper_id] = topic = invent_topic(random)
        writers = random.sample(reviewer_ids, random.choices([2, 3, 4], [0.04, 0.71, 0.25])[0])
        for letter, reviewer_id in zip("ABCD", writers, strict=False):
            confidence = random.choices([1, 2, 3, 4, 5], [1, 4, 30, 50, 15])[0]
            score = _clip(quality + leniency[reviewer_id] + random.gauss(0, 1.7 - 0.2 * confidence), 1, 10)
            writing = write_review(random, topic, favourable=score >= ACCEPT_FROM)
            reviews.append(
                SimulatedReview(paper_id + letter, paper_id, reviewer_id, score, confidence, writing)
            )
        # The committee reads the scores, and also sees something of the paper itself.
        scores = [review.score for review in reviews[-len(writers) :]]
        standing[paper_id] = 0.7 * fmean(scores) + 0.3 * quality + random.gauss(0, 0.25)
    accepted = set(sorted(standing, key=standing.__getitem__, reverse=True)[: round(papers * ACCEPTED_SHARE)])
    return Edition(
        [SimulatedPaper(paper_id, topic, paper_id in accepted) for paper_id, topic in topics.items()],
        _with_one_pasted_twice(reviews),
        reviewer_ids,
    )


def simulate_graders(seed: int, count: int) -> list[SimulatedGrader]:
    """Graders of varied leniency and care. The last one does not read."""
    random = Random(seed)
    return [
        SimulatedGrader(f"G{number}", random.gauss(-0.1, 0.3), random.uniform(0.3, 0.65), number == count)
        for number in range(1, count + 1)
    ]


def _with_one_pasted_twice(reviews: list[SimulatedReview]) -> list[SimulatedReview]:
    first = max(reviews, key=lambda review: len(review.writing.text))
    same_writer = (
        other for other in reviews if other.reviewer_id == first.reviewer_id and other is not first
    )
    second = next(same_writer, None)
    return [replace(review, writing=first.writing) if review is second else review for review in reviews]


def _clip(value: float, lowest: int, highest: int) -> int:
    return min(highest, max(lowest, round(value)))
