"""Whether a stored result still reflects its venue. Each names its inputs, and whatever shows it asks."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime

from grading.grades import grades_changed_at
from inference.models.runs import STORING, Run
from inference.reader.reading import reader_version
from inference.runs import latest_run
from venues.models import Part, Venue


@dataclass(frozen=True)
class Input:
    changed_at: Callable[[Venue], datetime | None]
    what_happened: str = ""


def _part(part: Part, what_happened: str = "") -> Input:
    return Input(lambda venue: venue.last_change(part), what_happened)


def _latest(kind: Run.Kind, what_happened: str = "") -> Input:
    return Input(lambda venue: getattr(latest_run(venue, kind), "finished_at", None), what_happened)


SCORES = _part(Part.SCORES, "Papers or reviews have changed")
TEXTS = _part(Part.TEXTS, "Papers or reviews have changed")
DECISIONS = _part(Part.DECISIONS, "Decisions have changed")
PEOPLE = _part(Part.PEOPLE)
DISCUSSION = _part(Part.DISCUSSION)
GRADES = Input(grades_changed_at, "Grades have changed")
ASSESSMENT = _latest(Run.Kind.ASSESSMENT, "The reviews have been assessed again")
RANKING = _latest(Run.Kind.RANKING)
READING = _latest(Run.Kind.READING)

# All that a model learns from a venue whose decisions it may use.
TRAINING_DATA = (SCORES, TEXTS, GRADES, DECISIONS)


def inputs_of(run: Run) -> tuple[Input, ...]:
    match run.kind:
        case Run.Kind.READING:
            return SCORES, TEXTS
        case Run.Kind.ASSESSMENT | Run.Kind.REVIEW_RANKING:
            return SCORES, TEXTS, GRADES  # an edit to a text also ends its grades
        case Run.Kind.EVALUATION:
            return ASSESSMENT, *TRAINING_DATA
        case _:
            return (ASSESSMENT, SCORES) if run.settings.get("weight_by_grades") else (SCORES,)


def first_change(venue: Venue, inputs: Iterable[Input], since: datetime) -> str:
    """What has happened to the first of these inputs that has changed; empty if none has."""
    changed = (each for each in inputs if (each.changed_at(venue) or since) > since)
    return next((each.what_happened for each in changed), "")


def stale_reason(run: Run, *, uses_grades: bool = True) -> str:
    """Why the run is out of date; empty if it is current. Without `uses_grades`, grades are overlooked."""
    if run.diagnostics.get(STORING):
        return "Only part of this run has been stored: it is still being stored, or was stopped."
    inputs = [each for each in inputs_of(run) if uses_grades or each is not GRADES]
    if change := first_change(run.venue, inputs, run.started_at):
        return f"{change} since this run."
    if run.kind == Run.Kind.READING and run.diagnostics["version"] not in map(reader_version, (True, False)):
        return "The reader has a new version since this run."
    history = Venue.objects.filter(slug__in=run.settings.get("history", ()))
    if any(first_change(earlier, TRAINING_DATA, run.started_at) for earlier in history):
        return "An earlier edition has changed since this run."
    assessment = latest_run(run.venue, Run.Kind.ASSESSMENT) if ASSESSMENT in inputs else None
    if assessment and (reason := stale_reason(assessment, uses_grades=uses_grades)):
        return (
            f"It uses an assessment that is out of date. {reason.replace('this run', 'that')} Assess again."
        )
    return ""


def latest_stale_reason(venue: Venue, kind: Run.Kind) -> str:
    run = latest_run(venue, kind)
    return stale_reason(run) if run else ""
