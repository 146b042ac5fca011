"""How far each area chair has got with their part of the work list."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Exists, OuterRef

from desk.attention.work_list import HANDLED, TO_DO, State, WorkList
from desk.models import LastDigest, Recommendation
from inference.ranking.paper_filter import area_chairs
from venues.access import Viewer
from venues.models import Member, Paper, Relation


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
    states: dict[int, list[str]] = defaultdict(list)
    for item in WorkList(viewer, shared_only=True).items:
        states[item.paper].append(item.state)
    verdicts = Recommendation.objects.filter(paper__venue=viewer.venue).exclude(verdict="")
    recommended = set(verdicts.values_list("paper_id", flat=True))
    sent = dict(LastDigest.objects.filter(member__venue=viewer.venue).values_list("member_id", "at"))
    papers_of, rows, covered = _papers_by_area_chair(viewer), [], set()
    for member in area_chairs(viewer):
        papers = papers_of[member.pk]
        counts = Counter(state for paper in papers for state in states.get(paper, ()))
        covered.update(papers)
        rows.append(
            Workload(
                member,
                len(papers),
                counts[State.OPEN] + counts[State.REVISED],
                counts[State.OVERDUE],
                counts[State.REQUESTED],
                sum(counts[state] for state in HANDLED),
                len(recommended.intersection(papers)),
                sent.get(member.pk),
            )
        )
    rows.sort(key=lambda row: (-row.overdue, -row.open, str(row.member).casefold(), row.member.pk))
    unassigned = sum(state in TO_DO for paper in states.keys() - covered for state in states[paper])
    return Workloads(rows, unassigned)


def _papers_by_area_chair(viewer: Viewer) -> dict[int, list[int]]:
    conflict = Relation.objects.filter(
        paper=OuterRef("paper"), member=OuterRef("member"), kind__in=Relation.CONFLICTING
    )
    duties = Relation.objects.filter(
        viewer.paper_filter("paper_id"),
        ~Exists(conflict),
        kind=Relation.Kind.AREA_CHAIR,
        member__in=area_chairs(viewer),
    )
    gone = set(viewer.papers().exclude(status=Paper.Status.ACTIVE).values_list("pk", flat=True))
    papers = defaultdict(list)
    for member, paper in duties.values_list("member_id", "paper_id"):
        if paper not in gone:
            papers[member].append(paper)
    return papers
