"""The changes that a viewer may see: to reviews and papers, in the findings, and in the discussion."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import QuerySet

from inference.flags.selectors import visible_flags
from inference.models.attention import Flag
from inference.ranking.crossings import ABOVE
from inference.ranking.selectors import ranking_for
from venues.access import Viewer
from venues.bulk import chunks
from venues.discussion import visible_posts
from venues.history import visible_history
from venues.models import HistoryEntry, Post

What = HistoryEntry.What
FINDING = "finding"
# Dissent is no fault, crossings tell more than the grey zone, and unanswered rebuttals have their own list.
NOT_NEWS = (Flag.Kind.DISSENT, Flag.Kind.GREY_ZONE, Flag.Kind.UNANSWERED)
ALL_WHATS = [*What.values, FINDING, *Post.Kind.values]


class ChangeRow(NamedTuple):
    at: datetime
    paper_id: str
    review_id: str | None
    what: str
    before: str
    after: str


def entries_since(viewer: Viewer, since: datetime | None) -> QuerySet[HistoryEntry]:
    entries = visible_history(viewer)
    if viewer.conflicted_paper_ids:
        entries = entries.exclude(pk__in=_crossings_unlike_own_ranking(viewer))
    entries = entries.filter(at__gt=since) if since else entries
    return entries.select_related("paper", "review", "text_before", "text_after")


def findings_since(viewer: Viewer, since: datetime | None) -> QuerySet[Flag]:
    flags = visible_flags(viewer).exclude(raised_at=None).exclude(kind__in=NOT_NEWS)
    return (flags.filter(raised_at__gt=since) if since else flags).select_related("paper", "review")


def posts_since(viewer: Viewer, since: datetime | None) -> QuerySet[Post]:
    posts = visible_posts(viewer).exclude(arrived_at=None)
    return (posts.filter(arrived_at__gt=since) if since else posts).select_related(
        "paper", "about", "by_writer_of"
    )


def net_crossings(viewer: Viewer, since: datetime | None) -> list[HistoryEntry]:
    """For each paper that stands on the other side now, its first place and its last."""
    crossings = entries_since(viewer, since).filter(what=What.CROSSING).order_by("at", "pk")
    latest: dict[int, HistoryEntry] = {}
    for entry in crossings:
        entry.before = latest.get(entry.paper_id, entry).before
        latest[entry.paper_id] = entry
    moved = [
        each for each in latest.values() if each.before.startswith(ABOVE) != each.after.startswith(ABOVE)
    ]
    return [_without_chances(viewer, each) for each in sorted(moved, key=lambda each: each.after)]


class Changes(Sequence[ChangeRow]):
    """All three kinds in order of time. Texts are loaded only for the rows that are asked for."""

    def __init__(self, viewer: Viewer, since: datetime | None = None, what: str = "") -> None:
        entries, flags, posts = (
            entries_since(viewer, since),
            findings_since(viewer, since),
            posts_since(viewer, since),
        )
        if what:
            entries, posts = entries.filter(what=what), posts.filter(kind=what)
            flags = flags if what == FINDING else flags.none()
        self._viewer = viewer
        self._sources: list[QuerySet[Any]] = [entries, flags, posts]
        self._keys = sorted(
            (at, source, pk)
            for source, time in enumerate(("at", "raised_at", "arrived_at"))
            for at, pk in self._sources[source].values_list(time, "pk")
        )

    def __len__(self) -> int:
        return len(self._keys)

    def __getitem__(self, place: Any) -> Any:
        return (
            self._load(self._keys[place]) if isinstance(place, slice) else self._load([self._keys[place]])[0]
        )

    def __iter__(self) -> Iterator[ChangeRow]:
        for keys in chunks(self._keys, 500):
            yield from self._load(keys)

    def _load(self, keys: list[tuple[datetime, int, int]]) -> list[ChangeRow]:
        loaded = [
            rows.in_bulk([pk for _, source, pk in keys if source == place])
            for place, rows in enumerate(self._sources)
        ]
        return [self._row(at, loaded[source][pk]) for at, source, pk in keys if pk in loaded[source]]

    def _row(self, at: datetime, row: HistoryEntry | Flag | Post) -> ChangeRow:
        if isinstance(row, HistoryEntry):
            review, said = row.review, (row.what, _without_chances(self._viewer, row).old, row.new)
        elif isinstance(row, Flag):
            maker = " A model found this." * (row.source == "reader")
            review, said = row.review, (FINDING, "", f"{row.get_kind_display()}: {row.reason}{maker}")
        else:
            review, said = row.about, (row.kind, "", row.body)
        return ChangeRow(at, row.paper.external_id, review.external_id if review else None, *said)


def _without_chances(viewer: Viewer, entry: HistoryEntry) -> HistoryEntry:
    """They were worked out with the viewer's conflicts in the ranking, and would tell where those stand."""
    if entry.what == What.CROSSING and viewer.conflicted_paper_ids:
        entry.before, entry.after = (side.partition(" (")[0] for side in (entry.before, entry.after))
    return entry


def _crossings_unlike_own_ranking(viewer: Viewer) -> list[int]:
    crossings = list(
        visible_history(viewer).filter(what=What.CROSSING).values_list("pk", "paper_id", "after")
    )
    ranking = ranking_for(viewer) if crossings else None
    above = set(ranking.standings.paper[: ranking.slots].tolist()) if ranking else set()
    return [pk for pk, paper, after in crossings if after.startswith(ABOVE) != (paper in above)]
