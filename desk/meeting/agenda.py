"""The papers most worth the meeting's time, and who must leave the room for each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from django.db import transaction
from django.db.models import Max, QuerySet

from desk.meeting.entries import Entries, Entry, Reason
from desk.meeting.overview import ACCEPT, Overview, State
from desk.meeting.wording import finding_reasons
from desk.models import AgendaItem
from inference.templatetags.ranking import chance
from jobs.errors import UserError
from venues import audit
from venues.access import Viewer
from venues.models import Member, Paper, Relation, Role
from venues.services import lock_venue

LONGEST_AGENDA = 1000
# The weights are stated, not learned. Doubt counts 1 at an even chance, and 0 at a sure one.
ASKED_FOR = 4.0  # more than all the rest together, so that an area chair who asks is heard
SETTLED_BY_AREA_CHAIR = 0.5  # what is left of the doubt when they side with the ranking
NOTABLE_EFFECT = 0.05  # of a review on its paper's chance


@dataclass(frozen=True)
class Worth:
    """How much each paper stands to gain from discussion, and why."""

    overview: Overview

    @cached_property
    def total(self) -> np.ndarray:
        papers, findings = self.overview, self.overview.findings
        doubt = np.nan_to_num(1 - np.abs(2 * papers.chance - 1), nan=1.0)
        disputed = np.where(self._disputed, np.maximum(papers.chance, 1 - papers.chance), 0)
        effect = np.zeros(len(doubt))
        np.maximum.at(effect, findings.paper[self._weighty], self._effects[self._weighty])
        # Reviewers who disagree have something to talk about, as long as the outcome is open.
        spread = np.where(self._divided, papers.scores.highest - papers.scores.lowest, 0)
        doubt *= 1 + (spread / papers.viewer.venue.scale.span).clip(max=1)
        doubt[(papers.recommended != 0) & ~self._disputed] *= SETTLED_BY_AREA_CHAIR
        return doubt + disputed + np.minimum(2 * effect, 1) + ASKED_FOR * papers.discussion_asked

    def reasons(self, entry: Entry) -> list[Reason]:
        papers, index = self.overview, self.overview.index_of(entry.paper.pk)
        merit, reasons = papers.chance[index], []
        if papers.discussion_asked[index]:
            reasons.append(Reason("recommendation", "The area chair asks to discuss it."))
        elif self._disputed[index]:
            side = "acceptance" if papers.recommended[index] == ACCEPT else "rejection"
            reasons.append(
                Reason("recommendation", f"The area chair recommends {side}, against the ranking.")
            )
        reasons += finding_reasons(papers, entry, self._weighty)
        if self._divided[index]:
            label, scores = papers.viewer.venue.scale.label, papers.scores
            ends = f"“{label(scores.lowest[index])}” to “{label(scores.highest[index])}”"
            reasons.append(Reason("scores", f"The reviewers disagree, from {ends}."))
        if np.isnan(merit):
            return [*reasons, Reason("chance", "It has no rank, so the scores say nothing yet.")]
        if papers.ranking and entry.ranked and entry.ranked.grey:
            return [*reasons, Reason("chance", f"The scores do not settle it: a chance of {chance(merit)}.")]
        return reasons or [Reason("chance", f"Its chance on merit is {chance(merit)}.")]

    @cached_property
    def _disputed(self) -> np.ndarray:
        papers = self.overview
        return (papers.recommended != 0) & (papers.recommended == -np.sign(papers.chance - 0.5))

    @cached_property
    def _divided(self) -> np.ndarray:
        papers = self.overview
        return papers.side_of(papers.scores.lowest) * papers.side_of(papers.scores.highest) < 0

    @cached_property
    def _effects(self) -> np.ndarray:
        findings = self.overview.findings
        return np.abs(findings.chance_without - self.overview.chance[findings.paper])

    @cached_property
    def _weighty(self) -> np.ndarray:
        return self._effects >= NOTABLE_EFFECT


def agenda_items(viewer: Viewer) -> QuerySet[AgendaItem]:
    items = AgendaItem.objects.filter(viewer.paper_filter("paper_id"), paper__venue=viewer.venue)
    return items.order_by("position", "pk")


def agenda_entries(viewer: Viewer, items: QuerySet[AgendaItem]) -> Entries:
    """The reasons are worked out as they are shown, so they are current and obey the viewer's conflicts."""
    rows = list(items.values_list("paper_id", "added_by_hand"))
    overview = Overview(viewer, among=tuple(paper for paper, _ in rows))
    worth = Worth(overview)
    by_hand = {paper for paper, added in rows if added}

    def explain(entry: Entry) -> list[Reason]:
        added = [Reason("added", "A chair added it.")] if entry.paper.pk in by_hand else []
        return added + worth.reasons(entry)

    return Entries(overview, np.searchsorted(overview.pks, [paper for paper, _ in rows]), explain)


def make_agenda(viewer: Viewer, size: int) -> None:
    """Replace the agenda with `size` undecided papers: those added by hand, then those most worth discussing.

    The viewer's conflicts neither enter nor leave it, since a gap would show them where those papers stand.
    """
    papers = Overview(viewer)
    if papers.ranking is None:
        raise UserError(
            "There is no ranking yet. Rank the papers first, or add them to the agenda one by one."
        )
    by_hand = papers.mask(agenda_items(viewer).filter(added_by_hand=True).values_list("paper_id", flat=True))
    undecided = np.flatnonzero(papers.state == State.UNDECIDED)
    if not len(undecided):
        raise UserError("Every paper is decided, so there is nothing to discuss.")
    order = np.lexsort((papers.rank[undecided], -Worth(papers).total[undecided], ~by_hand[undecided]))
    chosen = undecided[order[: max(size, by_hand[undecided].sum())]]
    with transaction.atomic():
        lock_venue(viewer.venue)
        agenda_items(viewer).delete()
        AgendaItem.objects.bulk_create(
            AgendaItem(paper_id=int(papers.pks[index]), position=position, added_by_hand=bool(by_hand[index]))
            for position, index in enumerate(chosen)
        )
        audit.record(viewer, audit.Action.CHANGED_DATA, "Made the agenda")


@transaction.atomic
def add_to_agenda(viewer: Viewer, paper_id: str) -> None:
    """Put a paper, by the venue's id for it, at the end."""
    lock_venue(viewer.venue)
    paper, items = viewer.papers().filter(external_id=paper_id).first(), agenda_items(viewer)
    if paper is None:
        raise UserError("You have no paper with that id.")
    if paper.status != Paper.Status.ACTIVE:
        raise UserError(f"Paper {paper_id} is {paper.get_status_display().lower()}.")
    if items.filter(paper=paper).exists():
        raise UserError(f"Paper {paper_id} is on the agenda already.")
    last = items.aggregate(last=Max("position", default=-1))["last"]
    AgendaItem.objects.create(paper=paper, position=last + 1, added_by_hand=True)
    audit.record(viewer, audit.Action.CHANGED_DATA, f"Put paper {paper_id} on the agenda", paper)


@transaction.atomic
def remove_from_agenda(viewer: Viewer, item: AgendaItem) -> None:
    detail = f"Took paper {item.paper.external_id} off the agenda"
    audit.record(viewer, audit.Action.CHANGED_DATA, detail, item.paper)
    item.delete()


def must_leave(viewer: Viewer, paper_ids: list[int]) -> dict[int, list[Member]]:
    """The committee's members who have a conflict with each paper, with nothing to tell authors from others.

    People without access are not in the room, and to name them would be to name the authors.
    """
    conflicts = Relation.objects.filter(paper__in=paper_ids, kind__in=Relation.CONFLICTING)
    leaving: dict[int, set[Member]] = {pk: set() for pk in paper_ids}
    for conflict in conflicts.exclude(member__role=Role.NONE).select_related("member"):
        leaving[conflict.paper_id].add(conflict.member)
    audit.record_identities_seen(viewer, "Saw who must leave the room")
    return {pk: sorted(members, key=lambda member: str(member).casefold()) for pk, members in leaving.items()}
