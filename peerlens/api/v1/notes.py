from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from desk.attention import notes
from desk.models import Note
from jobs.errors import UserError
from peerlens.api.fields import Input, optional_text
from peerlens.api.operations import AREA_CHAIRS, operation
from venues.access import Viewer


class NoteSerializer(serializers.ModelSerializer):
    review_id = serializers.CharField(source="review.external_id", allow_null=True)
    author = serializers.CharField(allow_null=True)

    class Meta:
        model = Note
        fields = ["id", "review_id", "author", "text", "at"]


class NewNote(Input):
    text = serializers.CharField(max_length=notes.LONGEST_NOTE)
    review_id = optional_text("The review that it is about, if it is about one.")


@operation(AREA_CHAIRS, NoteSerializer, paged=True)
def list_notes(viewer: Viewer, pk: int) -> QuerySet[Note]:
    """List the notes on a paper and its reviews"""
    paper = get_object_or_404(viewer.papers(), pk=pk)
    return notes.visible_notes(viewer).filter(paper=paper).select_related("review")


@operation(AREA_CHAIRS, NoteSerializer, takes=NewNote, status=201)
def add_note(viewer: Viewer, pk: int, text: str, review_id: str) -> Note:
    """Add a note, for the chairs and the paper's area chairs"""
    paper = get_object_or_404(viewer.papers(), pk=pk)
    review = viewer.reviews().filter(paper=paper, external_id=review_id).first() if review_id else None
    if review_id and review is None:
        raise UserError("This paper has no review with that id.")
    return notes.add_note(viewer, paper, text, review)


@operation(AREA_CHAIRS)
def remove_note(viewer: Viewer, pk: int) -> None:
    """Remove a note

    An area chair can remove only their own.
    """
    notes.remove_note(viewer, get_object_or_404(notes.visible_notes(viewer), pk=pk))


@operation(AREA_CHAIRS)
def mark_excellent(viewer: Viewer, pk: int) -> None:
    """Mark a review as excellent"""
    notes.mark_excellent(viewer, get_object_or_404(viewer.reviews(), pk=pk))


@operation(AREA_CHAIRS)
def unmark_excellent(viewer: Viewer, pk: int) -> None:
    """Remove a review's mark of excellence"""
    notes.mark_excellent(viewer, get_object_or_404(viewer.reviews(), pk=pk), False)
