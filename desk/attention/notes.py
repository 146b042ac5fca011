"""Notes and marks of excellence. Chairs and the paper's area chairs share them."""

from django.db import transaction
from django.db.models import QuerySet

from desk.attention.typed import typed_text
from desk.models import Excellence, Note
from jobs.errors import UserError
from venues import audit
from venues.access import Viewer
from venues.models import Paper, Review

LONGEST_NOTE = 5000


def visible_notes(viewer: Viewer) -> QuerySet[Note]:
    notes = Note.objects.filter(viewer.paper_filter("paper_id"), paper__venue=viewer.venue)
    return notes.select_related("author").order_by("pk")


@transaction.atomic
def add_note(viewer: Viewer, paper: Paper, text: str, review: Review | None = None) -> Note:
    text = typed_text(text, "a note", LONGEST_NOTE)
    note = Note.objects.create(paper=paper, review=review, author=viewer.member, text=text)
    audit.record(viewer, audit.Action.CHANGED_DATA, f"Added a note on paper {paper.external_id}", paper)
    return note


@transaction.atomic
def remove_note(viewer: Viewer, note: Note) -> None:
    if not viewer.is_chair and note.author != viewer.member:
        raise UserError("Only its writer or a chair can remove a note.")
    note.delete()
    detail = f"Removed a note on paper {note.paper.external_id}"
    audit.record(viewer, audit.Action.CHANGED_DATA, detail, note.paper)


@transaction.atomic
def mark_excellent(viewer: Viewer, review: Review, excellent: bool = True) -> None:
    if review.pk in viewer.own_review_ids:
        raise UserError("This is your own review, so somebody else must judge it.")
    if excellent:
        changed = Excellence.objects.get_or_create({"marked_by": viewer.member}, review=review)[1]
    else:
        changed = Excellence.objects.filter(review=review).delete()[0] > 0
    if changed:
        detail = f"{'Marked' if excellent else 'Unmarked'} review {review.external_id} as excellent"
        audit.record(viewer, audit.Action.CHANGED_DATA, detail, review.paper)
