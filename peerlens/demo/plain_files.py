"""A simulated edition as the CSV files that a chair would import."""

import csv
import io
from collections.abc import Iterable, Sequence
from random import Random

from peerlens.demo.conference import Edition

AREA_CHAIRS = 2


def plain_files(edition: Edition, random: Random, *, decided: bool = True) -> dict[str, str]:
    """The files' contents by name."""
    people = [
        [key, f"reviewer{key[1:]}@example.org", f"Reviewer {key[1:]}", "reviewer"]
        for key in edition.reviewer_ids
    ]
    people += [
        [f"AC{n}", f"area.chair{n}@example.org", f"Area Chair {n}", "area_chair"]
        for n in range(1, AREA_CHAIRS + 1)
    ]
    papers = (
        [p.paper_id, p.topic.title, p.topic.track, ("Accept" if p.accepted else "Reject") if decided else ""]
        for p in edition.papers
    )
    reviews = (
        [r.paper_id, r.review_id, r.reviewer_id, r.score, r.confidence, r.writing.text]
        for r in edition.reviews
    )
    return {
        "papers.csv": as_csv(["paper_id", "title", "track", "decision"], papers),
        "reviews.csv": as_csv(
            ["paper_id", "review_id", "reviewer_id", "score", "confidence", "text"], reviews
        ),
        "people.csv": as_csv(["reviewer_id", "email", "name", "role"], people),
        "relations.csv": as_csv(["paper_id", "reviewer_id", "relation"], _relations(edition, random)),
    }


def as_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    file = io.StringIO()
    csv.writer(file, lineterminator="\n").writerows([header, *rows])
    return file.getvalue()


def _relations(edition: Edition, random: Random) -> list[list[str]]:
    relations = [
        [paper.paper_id, f"AC{place % AREA_CHAIRS + 1}", "area_chair"]
        for place, paper in enumerate(edition.papers)
    ]
    for paper in edition.papers[::3]:
        writers = {review.reviewer_id for review in edition.reviews if review.paper_id == paper.paper_id}
        author, colleague = random.sample([key for key in edition.reviewer_ids if key not in writers], 2)
        relations += [[paper.paper_id, author, "author"], [paper.paper_id, colleague, "conflict"]]
    return relations
