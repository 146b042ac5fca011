"""Writes the example files again: `python -m examples.make`. Everything in them is simulated."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from random import Random

from grading.rubric import CRITERIA
from peerlens.demo.conference import simulate, simulate_graders

SEED, PAPERS, GRADED = 7, 40, 45


def write(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with Path(__file__).with_name(name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def main() -> None:
    edition, random = simulate(SEED, PAPERS), Random(SEED)
    write(
        "papers.csv",
        ["paper_id", "title", "decision"],
        ([p.paper_id, p.topic.title, "Accept" if p.accepted else "Reject"] for p in edition.papers),
    )
    write(
        "reviews.csv",
        ["paper_id", "review_id", "reviewer_id", "score", "confidence", "text"],
        (
            [r.paper_id, r.review_id, r.reviewer_id, r.score, r.confidence, r.writing.text]
            for r in edition.reviews
        ),
    )
    people = [
        [key, f"reviewer{key[1:]}@example.org", f"Reviewer {key[1:]}", "reviewer"]
        for key in edition.reviewer_ids
    ]
    people += [[f"AC{n}", f"area.chair{n}@example.org", f"Area Chair {n}", "area_chair"] for n in (1, 2)]
    write("people.csv", ["reviewer_id", "email", "name", "role"], people)
    relations = [
        [paper.paper_id, f"AC{place % 2 + 1}", "area_chair"] for place, paper in enumerate(edition.papers)
    ]
    for paper in edition.papers[::3]:
        writers = {review.reviewer_id for review in edition.reviews if review.paper_id == paper.paper_id}
        author, colleague = random.sample([key for key in edition.reviewer_ids if key not in writers], 2)
        relations += [[paper.paper_id, author, "author"], [paper.paper_id, colleague, "conflict"]]
    write("relations.csv", ["paper_id", "reviewer_id", "relation"], relations)
    graders = simulate_graders(SEED, 6)
    write(
        "grades.csv",
        ["grader_id", "review_id", *CRITERIA],
        (
            [grader.grader_id, review.review_id, *grader.grade(random, review.writing)[0].values()]
            for review in random.sample(edition.reviews, GRADED)
            for grader in random.sample(graders, 3)
        ),
    )


if __name__ == "__main__":
    main()
