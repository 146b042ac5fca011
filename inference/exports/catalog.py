"""What can be exported, and as what. A new format is a module and a line in FORMATS."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import IO

from inference.assessment.tables import graders_table, reviews_table
from inference.exports import hotcrp, openreview, tables, writers
from inference.exports.table import Table
from inference.ranking.tables import ranking_table, review_ranking_table
from jobs.errors import UserError
from venues import audit
from venues.access import Viewer


@dataclass(frozen=True)
class Export:
    title: str
    about: str
    table: Callable[[Viewer], Table]
    chairs_only: bool = False


@dataclass(frozen=True)
class Format:
    title: str
    suffix: str
    write: Callable[[Table, IO[bytes], Viewer], None]
    only_for: str = ""  # the one export that it can write
    how: str = ""


EXPORTS = {
    "reviews": Export(
        "Reviews",
        "Each review's score, its quality by the grades, the model's figures and its flags.",
        reviews_table,
    ),
    "ranking": Export(
        "Ranking",
        "Each paper's rank, its 90% interval and its chance of a place within the slots.",
        ranking_table,
    ),
    "graders": Export(
        "Graders",
        "Each grader's number of grades, bias and reliability.",
        graders_table,
        chairs_only=True,
    ),
    "grades": Export(
        "Grades",
        "Every grade with its ratings and quotations, and any reason why it does not count.",
        tables.grades_table,
        chairs_only=True,
    ),
    "decisions": Export(
        "Decisions", "Each paper's status and the decision that the chairs recorded.", tables.decisions_table
    ),
    "review-ranking": Export(
        "Ranking of reviews",
        "The graded reviews in order of quality, with intervals.",
        review_ranking_table,
        chairs_only=True,
    ),
    "research": Export(
        "Grades for research",
        "Ratings under random names, with no text. Each download draws new names.",
        tables.research_table,
        chairs_only=True,
    ),
}
FORMATS = {
    "csv": Format("CSV", "csv", lambda table, file, viewer: writers.write_csv(table, file)),
    "xlsx": Format("Excel", "xlsx", lambda table, file, viewer: writers.write_xlsx(table, file)),
    "json": Format("JSON", "json", lambda table, file, viewer: writers.write_json(table, file)),
    "hotcrp": Format(
        "HotCRP tags",
        "hotcrp.csv",
        hotcrp.write_tags,
        "ranking",
        "In HotCRP, upload the tags under Assignments > Bulk update. Only chairs see them.",
    ),
    "openreview": Format(
        "OpenReview decisions",
        "openreview.csv",
        openreview.write_decisions,
        "decisions",
        "In OpenReview, upload the decisions in the Decision Stage. They replace earlier ones.",
    ),
}


def exports_for(viewer: Viewer) -> dict[str, Export]:
    return {name: export for name, export in EXPORTS.items() if viewer.is_chair or not export.chairs_only}


def formats_for(name: str, viewer: Viewer) -> dict[str, Format]:
    allowed = ("", name) if viewer.is_chair else ("",)
    return {key: format for key, format in FORMATS.items() if format.only_for in allowed}


def write_export(viewer: Viewer, name: str, format: str, file: IO[bytes]) -> None:
    """Write what the viewer may see of one table, and record that they took it."""
    if name not in exports_for(viewer):
        raise UserError(f"The tables are {', '.join(exports_for(viewer))}.")
    if format not in formats_for(name, viewer):
        raise UserError(f"{name} can be exported as {', '.join(formats_for(name, viewer))}.")
    FORMATS[format].write(EXPORTS[name].table(viewer), file, viewer)
    audit.record(viewer, audit.Action.EXPORTED, f"Exported {name} as {format}")
