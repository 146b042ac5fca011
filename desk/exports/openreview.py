"""The chair's decisions as the file that OpenReview's decision stage takes: number and label, no header."""

from typing import IO

from jobs.errors import UserError
from venues.access import Viewer
from venues.models import Paper
from venues.table_writers import write_csv
from venues.tables import Table


def write_decisions(decisions: Table, file: IO[bytes], viewer: Viewer) -> None:
    papers = [dict(zip(decisions.columns, row, strict=True)) for row in decisions.rows]
    rows = [
        (p["paper_id"], p["decision"]) for p in papers if p["decision"] and p["status"] == Paper.Status.ACTIVE
    ]
    if not rows:
        raise UserError("No decisions are recorded yet. A ranking is never exported as decisions.")
    if wrong := next((paper for paper, _ in rows if not str(paper).isdecimal()), None):
        raise UserError(f"OpenReview takes decisions by submission number, and {wrong!r} is not one.")
    write_csv(Table(["paper_id", "decision"], rows), file, header=False)
