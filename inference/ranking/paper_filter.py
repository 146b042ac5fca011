"""Which papers of a ranking a page or a PDF lists, and in what order."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import Exists, OuterRef, Q, QuerySet

from inference.ranking.selectors import Ranking
from venues.access import Viewer
from venues.models import Member, Paper, Relation, Role
from venues.search import paper_matches

SUBSETS = {
    "grey": "Grey zone",
    "disagrees": "Differs from the mean score",
    "single": "One review",
    "unranked": "Unranked",
}
SORTS = "rank", "p_accept", "spread", "mean_score", "n_reviews", "p_decision"


@dataclass(frozen=True)
class PaperFilter:
    words: str = ""
    track: str = ""
    area_chair: int | None = None
    paper: int | None = None
    show: str = ""
    sort: str = "rank"  # one of SORTS, after a minus sign for falling order

    @classmethod
    def parse(cls, query: Mapping[str, Any]) -> "PaperFilter":
        """What cannot be understood is left at its default."""
        words, track, show, sort = (query.get(key, "") for key in ("q", "track", "show", "sort"))
        return cls(
            words.strip(),
            track,
            whole_number(query.get("area_chair")),
            whole_number(query.get("paper")),
            show if show in SUBSETS else "",
            sort if sort.removeprefix("-") in SORTS else "rank",
        )

    def papers(self, viewer: Viewer) -> QuerySet[Paper]:
        return viewer.papers().filter(self._match())

    def places(self, ranking: Ranking) -> np.ndarray:
        """Indexes of the ranking's standings."""
        columns, keep = ranking.columns, ranking.visible
        if self._match():
            found = self.papers(ranking.viewer).values_list("pk", flat=True)
            keep = keep & np.isin(columns["paper"], np.fromiter(found, int))
        columns = columns | {
            "single": columns["n_reviews"] == 1,
            "spread": columns["rank_hi"] - columns["rank_lo"],
            "p_decision": columns["p_accept" if ranking.p_decision is None else "p_decision"],
        }
        places = np.flatnonzero(keep & columns.get(self.show, not self.show))
        key = columns[self.sort.removeprefix("-")][places]
        return places[np.argsort(-key if self.sort.startswith("-") else key, kind="stable")]

    def recipient(self, viewer: Viewer) -> Member | None:
        """The area chair whose papers these are, if a chair has chosen one."""
        chosen = viewer.is_chair and self.area_chair
        return viewer.venue.members.filter(pk=chosen).first() if chosen else None

    def describe(self) -> str:
        """In words, apart from the area chair."""
        parts = [
            self.paper and "one paper",
            self.words and f"“{self.words}” in the title or id",
            self.track and f"track {self.track}",
            self.show and SUBSETS[self.show].lower(),
        ]
        return ", ".join(part for part in parts if part)

    def _match(self) -> Q:
        match = paper_matches(self.words)
        if self.track:
            match &= Q(track=self.track)
        if self.area_chair:
            match &= Q(relations__member=self.area_chair, relations__kind=Relation.Kind.AREA_CHAIR)
        if self.paper:
            match &= Q(pk=self.paper)
        return match


def area_chairs(viewer: Viewer) -> QuerySet[Member]:
    """Those whom the viewer can filter by."""
    duties = Relation.objects.filter(viewer.paper_filter("paper_id"), kind=Relation.Kind.AREA_CHAIR)
    members = viewer.venue.members.filter(
        Exists(duties.filter(member=OuterRef("pk"))), role__in=[Role.CHAIR, Role.AREA_CHAIR]
    )
    return members if viewer.is_chair else members.none()


def whole_number(text: str | None) -> int | None:
    """A positive number that fits the database, or None."""
    with suppress(TypeError, ValueError):
        if 0 < (number := int(text or "")) < 2**31:
            return number
    return None
