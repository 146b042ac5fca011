"""Deciding one paper while other chairs are at work too.

A paper's choice is what its decision control shows: its label or, once it is out of review, its status.
"""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Q

from desk.meeting.recommendations import ChangedMeanwhile
from venues import decisions
from venues.access import Viewer
from venues.models import AuditEntry, Paper
from venues.services import lock_venue

OUT_OF_REVIEW = {status.value: status.label for status in Paper.Status if status != Paper.Status.ACTIVE}


def choice_of(paper: Paper) -> str:
    return paper.decision if paper.status == Paper.Status.ACTIVE else paper.status


def choice_name(choice: str) -> str:
    return OUT_OF_REVIEW.get(choice, choice) or "Undecided"


@transaction.atomic
def choose(viewer: Viewer, paper: Paper, choice: str, was: str | None = None) -> str:
    """Give one of the viewer's papers a label or a status. Says whose choice that replaced, if another's.

    `was` is the choice that the viewer saw. If the paper has another by now, nothing is saved.
    """
    lock_venue(viewer.venue)
    paper.refresh_from_db()
    before = choice_of(paper)
    if choice == before:
        return ""
    setter = setters([paper]).get(paper.pk)
    if was is not None and was != before:
        raise ChangedMeanwhile(
            f"{setter or 'An import'} changed paper {paper.external_id} to {choice_name(before)} meanwhile, "
            f"so your choice of {choice_name(choice)} was not saved. Choose it again to overrule that."
        )
    if choice in OUT_OF_REVIEW:
        decisions.set_status(viewer, paper, choice)
    else:
        decisions.set_status(viewer, paper, Paper.Status.ACTIVE)
        decisions.record_decisions(viewer, {paper.pk: choice})
        paper.refresh_from_db()
    overruled = before and setter and setter != viewer.name
    return f"It replaces {choice_name(before)}, which {setter} chose." if overruled else ""


def changes_since(viewer: Viewer, seen: dict[int, str]) -> list[tuple[Paper, str]]:
    """The papers whose choice is no longer the one seen, each with the words that tell the viewer so."""
    changed = [paper for paper in viewer.papers().filter(pk__in=seen) if choice_of(paper) != seen[paper.pk]]
    by = setters(changed)
    return [
        (
            paper,
            ""
            if by.get(paper.pk) == viewer.name
            else f"{by.get(paper.pk, 'An import')} changed this from {choice_name(seen[paper.pk])} "
            f"to {choice_name(choice_of(paper))}.",
        )
        for paper in changed
    ]


def setters(papers: Iterable[Paper]) -> dict[int, str]:
    """Who made each paper's present choice, by the audit log. Those that an import made are left out."""
    by_pk = {paper.pk: paper for paper in papers}
    about_choices = Q(detail__startswith=decisions.DECIDED) | Q(detail__startswith=decisions.MARKED)
    log = AuditEntry.objects.filter(about_choices, paper__in=by_pk).order_by("pk")
    latest = {pk: (actor, detail) for pk, actor, detail in log.values_list("paper_id", "actor", "detail")}
    return {pk: actor for pk, (actor, detail) in latest.items() if _still_holds(detail, by_pk[pk])}


def _still_holds(entry: str, paper: Paper) -> bool:
    under_review = paper.status == Paper.Status.ACTIVE
    return entry == decisions.status_entry(paper) or (
        under_review and entry == decisions.decision_entry(paper)
    )
