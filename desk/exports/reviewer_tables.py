"""The tables of reviewers."""

from desk.reviewers.records import Record, list_records
from desk.reviewers.thanks import listed_names
from venues.access import Viewer
from venues.tables import Cell, Table

COLUMNS = (
    "reviewer_id", "n_reviews", "name", "email", "n_graded", "quality", "quality_low", "quality_high",
    "n_excellent", "n_confirmed", "n_repaired", "n_requests", "n_revised", "n_replied", "n_overdue",
    "grading_done", "best", "note", "note_reason", "earlier_notes",
)  # fmt: skip


def reviewers_table(viewer: Viewer) -> Table:
    return Table(COLUMNS, map(_row, list_records(viewer)))


def _row(record: Record) -> list[Cell]:
    member, summary, note = record.member, record.summary, record.note
    quality: list[Cell] = [round(each, 3) for each in summary.quality] if summary.quality else [None] * 3
    return [
        *(member.external_id, summary.n_reviews, member.name, member.email, summary.n_graded),
        *quality,
        *(summary.excellent, summary.confirmed, summary.repaired),
        *(summary.requests, summary.revised, summary.replied, summary.overdue),
        record.grading,
        ("thanked" if record.thanks.sent_at else "chosen") if record.thanks else "",
        *((note.verdict, note.reason) if note else ("", "")),
        "; ".join(f"{each.edition}: {each.verdict}" for each in record.earlier_notes),
    ]


def best_reviewers_table(viewer: Viewer) -> Table:
    return Table(["name"], ([name] for name in listed_names(viewer)))
