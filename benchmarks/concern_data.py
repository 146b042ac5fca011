"""For the benchmarks of `concern`: real ICLR reviews as the reader sees them, and simulated graders."""

import tempfile
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.pgpr_data import DATA, ICLR_CUT, numbered, rows
from grading.rubric import CRITERIA, GROUPS
from inference.concern.evidence import GradeLevels, Tally
from inference.concern.faults import SPECIFIC_KINDS, Opinion
from inference.pgpr.data import Floats, Grades, Ints
from inference.pgpr.quality import estimate_quality
from inference.reader.judging import ReviewToJudge, judge
from inference.reader.reading import Reader
from inference.reader.results import Levels, Reading

CACHE = Path(tempfile.gettempdir()) / "peerlens-benchmark-readings"
OVERALL = np.array([1 / len(GROUPS) / len(keys) for keys in GROUPS.values() for _ in keys])


@dataclass(frozen=True)
class ReadReviews:
    ids: list[str]
    texts: list[str]
    readings: list[Reading]
    opinion: Opinion
    paper: Ints

    def only(self, places: Ints) -> "ReadReviews":
        ids, texts, readings = ([each[n] for n in places] for each in (self.ids, self.texts, self.readings))
        return ReadReviews(ids, texts, readings, self.opinion[places], self.paper[places])


def read_year(year: int, closely: Collection[str] = ()) -> ReadReviews:
    """Only the reviews named in `closely` get the encoder. The others are kept in the temporary folder."""
    reviews = [row for row in rows(DATA / f"iclr{year}/reviews.csv") if row["text"]]
    texts, reader = [row["text"] for row in reviews], Reader(encoder=False)
    path = CACHE / f"{year}-{reader.version}.npz"
    if not path.exists():
        CACHE.mkdir(exist_ok=True)
        np.savez(path, *(np.frombuffer(reading.to_bytes(), np.uint8) for reading in reader.read(texts)))
    with np.load(path) as stored:
        readings = [Reading.from_bytes(data.tobytes()) for data in stored.values()]
    places = [place for place, row in enumerate(reviews) if row["review_id"] in closely]
    for place, reading in zip(places, Reader().read([texts[place] for place in places]), strict=True):
        readings[place] = reading
    titles = {row["paper_id"]: row["title"] for row in rows(DATA / f"iclr{year}/papers.csv")}
    paper = numbered([row["paper_id"] for row in reviews]).tolist()
    judgements = judge(
        [
            ReviewToJudge(r, float(row["score"]), p)
            for r, row, p in zip(readings, reviews, paper, strict=True)
        ],
        {number: titles[row["paper_id"]] for number, row in zip(paper, reviews, strict=True)},
        Levels(tuple(map(float, range(1, 11))), (), ICLR_CUT),
    )
    specific = [
        [max((f.strength for f in each.findings if f.kind == kind), default=0.0) for kind in SPECIFIC_KINDS]
        for each in judgements
    ]
    opinion = Opinion(np.array([each.concern for each in judgements], float), np.array(specific))
    return ReadReviews([row["review_id"] for row in reviews], texts, readings, opinion, np.array(paper))


def simulated_ratings(merit: Floats, rng: np.random.Generator, each: int = 3, n_graders: int = 20) -> Grades:
    """`each` grades for every review, in turn. `merit` has a column a criterion.

    Graders have biases of sd 0.3. A grade strays by 0.35 as a whole and by 0.5 on each criterion, and is then
    rounded. One grader in ten answers at random.
    """
    review = np.repeat(np.arange(len(merit)), each)
    grader = np.argsort(rng.random((len(merit), n_graders)))[:, :each].ravel()
    own = merit + rng.normal(0, 0.2, (len(merit), 1)) + rng.normal(0, 0.2, merit.shape)
    mood = rng.normal(0, 0.3, n_graders)[grader] + rng.normal(0, 0.35, len(review))
    ratings = (
        (own[review] + mood[:, None] + rng.normal(0, 0.5, (len(review), len(CRITERIA)))).round().clip(1, 4)
    )
    careless = grader < n_graders // 10
    ratings[careless] = rng.integers(1, 5, (careless.sum(), len(CRITERIA)))
    return Grades(review, grader, ratings @ OVERALL, ratings)


def weigh(grades: Grades, opinion: Opinion) -> Floats:
    """Each review's evidence of being poor, as an assessment finds it."""
    size = len(opinion.concern)
    traits = estimate_quality(Grades(grades.review, grades.grader, grades.value), size).graders
    tally = Tally.of(grades, traits, size)
    return GradeLevels.fit(tally, opinion).weigh(tally, opinion).log_ratio
