"""The data that the reader is measured on. None of it trained the shipped weights."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from inference.reader.judging import ReviewToJudge, judge
from inference.reader.results import Judgement, Levels, Reading
from inference.reader.segments import segment
from training.reader.data import DATA, rows

OWN = Path(__file__).with_name("data")
ICLR = Levels(tuple(map(float, range(1, 11))), tuple(map(str, range(1, 11))), 5.5)


@dataclass(frozen=True)
class Venue:
    ids: np.ndarray
    texts: list[str]
    scores: np.ndarray
    papers: np.ndarray
    titles: dict[int, str]
    levels: Levels = ICLR

    def judge(self, readings: list[Reading]) -> list[Judgement]:
        reviews = map(ReviewToJudge, readings, self.scores.tolist(), self.papers.tolist())
        return judge(list(reviews), self.titles, self.levels)

    def part(self, kept: np.ndarray) -> "Venue":
        texts = [self.texts[index] for index in kept]
        return replace(
            self, ids=self.ids[kept], texts=texts, scores=self.scores[kept], papers=self.papers[kept]
        )


def iclr_venue(year: int) -> Venue:
    papers = rows(DATA / f"iclr{year}/papers.csv")
    number = {row["paper_id"]: index for index, row in enumerate(papers)}
    reviews = [row for row in rows(DATA / f"iclr{year}/reviews.csv") if row["text"]]
    return Venue(
        np.array([row["review_id"] for row in reviews]),
        [row["text"] for row in reviews],
        np.array([float(row["score"]) for row in reviews]),
        np.array([number[row["paper_id"]] for row in reviews]),
        {index: row["title"] for index, row in enumerate(papers)},
    )


def plant(passage: str, text: str, rng: np.random.Generator) -> tuple[str, tuple[int, int]]:
    """The text with the passage before one of its sentences, and where the passage lies."""
    spans = segment(text)
    start = spans[rng.integers(len(spans))][0]
    gap = " " if passage.rstrip("\"')”").endswith(tuple(".?!")) else "\n\n"
    return text[:start] + passage + gap + text[start:], (start, start + len(passage))


def disapere_role(row: dict[str, str]) -> str:
    if row["review_action"] == "arg_request":
        return "request"
    if row["review_action"] == "arg_evaluative":
        return {"pol_positive": "praise", "pol_negative": "criticism"}.get(row["polarity"], "other")
    return "summary" if row["fine_review_action"] == "arg-structuring_summary" else "other"
