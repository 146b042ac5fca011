"""Which papers the Decisions page lists, and in what order."""

from collections.abc import Callable

import numpy as np

from desk.meeting.entries import Entries
from desk.meeting.overview import Overview, State
from inference.ranking.paper_filter import PaperFilter

Column = Callable[[Overview], np.ndarray]

SUBSETS: dict[str, tuple[str, Column]] = {
    "undecided": ("Undecided", lambda papers: papers.state == State.UNDECIDED),
    "accepted": ("Accepted", lambda papers: papers.state == State.ACCEPTED),
    "rejected": ("Rejected", lambda papers: papers.state == State.REJECTED),
    "withdrawn": ("Withdrawn or desk-rejected", lambda papers: papers.state == State.OUT_OF_REVIEW),
    "flagged": ("With an open flag", lambda papers: papers.flag_count > 0),
    "discuss": ("Area chair asks to discuss", lambda papers: papers.discussion_asked),
    "unrecommended": ("No recommendation", lambda papers: np.isnan(papers.advice)),
}
# What each order sorts by, lowest first. NaN comes last either way, and ties are in the order of rank.
SORTS: dict[str, Column] = {
    "rank": lambda papers: papers.rank,
    "paper": lambda papers: papers.pks,
    "chance": lambda papers: papers.chance,
    "scores": lambda papers: papers.scores.mean,
    "flags": lambda papers: papers.flag_count,
    "recommendation": lambda papers: papers.advice,
    "decision": lambda papers: papers.state,
}


def listed_papers(overview: Overview, match: PaperFilter, show: str = "", sort: str = "") -> Entries:
    """`show` is one of SUBSETS, and `sort` one of SORTS, after a minus sign for falling order."""
    keep = SUBSETS[show][1](overview) if show in SUBSETS else np.ones(len(overview.pks), bool)
    if match.words or match.track or match.area_chair:
        keep = keep & overview.mask(match.papers(overview.viewer).values_list("pk", flat=True))
    indexes, sort = np.flatnonzero(keep), usual_sort(overview, sort)
    key = SORTS[sort.removeprefix("-")](overview)[indexes].astype(float)
    order = np.lexsort((overview.rank[indexes], -key if sort.startswith("-") else key))
    return Entries(overview, indexes[order])


def usual_sort(overview: Overview, asked: str) -> str:
    """The order asked for, if there is such an order, or else best first."""
    if asked.removeprefix("-") in SORTS:
        return asked
    return "rank" if overview.ranking else "-scores"
