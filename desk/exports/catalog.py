"""What can be exported, and as what. A new format is a module and a line in FORMATS."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import IO

from desk.exports import hotcrp, openreview
from desk.exports.change_table import changes_table
from desk.exports.finding_tables import attention_table, sentences_table
from desk.exports.grade_tables import graders_table, grades_table, research_table
from desk.exports.paper_tables import decisions_table, ranking_table
from desk.exports.review_tables import review_ranking_table, reviews_table
from desk.exports.reviewer_tables import best_reviewers_table, reviewers_table
from inference.models.runs import Run
from inference.runs import latest_run
from inference.staleness import latest_stale_reason, stale_reason
from jobs.errors import UserError
from venues import audit
from venues.access import Viewer
from venues.table_writers import write_csv, write_json, write_xlsx
from venues.tables import Table


@dataclass(frozen=True)
class Export:
    title: str
    about: str
    table: Callable[[Viewer], Table]
    chairs_only: bool = False
    shows: Run.Kind | None = None  # the run whose figures it holds
    empty_without_run: bool = False
    also_shows: tuple[
        Run.Kind, ...
    ] = ()  # a run that fills a few columns, and is not missed if there is none


@dataclass(frozen=True)
class Format:
    title: str
    suffix: str
    write: Callable[[Table, IO[bytes], Viewer], str | None]  # returns any warning
    only_for: str = ""  # the one export that it can write
    how: str = ""
    needs_run: bool = False  # without one it would do harm, such as clearing every rank
    caveat: Callable[[Viewer], str] = lambda viewer: ""


EXPORTS = {
    "reviews": Export(
        "Reviews",
        "Each review's score, its quality by the grades, the model's figures and its flags.",
        reviews_table,
        shows=Run.Kind.ASSESSMENT,
        also_shows=(Run.Kind.READING, Run.Kind.RANKING),
    ),
    "attention": Export(
        "Attention",
        "Every flag, the most urgent first, with its evidence and what was done about it.",
        attention_table,
        shows=Run.Kind.READING,
    ),
    "sentences": Export(
        "Sentences",
        "Each review's sentences, with the role that the reader gave them.",
        sentences_table,
        shows=Run.Kind.READING,
        empty_without_run=True,
    ),
    "ranking": Export(
        "Ranking",
        "Each paper's rank, its 90% interval, its chance on merit and its chance of acceptance.",
        ranking_table,
        shows=Run.Kind.RANKING,
    ),
    "graders": Export(
        "Graders",
        "Each grader's number of grades, bias and reliability.",
        graders_table,
        chairs_only=True,
        shows=Run.Kind.ASSESSMENT,
    ),
    "reviewers": Export(
        "Reviewers",
        "Each reviewer's record: quality, confirmed findings, answers to requests and the chairs' notes.",
        reviewers_table,
        chairs_only=True,
        also_shows=(Run.Kind.ASSESSMENT,),
    ),
    "best-reviewers": Export(
        "Best reviewers",
        "The names of those who were thanked, and who agreed to be listed.",
        best_reviewers_table,
        chairs_only=True,
    ),
    "grades": Export(
        "Grades",
        "Every grade with its ratings and quotations, and any reason why it does not count.",
        grades_table,
        chairs_only=True,
    ),
    "decisions": Export(
        "Decisions", "Each paper's status and the decision that the chairs recorded.", decisions_table
    ),
    "changes": Export(
        "Changes",
        "What has changed since the first import, with the values or texts before and after.",
        changes_table,
    ),
    "review-ranking": Export(
        "Ranking of reviews",
        "The graded reviews in order of quality, with intervals.",
        review_ranking_table,
        chairs_only=True,
        shows=Run.Kind.REVIEW_RANKING,
        empty_without_run=True,
    ),
    "research": Export(
        "Grades for research",
        "Ratings under random names, with no text. Each download draws new names.",
        research_table,
        chairs_only=True,
    ),
}
FORMATS = {
    "csv": Format("CSV", "csv", lambda table, file, viewer: write_csv(table, file)),
    "xlsx": Format("Excel", "xlsx", lambda table, file, viewer: write_xlsx(table, file)),
    "json": Format("JSON", "json", lambda table, file, viewer: write_json(table, file)),
    "hotcrp": Format(
        "HotCRP tags",
        "hotcrp.csv",
        hotcrp.write_tags,
        "ranking",
        "In HotCRP, upload the tags under Assignments > Bulk update. Only chairs see them.",
        needs_run=True,
        caveat=hotcrp.conflict_warning,
    ),
    "openreview": Format(
        "OpenReview decisions",
        "openreview.csv",
        openreview.write_decisions,
        "decisions",
        "In OpenReview, upload the decisions in the Decision Stage. They replace earlier ones.",
    ),
}


@dataclass(frozen=True)
class RunOffer:
    """How to make a run that is missing or out of date."""

    name: str
    action: str
    route: str
    command: str


RUN_OFFERS: dict[str, RunOffer] = {
    Run.Kind.READING: RunOffer("reading", "Read the reviews", "attention:report", "read {}"),
    Run.Kind.ASSESSMENT: RunOffer("assessment", "Assess the reviews", "assessment:overview", "assess {}"),
    Run.Kind.RANKING: RunOffer("ranking", "Rank the papers", "ranking:start", "rank {} --slots N"),
    Run.Kind.REVIEW_RANKING: RunOffer(
        "ranking of reviews", "Rank the reviews", "ranking:reviews", "rank-reviews {}"
    ),
}


@dataclass(frozen=True)
class RunState:
    """The run behind an export. At most one of `missing` and `stale` is set, and says what is wrong."""

    missing: str = ""
    stale: str = ""
    offer: RunOffer | None = None

    def missing_with_offer(self, viewer: Viewer) -> str:
        if not (self.missing and self.offer):
            return ""
        command = f"peerlens {self.offer.command.format(viewer.venue.slug)}"
        return f"{self.missing} {self.offer.action} first, on the site or with `{command}`."


def run_state(viewer: Viewer, name: str) -> RunState:
    if (kind := EXPORTS[name].shows) is None:
        return RunState()
    offer, run = RUN_OFFERS[kind], latest_run(viewer.venue, kind)
    if run is None:
        return RunState(missing=f"There is no {offer.name} yet.", offer=offer)
    if reason := stale_reason(run):
        return RunState(stale=f"The {offer.name} is out of date. {reason}", offer=offer)
    return RunState()


def export_warnings(viewer: Viewer, name: str, format: str) -> list[str]:
    """What whoever takes this export should know."""
    state = run_state(viewer, name)
    warnings = [state.missing_with_offer(viewer), state.stale, FORMATS[format].caveat(viewer)]
    for other in EXPORTS[name].also_shows:
        if reason := latest_stale_reason(viewer.venue, other):
            warnings.append(f"The {RUN_OFFERS[other].name} is out of date. {reason}")
    return list(filter(None, warnings))


def exports_for(viewer: Viewer) -> dict[str, Export]:
    return {name: export for name, export in EXPORTS.items() if viewer.is_chair or not export.chairs_only}


def formats_for(name: str, viewer: Viewer) -> dict[str, Format]:
    allowed = ("", name) if viewer.is_chair else ("",)
    return {key: format for key, format in FORMATS.items() if format.only_for in allowed}


def write_export(viewer: Viewer, name: str, format: str, file: IO[bytes]) -> list[str]:
    """Write what the viewer may see of one table, and record that they took it. Returns what to warn of."""
    if name not in exports_for(viewer):
        raise UserError(f"The tables are {', '.join(exports_for(viewer))}.")
    if format not in formats_for(name, viewer):
        raise UserError(f"{name} can be exported as {', '.join(formats_for(name, viewer))}.")
    if FORMATS[format].needs_run and (missing := run_state(viewer, name).missing_with_offer(viewer)):
        raise UserError(missing)
    warning = FORMATS[format].write(EXPORTS[name].table(viewer), file, viewer)
    audit.record(viewer, audit.Action.EXPORTED, f"Exported {name} as {format}")
    return export_warnings(viewer, name, format) + ([warning] if warning else [])
