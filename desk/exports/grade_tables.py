"""The tables of grades and graders."""

import hashlib
import secrets

from django.db.models import F

from grading.counts import count_by, countable_grades, visible_graders
from grading.grades import STANDING, visible_grades, with_unused_because
from grading.models import MACHINE_SOURCE
from grading.rubric import CRITERIA, QUOTED
from venues.access import Viewer
from venues.tables import Table

GRADER_FIGURES = ("bias", "bias_sd", "reliability", "reliability_sd", "p_ignores")


def graders_table(viewer: Viewer) -> Table:
    n_grades = count_by(visible_grades(viewer).filter(STANDING), "grader_id")
    figures = [f"assessment__{name}" for name in GRADER_FIGURES]
    graders = (
        visible_graders(viewer).order_by("external_id").values_list("pk", "external_id", "source", *figures)
    )
    rows = (
        [name, n_grades.get(pk, 0), *found, source == MACHINE_SOURCE] for pk, name, source, *found in graders
    )
    return Table(["grader_id", "n_grades", *GRADER_FIGURES, "machine"], rows)


def grades_table(viewer: Viewer) -> Table:
    """The latest version of each grade, in the columns that `import-grades` reads."""
    grades = with_unused_because(visible_grades(viewer).filter(current=True))
    figures = ("grader__external_id", "review__external_id", "overall", *CRITERIA, "unused_because")
    found = grades.order_by("review_id", "grader__external_id").values_list(
        *figures, "quotes", "feedback", "by_machine"
    )
    rows = (
        [*row, *map(quotes.get, QUOTED), feedback, machine]
        for *row, quotes, feedback, machine in found.iterator()
    )
    quote_columns = [f"{key}_quote" for key in QUOTED]
    return Table(
        ["grader_id", "review_id", "grade", *CRITERIA, "not_used", *quote_columns, "feedback", "machine"],
        rows,
    )


def research_table(viewer: Viewer) -> Table:
    """The grades that count, under names that are drawn anew for each export, with no text and no times."""
    secret = secrets.token_bytes(32)

    def pseudonym(kind: str, pk: int) -> str:
        return f"{kind}-{hashlib.blake2b(f'{kind}{pk}'.encode(), key=secret, digest_size=8).hexdigest()}"

    grades = countable_grades(viewer).annotate(review_score=F("review__score"))
    rows = [
        (pseudonym("paper", paper), pseudonym("review", review), pseudonym("grader", grader), *rest)
        for paper, review, grader, *rest in grades.values_list(
            "review__paper_id",
            "review_id",
            "grader_id",
            "grader__source",
            "review_score",
            "overall",
            *CRITERIA,
        ).iterator()
    ]
    # In stored order the rows could be laid beside another export.
    rows.sort(key=lambda row: row[:3])
    return Table(["paper_id", "review_id", "grader_id", "source", "review_score", "grade", *CRITERIA], rows)
