"""The chair's decisions. A decision is the venue's own label; its outcome is what the label means."""

from collections.abc import Mapping
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Count, Max

from jobs.errors import UserError
from venues import audit
from venues.access import Viewer
from venues.bulk import chunks, update_rows
from venues.edits import mark_edited, set_by_hand, set_on_papers_by_hand
from venues.models import Paper, Part, Venue
from venues.parsers.decisions import guess_meaning, is_undecided
from venues.services import mark_changed

STANDARD_LABELS = {"Accept": Paper.Outcome.ACCEPT, "Reject": Paper.Outcome.REJECT}
# Where import_settings keeps the meanings that a chair has confirmed, so that importing again honours them.
CONFIRMED = "decision_outcomes"
NAMED = "decision_labels"  # and where it keeps the venue's own labels, which the next edition starts with
MOST_LABELS = 20
DECIDED, MARKED = "Decided paper ", "Marked paper "  # how the audit log's entries begin


@dataclass(frozen=True)
class DecisionLabel:
    label: str
    outcome: str
    papers: int
    confirmed: bool


def decision_labels(viewer: Viewer) -> list[DecisionLabel]:
    """Those that the venue has named, in that order, then the others that the viewer's papers have."""
    confirmed = viewer.venue.import_settings.get(CONFIRMED, {}).keys() | STANDARD_LABELS
    counts = viewer.papers().exclude(decision="").values_list("decision").order_by("decision")
    named = {label: (outcome, 0) for label, outcome in _named(viewer.venue).items()}
    used = {
        label: (outcome, papers) for label, outcome, papers in counts.annotate(Max("outcome"), Count("pk"))
    }
    return [
        DecisionLabel(label, outcome, papers, label in confirmed)
        for label, (outcome, papers) in (named | used).items()
    ]


@transaction.atomic
def confirm_meanings(viewer: Viewer, outcomes: Mapping[str, str]) -> None:
    """Say which labels mean accept, which reject, and which (an empty outcome) neither."""
    venue = viewer.venue
    _reload_settings(venue)
    for label, outcome in outcomes.items():
        if venue.papers.filter(decision=label).exclude(outcome=outcome).update(outcome=outcome):
            mark_changed(venue, Part.DECISIONS)
    venue.import_settings[CONFIRMED] = venue.import_settings.get(CONFIRMED, {}) | dict(outcomes)
    venue.save(update_fields=["import_settings"])
    audit.record(viewer, audit.Action.CHANGED_DATA, "Confirmed what the decision labels mean")


def known_outcomes(viewer: Viewer) -> dict[str, str]:
    """The labels that a paper can be given."""
    return STANDARD_LABELS | {known.label: known.outcome for known in decision_labels(viewer)}


def offered_labels(viewer: Viewer) -> dict[str, str]:
    """The labels that pages offer, acceptances first. A standard one stands in for a missing meaning."""
    own = {known.label: known.outcome for known in decision_labels(viewer)}
    offered = own | {label: each for label, each in STANDARD_LABELS.items() if each not in own.values()}
    order = [Paper.Outcome.ACCEPT, "", Paper.Outcome.REJECT]
    return dict(sorted(offered.items(), key=lambda entry: order.index(entry[1])))


@transaction.atomic
def add_label(viewer: Viewer, label: str, outcome: str) -> None:
    """Name a label of the venue's own, such as Oral, before any paper has it."""
    label = " ".join(label.split())
    if guess_meaning(label) in Paper.Status.values or is_undecided(label):
        raise UserError(
            f"{label!r} cannot be a label: every paper can be undecided, withdrawn or desk-rejected."
        )
    _reload_settings(viewer.venue)
    known = [each.label for each in decision_labels(viewer)]
    if same := next((each for each in known if each.casefold() == label.casefold()), None):
        raise UserError(f"There is already a label called {same!r}.")
    if len(named := _named(viewer.venue)) >= MOST_LABELS:
        raise UserError(f"A venue can name up to {MOST_LABELS} labels. Remove one first.")
    _store_named(viewer.venue, named | {label: outcome})
    confirm_meanings(viewer, {label: outcome})
    audit.record(viewer, audit.Action.CHANGED_DATA, f"Added the decision label {label}")


@transaction.atomic
def remove_label(viewer: Viewer, label: str) -> None:
    _reload_settings(viewer.venue)
    if viewer.papers().filter(decision=label).exists() and label:
        raise UserError(f"Some papers have the label {label!r}. Give them another one first.")
    if label not in (named := _named(viewer.venue)):
        raise UserError("This venue has no such label.")
    _store_named(viewer.venue, {each: outcome for each, outcome in named.items() if each != label})
    audit.record(viewer, audit.Action.CHANGED_DATA, f"Removed the decision label {label}")


@transaction.atomic
def record_decisions(viewer: Viewer, labels: Mapping[int, str]) -> int:
    """Give papers, by primary key, a label (empty for undecided). Returns how many changed."""
    outcomes = {"": ""} | known_outcomes(viewer)
    papers = viewer.papers().only("external_id", "decision")
    found = (paper for some in chunks(labels) for paper in papers.filter(pk__in=some))
    changed = [paper for paper in found if paper.decision != labels[paper.pk]]
    if not changed:
        return 0
    if any(labels[paper.pk] not in outcomes for paper in changed):
        raise UserError(f"That is not one of this venue's decisions: {', '.join(filter(None, outcomes))}.")
    replaced = {paper.decision for paper in changed} - {"", *STANDARD_LABELS}
    for paper in changed:
        paper.decision = labels[paper.pk]
    set_on_papers_by_hand(viewer, "decision", {paper.pk: paper.decision for paper in changed})
    update_rows(Paper, ["outcome"], ([str(outcomes[paper.decision]), paper.pk] for paper in changed))
    details = {paper.pk: decision_entry(paper) for paper in changed}
    audit.record_for_papers(viewer, audit.Action.CHANGED_DATA, details)
    mark_changed(viewer.venue, Part.DECISIONS)
    # An imported label stays on offer after its last paper has lost it, so that a slip can be put right.
    if unused := [label for label in sorted(replaced) if not papers.filter(decision=label).exists()]:
        _reload_settings(viewer.venue)
        _store_named(viewer.venue, _named(viewer.venue) | {label: outcomes[label] for label in unused})
    return len(changed)


@transaction.atomic
def set_status(viewer: Viewer, paper: Paper, status: str) -> None:
    """Withdraw or desk-reject a paper, or put it back under review. It keeps its label, but uses no place."""
    if paper.status != status:
        set_by_hand(viewer, paper, status=status)
        audit.record(viewer, audit.Action.CHANGED_DATA, status_entry(paper), paper)
        mark_changed(viewer.venue, Part.SCORES)


def decision_entry(paper: Paper) -> str:
    """What the audit log says of the paper's present decision."""
    return f"{DECIDED}{paper.external_id}: {paper.decision or 'undecided'}"


def status_entry(paper: Paper) -> str:
    return f"{MARKED}{paper.external_id} as {paper.get_status_display().lower()}"


def _named(venue: Venue) -> dict[str, str]:
    """The labels that need no paper to be offered, with their meanings."""
    confirmed = venue.import_settings.get(CONFIRMED, {})
    return {label: confirmed.get(label, outcome) for label, outcome in venue.import_settings.get(NAMED, [])}


def _store_named(venue: Venue, named: Mapping[str, str]) -> None:
    venue.import_settings[NAMED] = [list(pair) for pair in named.items()]  # PostgreSQL would reorder keys
    venue.save(update_fields=["import_settings"])


def _reload_settings(venue: Venue) -> None:
    """Inside a transaction, which then holds the venue's row."""
    mark_edited(venue)
    venue.refresh_from_db(fields=["import_settings"])
