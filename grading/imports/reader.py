"""Tables of grades: bytes in, plain records out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from sys import intern

from grading.rubric import BEST, CRITERIA, WORST, overall
from jobs.errors import UserError
from jobs.progress import Progress, silent
from venues.parsers.cells import quoted
from venues.parsers.containers.sources import Source
from venues.parsers.headers import Reading
from venues.parsers.reading import read_each
from venues.parsers.records import Skipped
from venues.parsers.scales import read_score
from venues.parsers.tables import Layout, Row, Table

EXPECTED = f"Grades need grader_id, review_id, and grade or all eight criteria ({', '.join(CRITERIA)})."
REPEATED = "a later row has the same grader and review, and the last row counts"
PURPOSES = ("review_id", "grader_id", "grade", *CRITERIA)  # what a column can be named as
REJECTED = "Its assignment was rejected on the marketplace"
UNRATED = (None,) * len(CRITERIA)
# A spreadsheet may have rounded the overall grade.
ROUNDING = 0.051


@dataclass(slots=True)
class GradeRecord:
    where: str
    overall: float
    ratings: tuple[float | None, ...]  # in the order of CRITERIA
    not_used: str


@dataclass
class GradeFile:
    grades: dict[tuple[str, str], GradeRecord] = field(default_factory=dict)  # by grader and review
    files: list[tuple[str, str]] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)  # with the review's id in place of the paper's
    notes: list[str] = field(default_factory=list)


def read_grades(
    sources: Sequence[Source], progress: Progress = silent, reading: Reading | None = None
) -> GradeFile:
    found = GradeFile()
    read_each(sources, [LAYOUT], found, EXPECTED, progress, lambda text: False, reading)
    if not found.grades:
        raise UserError(f"{found.files[0][0]}: no row has a grade.")
    return found


def _read(table: Table, found: GradeFile) -> None:
    given = [key for key in CRITERIA if key in table.places]
    complete = len(given) == len(CRITERIA)
    if "grade" not in table.places and not complete:
        if given == ["score"]:  # alone, it is the whole grade and not the criterion
            table.places["grade"] = table.places.pop("score")
        else:
            lacking = ", ".join(key for key in CRITERIA if key not in given) if given else "grade"
            raise UserError(
                f"{table.sheet.where}: has no column for {lacking}. If one has another name, say which it is "
                f"(--column {lacking.partition(',')[0]}=NAME). {EXPECTED}"
            )
    elif given and not complete:
        found.notes.append(f"{table.sheet.where} has only some of the criteria, so only `grade` was read.")
    for row in table:
        pair = intern(row.needed_id("grader")), intern(row.needed_id("review"))
        if record := _record(row, complete):
            if earlier := found.grades.get(pair):
                found.skipped.append(Skipped(earlier.where, REPEATED, pair[1]))
            found.grades[pair] = record
        else:
            found.skipped.append(Skipped(row.where, "has no grade", pair[1]))


def _record(row: Row, has_criteria: bool) -> GradeRecord | None:
    grade = _value(row, "grade")
    ratings = tuple(_value(row, key) for key in CRITERIA) if has_criteria else UNRATED
    rated = {key: rating for key, rating in zip(CRITERIA, ratings, strict=True) if rating is not None}
    if len(rated) == len(CRITERIA):
        mean = overall(rated)
        if grade is not None and abs(grade - mean) > ROUNDING:
            raise UserError(
                f"{row.where}: the grade is {grade:g}, but the three groups of criteria average {mean:.2f}. "
                "Remove either the grade or the criteria."
            )
        grade = mean
    elif rated and grade is None:
        raise UserError(f"{row.where}: {', '.join(key for key in CRITERIA if key not in rated)} is empty.")
    not_used = row.text("not_used")[:255] or REJECTED * (row.text("status").casefold() == "rejected")
    return None if grade is None else GradeRecord(row.where, grade, ratings, not_used)


def _value(row: Row, purpose: str) -> float | None:
    cell = row.text(purpose)
    score = read_score(cell, row.where, "grade")
    if score and (score.number is None or not WORST <= score.number <= BEST):
        column = row.table.column_name(purpose)
        raise UserError(f"{row.where}: {column} is {quoted(cell)}, not a number from {WORST} to {BEST}.")
    return score.number if score else None


LAYOUT = Layout(
    "grades",
    {
        "review": "reviewid review# rid itemid review",
        "grader": "graderid grader workerid worker raterid rater annotatorid annotator graderemail",
        "grade": "grade overallgrade overall rating",
        "not_used": "notused",
        "status": "assignmentstatus",
    }
    | {key: key for key in CRITERIA},
    "review grader",
    _read,
    is_general=True,
)
