"""The tables with a row for each paper."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from statistics import fmean

from inference.ranking.selectors import ranking_for
from venues.access import Viewer
from venues.models import Paper, Relation
from venues.models.submissions import SCORE_COUNTS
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
    return Table((*COLUMNS, "status", "p_decision", "title", "area_chair", "scores"), _rows(viewer))


def _rows(viewer: Viewer) -> Iterator[list[Cell]]:
    papers = viewer.papers().order_by("pk").values_list("pk", "external_id", "status", "title", named=True)
    waiting, ranking = {paper.pk: paper for paper in papers}, ranking_for(viewer)
    area_chairs, scores = area_chair_cells(viewer), defaultdict(list)
    for pk, score in (
        viewer.reviews().filter(SCORE_COUNTS).order_by("-score").values_list("paper_id", "score")
    ):
        scores[pk].append(score or 0.0)
    label = cache(lambda score: viewer.venue.scale.label(score))

    def cells(pk: int, figures: Iterable[float | None], p_decision: float | None = None) -> list[Cell]:
        paper, listed = waiting.pop(pk), (area_chairs.get(pk, ""), ";".join(map(label, scores[pk])))
        *rounded, p_decision = (figure and round(figure, 6) for figure in (*figures, p_decision))
        return [paper.external_id, *rounded, paper.status, p_decision, paper.title, *listed]

    for row in ranking.rows() if ranking else ():
        if row.paper in waiting:
            yield cells(row.paper, (getattr(row, column) for column in COLUMNS[1:]), row.p_decision)
    for pk in [pk for pk, paper in waiting.items() if paper.status == Paper.Status.ACTIVE]:
        known = {"mean_score": fmean(scores[pk]) if scores[pk] else None, "n_reviews": len(scores[pk])}
        yield cells(pk, map(known.get, COLUMNS[1:]))


def area_chair_cells(viewer: Viewer) -> dict[int, str]:
    """The ids of each paper's area chairs."""
    duties = Relation.objects.filter(paper__in=viewer.papers(), kind=Relation.Kind.AREA_CHAIR).order_by("pk")
    found = defaultdict(list)
    for paper, key in duties.values_list("paper_id", "member__external_id"):
        found[paper].append(key)
    return {paper: ";".join(keys) for paper, keys in found.items()}


def decisions_table(viewer: Viewer) -> Table:
    columns = ("title", "track", "status", "decision", "outcome")
    return Table(
        ("paper_id", *columns), viewer.papers().order_by("pk").values_list("external_id", *columns).iterator()
    )
