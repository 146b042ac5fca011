"""The chair's decisions. A decision is the venue's own label; its outcome is what the label means."""

from collections.abc import Mapping
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Count, Max

from jobs.errors import UserError
from venues import audit
from venues.access import Viewer
from venues.edits import mark_edited, set_by_hand
from venues.models import Paper, Part
from venues.services import mark_changed

STANDARD_LABELS = {"Accept": Paper.Outcome.ACCEPT, "Reject": Paper.Outcome.REJECT}
# Where import_settings keeps the meanings that a chair has confirmed, so that importing again honours them.
CONFIRMED = "decision_outcomes"


@dataclass(frozen=True)
class DecisionLabel:
    label: str
    outcome: str
    papers: int
    confirmed: bool


def decision_labels(viewer: Viewer) -> list[DecisionLabel]:
    confirmed = viewer.venue.import_settings.get(CONFIRMED, {}).keys() | STANDARD_LABELS
    counts = viewer.papers().exclude(decision="").values_list("decision").order_by("decision")
    return [
        DecisionLabel(label, outcome, papers, label in confirmed)
        for label, outcome, papers in counts.annotate(Max("outcome"), Count("pk"))
    ]


@transaction.atomic
def confirm_meanings(viewer: Viewer, outcomes: Mapping[str, str]) -> None:
    """Say which labels mean accept, which reject, and which (an empty outcome) neither."""
    venue = viewer.venue
    mark_edited(venue)
    venue.refresh_from_db(fields=["import_settings"])
    for label, outcome in outcomes.items():
        if venue.papers.filter(decision=label).exclude(outcome=outcome).update(outcome=outcome):
            mark_changed(venue, Part.DECISIONS)
    venue.import_settings[CONFIRMED] = venue.import_settings.get(CONFIRMED, {}) | dict(outcomes)
    venue.save(update_fields=["import_settings"])
    audit.record(viewer, audit.Action.CHANGED_DATA, "Confirmed what the decision labels mean")


def known_outcomes(viewer: Viewer) -> dict[str, str]:
    """The labels that a paper can be given."""
    return STANDARD_LABELS | {known.label: known.outcome for known in decision_labels(viewer)}


@transaction.atomic
def record_decisions(viewer: Viewer, labels: Mapping[int, str]) -> int:
    """Give papers, by primary key, a label (empty for undecided). Returns how many changed."""
    outcomes = {"": ""} | known_outcomes(viewer)
    changed = [paper for paper in viewer.papers().filter(pk__in=labels) if paper.decision != labels[paper.pk]]
    for paper in changed:
        if labels[paper.pk] not in outcomes:
            raise UserError(
                f"That is not one of this venue's decisions: {', '.join(filter(None, outcomes))}."
            )
        set_by_hand(viewer, paper, decision=labels[paper.pk])
        paper.outcome = outcomes[paper.decision]
        paper.save(update_fields=["outcome"])
        detail = f"Decided paper {paper.external_id}: {paper.decision or 'undecided'}"
        audit.record(viewer, audit.Action.CHANGED_DATA, detail, paper)
    if changed:
        mark_changed(viewer.venue, Part.DECISIONS)
    return len(changed)
