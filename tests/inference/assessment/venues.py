"""Simulated venues in the database, and their results read back."""

from random import Random

from desk.exports.review_tables import reviews_table
from grading.grades import Answers, grader_for, record_grade
from peerlens.demo.conference import simulate, simulate_graders
from tests.support.factories import make_paper, make_review, make_venue
from venues.access import Viewer


def simulated_venue(slug, seed, papers=25, decided=True, graded=0):
    """The first `graded` reviews get three grades each. Grader G6 does not read."""
    venue, edition, random = make_venue(slug, simulated=True), simulate(seed, papers), Random(seed)
    made = {
        paper.paper_id: make_paper(
            venue, external_id=paper.paper_id, outcome=("accept" if paper.accepted else "reject") * decided
        )
        for paper in edition.papers
    }
    graders = simulate_graders(seed, 6)
    for number, written in enumerate(edition.reviews):
        fields = {"external_id": written.review_id, "confidence": written.confidence}
        review = make_review(made[written.paper_id], written.score, written.writing.text, **fields)
        for grader in random.sample(graders, 3 if number < graded else 0):
            answers = Answers(*grader.grade(random, written.writing))
            record_grade(review, grader_for(venue, grader.grader_id, "import"), answers)
    return venue


def as_dicts(table):
    return {row[0]: dict(zip(table.columns, row, strict=True)) for row in table.rows}


def exported(venue):
    return as_dicts(reviews_table(Viewer.operator(venue)))
