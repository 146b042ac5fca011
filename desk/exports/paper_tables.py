"""The tables with a row for each paper."""

from collections.abc import Iterator

from django.db.models import Avg, Count

from inference.ranking.inputs import counted_reviews
from inference.ranking.selectors import ranking_for
from venues.access import Viewer
from venues.models import Paper
from venues.tables import Cell, Table

COLUMNS = (
    "paper_id",
    "rank",
    "mean_rank",
    "rank_lo",
    "rank_hi",
    "p_accept",
    "mean_score",
    "n_reviews",
    "ess",
    "rhat",
)


def ranking_table(viewer: Viewer) -> Table:
    """Best first. Papers under review that have no rank come last, with the run's figures empty."""
    return Table((*COLUMNS, "status"), _rows(viewer))


def _rows(viewer: Viewer) -> Iterator[list[Cell]]:
    papers = viewer.papers().order_by("pk")
    names, statuses = (dict(papers.values_list("pk", field)) for field in ("external_id", "status"))
    if ranking := ranking_for(viewer):
        for row in ranking.rows():
            if row.paper in names:
                figures = (round(getattr(row, column), 6) for column in COLUMNS[1:])
                yield [names.pop(row.paper), *figures, statuses[row.paper]]
    unranked = [pk for pk in names if statuses[pk] == Paper.Status.ACTIVE]
    if unranked:
        totals = counted_reviews(viewer.venue).values_list("paper_id").annotate(Avg("score"), Count("pk"))
        scored = {pk: (round(mean, 6), count) for pk, mean, count in totals}
        for pk in unranked:
            yield [
                names[pk],
                None,
                None,
                None,
                None,
                None,
                *scored.get(pk, (None, 0)),
                None,
                None,
                statuses[pk],
            ]


def decisions_table(viewer: Viewer) -> Table:
    columns = ("title", "track", "status", "decision", "outcome")
    return Table(
        ("paper_id", *columns), viewer.papers().order_by("pk").values_list("external_id", *columns).iterator()
    )
