"""The pages that area chairs share with chairs: the ranking, one paper, and the PDF."""

from operator import itemgetter
from statistics import fmean
from typing import Any

import numpy as np
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from inference.ranking.paper_filter import SUBSETS, PaperFilter, area_chairs, whole_number
from inference.ranking.plots import rank_interval
from inference.ranking.selectors import Ranking, ranking_for
from venues.access import Viewer
from venues.guards import for_area_chairs
from venues.models.submissions import SCORE_COUNTS
from venues.paging import page_of
from venues.search import tracks

HEADINGS = {
    "rank": "Rank",
    "-p_accept": "Chance on merit",
    "-p_decision": "Chance of acceptance",
    "-spread": "Likely ranks (90%)",
    "-mean_score": "Mean score",
    "-n_reviews": "Scores",
}


def requested_ranking(request: HttpRequest, viewer: Viewer) -> Ranking | None:
    return ranking_for(viewer, whole_number(request.GET.get("slots")))


@for_area_chairs
def table(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    ranking = requested_ranking(request, viewer)
    if ranking is None:
        return render(request, "ranking/none.html")
    chosen, unranked = PaperFilter.parse(request.GET), ranking.unranked_ids()
    context = {
        "ranking": ranking,
        "paper_filter": chosen,
        "marks": SUBSETS.items(),
        "tracks": tracks(viewer),
        "area_chairs": sorted(
            ((member.pk, str(member)) for member in area_chairs(viewer)), key=itemgetter(1)
        ),
        "counts": {
            name: int((ranking.visible & ranking.columns[name]).sum()) for name in ("grey", "disagrees")
        }
        | {"ranked": int(ranking.visible.sum()), "unranked": len(unranked)},
        "headings": _headings(chosen.sort),
    }
    if chosen.show == "unranked":
        matching = np.fromiter(chosen.papers(viewer).values_list("pk", flat=True), int)
        page = page_of(request, np.intersect1d(unranked, matching).tolist())
        context["unranked"] = viewer.papers().filter(pk__in=page.object_list).order_by("pk")
    else:
        page = page_of(request, chosen.places(ranking))
        context["entries"] = _entries(ranking, np.asarray(page.object_list), chosen.sort == "rank")
    return render(request, "ranking/table.html", context | {"page": page})


def _headings(sort: str) -> dict[str, dict[str, str]]:
    """For each sortable column: its text, its present order if any, and the order that a click asks for."""
    headings = {}
    for first, text in HEADINGS.items():
        name = first.removeprefix("-")
        order = {name: "ascending", f"-{name}": "descending"}.get(sort, "")
        after_click = {"ascending": f"-{name}", "descending": name}.get(order, first)
        headings[name] = {"text": text, "order": order, "sort": after_click}
    return headings


def _entries(ranking: Ranking, places: np.ndarray, in_rank_order: bool) -> list[dict[str, Any]]:
    rows = ranking.rows(places)
    papers = ranking.viewer.papers().in_bulk([row.paper for row in rows])
    scores: dict[int, list[float]] = {pk: [] for pk in papers}
    reviews = ranking.viewer.reviews().filter(SCORE_COUNTS, paper__in=papers).order_by("-score")
    for paper, score in reviews.values_list("paper_id", "score"):
        scores[paper].append(score or 0.0)
    ranks_before = [rows[0].rank - 1, *(row.rank for row in rows)] if rows else []
    return [
        {
            "row": row,
            "paper": papers[row.paper],
            "scores": scores[row.paper],
            "mean_score": fmean(scores[row.paper]) if scores[row.paper] else None,
            "scores_changed": not row.was_ranked_on(scores[row.paper]),
            "interval": rank_interval(row, ranking),
            "follows_line": in_rank_order and before <= ranking.slots < row.rank,
        }
        for row, before in zip(rows, ranks_before, strict=False)
        if row.paper in papers
    ]
