"""The ranking as tags for HotCRP's bulk assignment. Tags that start with ~~ are seen only by chairs."""

from typing import IO

from inference.attention.flags import flags_by_review
from inference.exports.table import Cell, Table
from inference.exports.writers import write_csv
from jobs.errors import UserError
from venues.access import Viewer

RANK_TAG, FLAG_TAG = "~~rank", "~~checkreview"


def write_tags(ranking: Table, file: IO[bytes], viewer: Viewer) -> None:
    rows = [dict(zip(ranking.columns, row, strict=True)) for row in ranking.rows]
    flagged = {pk for pk, flags in flags_by_review(viewer).items() if flags}
    to_check = {
        paper for pk, paper in viewer.reviews().values_list("pk", "paper__external_id") if pk in flagged
    }
    tags = [(str(row["paper_id"]), f"{RANK_TAG}#{row['rank']}") for row in rows if row["rank"] is not None]
    tags += [(paper, FLAG_TAG) for paper in sorted(to_check, key=lambda key: (len(key), key))]
    # HotCRP reads anything but a number as a search, which could tag any papers.
    if wrong := next((paper for paper, _ in tags if not paper.isdecimal()), None):
        raise UserError(f"HotCRP knows papers by number, and {wrong!r} is not one.")
    lines: list[list[Cell]] = [["all", "cleartag", RANK_TAG], ["all", "cleartag", FLAG_TAG]]
    write_csv(Table(["paper", "action", "tag"], lines + [[paper, "tag", tag] for paper, tag in tags]), file)
