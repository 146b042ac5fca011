"""The rankings' exports."""

from collections.abc import Iterator

from django.db.models import Avg, Count

from inference.exports.table import Cell, Table
from inference.ranking.inputs import counted_reviews
from inference.ranking.reviews import review_ranking_for
from inference.ranking.shown import ranking_for
from venues.access import Viewer
from venues.models import Paper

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
    return Table(COLUMNS, _rows(viewer))


def _rows(viewer: Viewer) -> Iterator[list[Cell]]:
    papers = viewer.papers().order_by("pk")
    names = dict(papers.values_list("pk", "external_id"))
    if ranking := ranking_for(viewer):
        for row in ranking.rows():
            if row.paper in names:
                yield [names.pop(row.paper), *(round(getattr(row, column), 6) for column in COLUMNS[1:])]
    unranked = [
        pk for pk in papers.filter(status=Paper.Status.ACTIVE).values_list("pk", flat=True) if pk in names
    ]
    if unranked:
        totals = counted_reviews(viewer.venue).values_list("paper_id").annotate(Avg("score"), Count("pk"))
        scored = {pk: (round(mean, 6), count) for pk, mean, count in totals}
        for pk in unranked:
            yield [names[pk], None, None, None, None, None, *scored.get(pk, (None, 0)), None, None]


def review_ranking_table(viewer: Viewer) -> Table:
    """The graded reviews, best first."""
    ranked, names = review_ranking_for(viewer), dict(viewer.reviews().values_list("pk", "external_id"))
    rows = [
        [
            names[row.paper],
            *(round(getattr(row, column), 6) for column in COLUMNS[1:] if column != "p_accept"),
        ]
        for row in (ranked.rows() if ranked else [])
    ]
    return Table(("review_id", *COLUMNS[1:5], "mean_grade", "n_grades", "ess", "rhat"), rows)
