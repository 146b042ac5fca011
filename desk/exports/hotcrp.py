"""The ranking as tags for HotCRP's bulk assignment. Tags that start with ~~ are seen only by chairs."""

from typing import IO

from inference.flags.selectors import flags_by_review
from inference.models.attention import Flag
from jobs.errors import UserError
from venues.access import Viewer
from venues.models import Paper
from venues.table_writers import write_csv
from venues.tables import Cell, Table

RANK_TAG, FLAG_TAG = "~~rank", "~~checkreview"


def ranks_and_attention(ranking: Table, viewer: Viewer) -> tuple[dict[str, Cell], set[str]]:
    """Each paper's rank, and the papers that have a review with a flag."""
    rows = [dict(zip(ranking.columns, row, strict=True)) for row in ranking.rows]
    # Just after the rebuttal nearly every paper has one that is unanswered, and the tag would say nothing.
    flagged = {pk for pk, kinds in flags_by_review(viewer).items() if set(kinds) - {Flag.Kind.UNANSWERED}}
    to_check = {
        paper for pk, paper in viewer.reviews().values_list("pk", "paper__external_id") if pk in flagged
    }
    gone = set(viewer.papers().exclude(status=Paper.Status.ACTIVE).values_list("external_id", flat=True))
    ranks = {str(row["paper_id"]): row["rank"] for row in rows if row["rank"] is not None}
    return {paper: rank for paper, rank in ranks.items() if paper not in gone}, to_check


def write_tags(ranking: Table, file: IO[bytes], viewer: Viewer) -> None:
    ranks, to_check = ranks_and_attention(ranking, viewer)
    tags = [(paper, f"{RANK_TAG}#{rank}") for paper, rank in ranks.items()]
    tags += [(paper, FLAG_TAG) for paper in sorted(to_check, key=lambda key: (len(key), key))]
    # HotCRP reads anything but a number as a search, which could tag any papers.
    if wrong := next((paper for paper, _ in tags if not paper.isdecimal()), None):
        raise UserError(f"HotCRP knows papers by number, and {wrong!r} is not one.")
    cleared = ["all"]
    if not viewer.sees_all_papers:
        cleared = [
            key
            for key in viewer.papers().order_by("pk").values_list("external_id", flat=True)
            if key.isdecimal()
        ]
    lines: list[list[Cell]] = [[paper, "cleartag", tag] for paper in cleared for tag in (RANK_TAG, FLAG_TAG)]
    write_csv(Table(["paper", "action", "tag"], lines + [[paper, "tag", tag] for paper, tag in tags]), file)


def conflict_warning(viewer: Viewer) -> str:
    if viewer.sees_all_papers:
        return ""
    return (
        "These tags leave the papers that you have a conflict with as they are in HotCRP, and number the "
        "rest without them, so a rank may appear twice there. A chair without conflicts can export them all."
    )
