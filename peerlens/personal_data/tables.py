"""What erasure does with each place that can hold a person. A test fails for a new one that is not here."""

from collections.abc import Iterator
from enum import Enum
from typing import Any

from django.apps import apps
from django.conf import settings
from django.db.models import BinaryField, CharField, JSONField, Model, TextField

from grading.models import Grader
from peerlens.archive.contents import archived_models, foreign_keys
from venues.models import Account, Member


class Fate(Enum):
    KEPT = "stays, with their anonymous member or grader"
    DELETED = "is deleted"


KEPT, DELETED = Fate.KEPT, Fate.DELETED

# Every foreign key to a member, an account or a grader.
REFERENCES = {
    **dict.fromkeys(
        """
        crowd.Assignment.grader crowd.Task.grader crowd.LinkHolder.member grading.Grade.grader
        grading.Grader.member inference.GraderAssessment.grader inference.RevisionRequest.asked_by
        desk.Excellence.marked_by desk.Note.author desk.Recommendation.author desk.ReviewerNote.author
        inference.ReviewerEstimate.member sync.Push.account
        venues.Relation.member venues.Review.delegated_by venues.Review.reviewer
        """.split(),  # noqa: SIM905
        KEPT,
    ),
    **dict.fromkeys(
        """
        crowd.Invitation.member crowd.OptOut.member crowd.PooledFeedback.member desk.LastDigest.member
        desk.ReviewerNote.member desk.Thanks.member peerlens.ApiToken.account venues.Account.guest_of
        venues.Edit.member venues.LastLook.member venues.Mail.member venues.SignInLink.account
        venues.Upload.account
        """.split(),  # noqa: SIM905
        DELETED,
    ),
}
# What they wrote to the chairs about their own reviews, by the path to its writer. It is deleted.
OWN_WORDS = {"desk.Dispute": "flag__review__reviewer", "desk.Reply": "request__review__reviewer"}
# Bytes cannot be searched for a name. Those that could hold one are deleted at the person's venues, by
# this path to the venue.
BYTES = {
    "desk.PdfPiece.data": "venue",
    "sync.KeptReply.content": "connection__venue",
    "venues.UploadPiece.content": "upload__venue",
    # These go with the message, or with the text if it is changed.
    "venues.MailAttachment.content": "",
    "inference.TextReading.data": "",
    "inference.TextReading.sentences": "",
    "inference.TextVectors.data": "",
    # These hold only numbers.
    "inference.ModelFile.data": "",
    "inference.StoredStandings.arrays": "",
    "inference.StoredStandings.review_effects": "",
}
# Fields that say who did something, and may hold no more than an id or a name of one word.
SIGNATURES = ("actor", "raised_by", "set_aside_by", "statement_by")
# All other text is searched. These identify someone else, or something that imports must find again.
UNSEARCHED_MODELS = {"venues.Member", "venues.Account", "venues.Erasure", "jobs.Secret", "jobs.Worker"}
UNSEARCHED_FIELDS = {"venues.Venue.slug", "venues.Paper.external_id", "venues.Review.external_id"}


def own_models() -> list[type[Model]]:
    return [model for model in apps.get_models() if model._meta.app_label in settings.OWN_APPS]


def label_of(field: Any) -> str:
    return f"{field.model._meta.label}.{field.name}"


def references() -> list[Any]:
    keys = (key for model in own_models() for key in foreign_keys(model))
    return [key for key in keys if key.related_model in (Member, Account, Grader)]


def byte_fields() -> list[Any]:
    fields = (field for model in own_models() for field in model._meta.concrete_fields)
    return [field for field in fields if isinstance(field, BinaryField)]


def searched_fields() -> Iterator[tuple[type[Model], str, list[Any]]]:
    """Each model with its path to a venue, if it has one, and its fields of free text."""
    paths = archived_models()
    for model in own_models():
        fields = [
            field
            for field in model._meta.concrete_fields
            if isinstance(field, CharField | TextField | JSONField)
            and not (field.choices or field.primary_key or label_of(field) in UNSEARCHED_FIELDS)
        ]
        if fields and model._meta.label not in UNSEARCHED_MODELS:
            yield model, paths.get(model, "venue_id" if hasattr(model, "venue_id") else ""), fields
