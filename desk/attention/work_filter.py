"""Which part of the work list a page or a call asks for."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from django.db.models import Q

from desk.attention.items import HANDLED, STATE_NAMES, TO_DO, Items, State
from desk.attention.work_list import WorkList
from inference.flags.selectors import review_flags
from inference.models.attention import Flag
from inference.ranking.paper_filter import PaperFilter, whole_number
from venues.access import Viewer
from venues.search import paper_matches

EMERGENCY = "emergency"
STATES: dict[str, Collection[str]] = {
    "": TO_DO,
    "handled": HANDLED,
    EMERGENCY: (),
    **{state.value: (state,) for state in State},
}


@dataclass(frozen=True)
class WorkFilter:
    viewer: Viewer
    words: str = ""
    track: str = ""
    area_chair: int | None = None
    criterion: str = ""
    kind: str = ""
    state: str = ""  # a key of STATES
    decisive: bool = False  # only what could change an outcome, in that order

    @classmethod
    def parse(cls, viewer: Viewer, query: Mapping[str, Any]) -> "WorkFilter":
        """What cannot be understood is left at its default."""
        words, track, criterion, kind, state = (
            query.get(key, "").replace("\0", "") for key in ("q", "track", "criterion", "kind", "state")
        )
        return cls(
            viewer,
            words.strip(),
            track,
            whole_number(query.get("area_chair")),
            criterion,
            kind if kind in Flag.Kind.values else "",
            state if state in STATES else "",
            bool(query.get("decisive")),
        )

    @property
    def narrows_papers(self) -> bool:
        return any([self.words, self.track, self.area_chair, self.criterion])

    @cached_property
    def work(self) -> WorkList:
        """For the chosen papers, whatever the kind and the state."""
        viewer = self.viewer
        papers: Any = PaperFilter(track=self.track, area_chair=self.area_chair).papers(viewer)
        if self.words:
            of_a_review = viewer.reviews().filter(external_id=self.words).values("paper")
            papers = papers.filter(paper_matches(self.words) | Q(pk__in=of_a_review))
        if self.criterion:
            graded = review_flags(viewer).filter(criteria__contains=self.criterion)
            papers = papers.filter(pk__in=graded.values("paper"))
        return WorkList(viewer, papers.values("pk") if self.narrows_papers else None, self.kind)

    @cached_property
    def in_state(self) -> Items:
        return self.work.items.where(self.work.items.in_states(STATES[self.state]))

    @cached_property
    def decisive_items(self) -> Items:
        return self.work.decisive(self.in_state)

    @cached_property
    def items(self) -> Items:
        items = self.decisive_items if self.decisive else self.in_state
        return items.where(items.of_kind(self.kind)) if self.kind else items

    @cached_property
    def papers(self) -> list[int]:
        if self.state == EMERGENCY:
            return self.work.emergencies()
        return self.work.in_order(self.items, urgent_first=not self.decisive)

    def count_states(self) -> Counter[str]:
        return Counter(dict(zip(STATE_NAMES, np.bincount(self.work.items.state).tolist(), strict=False)))

    def count_kinds(self) -> Counter[str]:
        """Of the items in the chosen state."""
        return +Counter({kind: int(self.in_state.of_kind(kind).sum()) for kind in Flag.Kind.values})
