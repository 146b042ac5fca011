"""How far each area chair has got with their part of the work list."""

from dataclasses import dataclass
from datetime import datetime
from itertools import chain

import numpy as np
from django.db.models import Exists, OuterRef

from desk.attention.items import HANDLED, TO_DO, State
from desk.attention.work_list import WorkList
from desk.models import LastDigest, Recommendation
from inference.ranking.paper_filter import area_chairs
from venues.access import Viewer
from venues.models import Member, Paper, Relation

COUNTED = (State.OPEN, State.REVISED), (State.OVERDUE,), (State.REQUESTED,), HANDLED


@dataclass(frozen=True)
class Workload:
    """The counts are of items. `open` leaves out those that are overdue."""

    member: Member
    papers: int
    open: int
    overdue: int
    waiting: int
    handled: int
    recommended: int  # papers
    last_digest: datetime | None

    @property
    def items(self) -> int:
        return self.open + self.overdue + self.waiting + self.handled


@dataclass(frozen=True)
class Workloads:
    rows: list[Workload]  # whoever is furthest behind comes first
    unassigned: int  # items to do on papers that no area chair can open


def workloads(viewer: Viewer) -> Workloads:
    """Without the findings that only chairs see."""
    items, members = WorkList(viewer, shared_only=True).items, list(area_chairs(viewer).order_by("pk"))
    member_ids, papers = _duties(viewer, [member.pk for member in members])
    of_duty = np.searchsorted([member.pk for member in members], member_ids)

    def count(counted: np.ndarray) -> list[int]:
        """For each area chair, how often their papers occur in `counted`."""
        counted = np.sort(counted)
        occurrences = np.searchsorted(counted, papers, "right") - np.searchsorted(counted, papers)
        return np.bincount(of_duty, occurrences, len(members)).astype(int).tolist()

    verdicts = Recommendation.objects.filter(paper__venue=viewer.venue).exclude(verdict="")
    sent = dict(LastDigest.objects.filter(member__venue=viewer.venue).values_list("member_id", "at"))
    rows = list(
        map(
            Workload,
            members,
            count(np.unique(papers)),
            *(count(items.paper[items.in_states(states)]) for states in COUNTED),
            count(np.fromiter(verdicts.values_list("paper_id", flat=True), int)),
            (sent.get(member.pk) for member in members),
        )
    )
    rows.sort(key=lambda row: (-row.overdue, -row.open, str(row.member).casefold()))
    return Workloads(rows, int((items.in_states(TO_DO) & ~np.isin(items.paper, papers)).sum()))


def _duties(viewer: Viewer, members: list[int]) -> np.ndarray:
    """Two rows: area chairs, and the papers under review that they can open."""
    conflict = Relation.objects.filter(
        paper=OuterRef("paper"), member=OuterRef("member"), kind__in=Relation.CONFLICTING
    )
    gone = viewer.venue.papers.exclude(status=Paper.Status.ACTIVE)
    duties = Relation.objects.filter(
        viewer.paper_filter("paper_id"), ~Exists(conflict), kind=Relation.Kind.AREA_CHAIR, member__in=members
    )
    pairs = duties.exclude(paper__in=gone).values_list("member_id", "paper_id")
    return np.fromiter(chain.from_iterable(pairs), int).reshape(-1, 2).T
