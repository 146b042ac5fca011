"""What the meeting's pages and the API show of each paper. Any number of entries costs the same queries."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from desk.meeting.overview import Overview
from desk.models import Recommendation
from inference.models.attention import Flag
from inference.ranking.selectors import RankedPaper
from venues.models import Paper, Review


class Reason(NamedTuple):
    kind: str
    text: str


@dataclass
class Entry:
    paper: Paper
    ranked: RankedPaper | None
    recommendation: Recommendation
    reviews: list[Review] = field(default_factory=list)  # those with a score, highest first
    flags: list[Flag] = field(default_factory=list)  # the open ones
    reasons: list[Reason] = field(default_factory=list)  # why it is on this list

    @property
    def counted_scores(self) -> list[float]:
        return [score for review in self.reviews if (score := review.counted_score) is not None]

    @property
    def flag_kinds(self) -> list[Flag]:
        """One flag of each kind."""
        return list({flag.kind: flag for flag in self.flags}.values())


def entries_of(overview: Overview, pks: Sequence[int]) -> list[Entry]:
    ranking, ranked = overview.ranking, {}
    if ranking:
        ranked = {
            row.paper: row for row in ranking.rows(np.flatnonzero(np.isin(ranking.standings.paper, pks)))
        }
    papers = Paper.objects.filter(pk__in=pks).select_related("recommendation__author")
    entries = {
        paper.pk: Entry(
            paper, ranked.get(paper.pk), getattr(paper, "recommendation", None) or Recommendation(paper=paper)
        )
        for paper in papers
    }
    reviews = Review.objects.filter(paper__in=pks, removed=False, score__isnull=False).order_by("-score")
    for review in reviews.only("paper", "score", "set_aside_at", "set_aside_reason"):
        entries[review.paper_id].reviews.append(review)
    for flag in (
        overview.open_flags.filter(paper__in=pks).only("paper", "review", "kind").order_by("priority")
    ):
        entries[flag.paper_id].flags.append(flag)
    return [entries[pk] for pk in pks]


@dataclass(frozen=True)
class Entries:
    """A list of papers for a paginator. Only the slice that it asks for is loaded."""

    overview: Overview
    indexes: np.ndarray
    explain: Callable[[Entry], list[Reason]] = lambda entry: []

    def __len__(self) -> int:
        return len(self.indexes)

    def __getitem__(self, part: Any) -> list[Entry]:
        entries = entries_of(self.overview, self.overview.pks[self.indexes[part]].tolist())
        for entry in entries:
            entry.reasons = self.explain(entry)
        return entries
