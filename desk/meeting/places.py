"""How many of a venue's places are used."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count

from inference.models.runs import Run
from inference.ranking.store import load_standings
from inference.runs import latest_run
from venues.access import Viewer
from venues.models import Paper


@dataclass(frozen=True)
class Places:
    """The viewer's conflicts are not counted: the total would tell them how those papers fared."""

    total: int | None
    used: int
    rejected: int
    undecided: int
    out_of_review: int
    accepted_by_label: dict[str, int]

    @property
    def left(self) -> int | None:
        return None if self.total is None else max(self.total - self.used, 0)

    @property
    def over(self) -> int:
        return 0 if self.total is None else max(self.used - self.total, 0)


def places_for(viewer: Viewer) -> Places:
    accepted: Counter[str] = Counter()
    others: Counter[str] = Counter()
    groups = viewer.papers().values_list("decision", "outcome", "status").annotate(Count("pk"))
    for label, outcome, status, papers in groups.order_by("decision", "outcome", "status"):
        if status != Paper.Status.ACTIVE:
            others["out"] += papers
        elif outcome == Paper.Outcome.ACCEPT:
            accepted[label] += papers
        else:
            others[outcome if outcome or not label else "neither"] += papers
    rejected = others[Paper.Outcome.REJECT]
    return Places(_total(viewer), accepted.total(), rejected, others[""], others["out"], dict(accepted))


def _total(viewer: Viewer) -> int | None:
    """The venue's own number or, as the ranking has it, that of the latest run."""
    if viewer.venue.slots:
        return viewer.venue.slots
    run = latest_run(viewer.venue, Run.Kind.RANKING)
    return load_standings(run, viewer.conflicted_paper_ids).slots if run else None
