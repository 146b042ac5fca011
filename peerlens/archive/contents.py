"""Which models and fields an archive holds."""

from graphlib import TopologicalSorter
from typing import Any

from django.apps import apps
from django.db.models import CASCADE, Model, Q

from inference.models.ranking import StoredStandings
from venues.models import Paper, Review, Venue

# What belongs to a venue and is left out all the same, along with whatever belongs to that.
LEFT_OUT = {
    "venues.Account": "Accounts and their sign-in links belong to an installation.",
    "venues.Mail": "A copy must not send the original's mail.",
    "sync.Connection": "A copy must not sync or push, and must hold no token.",
    "venues.Upload": "Files that wait to be imported.",
    "desk.PdfPiece": "A download, made for one account and kept for a day.",
    "grading.Draft": "Half-filled forms, kept under their tasks' secret tokens.",
    "inference.TextVectors": "A cache.",
}
# Models that earlier releases archived under another label.
RENAMED = {"crowd.Upkeep": "crowd.SyncState"}
# A what-if is one account's scratch work.
ROWS_LEFT_OUT = {"inference.Run": Q(kind="what_if"), "inference.StoredStandings": Q(run__kind="what_if")}
# These let someone in, or name a listing to a marketplace. A restored row gets new ones.
SECRET_NAMES = ("token", "secret", "password", "completion_code")
SECRET_FIELDS = {"crowd.Listing.key"}


def archived_models() -> dict[type[Model], str]:
    """Each model with its lookup path to the venue, every model after those that it refers to."""
    paths: dict[type[Model], str] = {Venue: "pk"}
    waiting = [
        m
        for m in apps.get_models(include_auto_created=True)
        if m._meta.label not in LEFT_OUT and m is not Venue
    ]
    while found := {model: path for model in waiting if model not in paths and (path := _path(model, paths))}:
        paths |= found
    refers_to = {
        model: {key.related_model for key in foreign_keys(model)} & paths.keys() - {model} for model in paths
    }
    refers_to[StoredStandings] |= {Paper, Review}  # inside its arrays
    return {model: paths[model] for model in TopologicalSorter(refers_to).static_order()}


def _path(model: type[Model], known: dict[type[Model], str]) -> str:
    owners = [
        f"{key.name}__{known[key.related_model]}"
        for key in foreign_keys(model)
        if key.related_model in known and not key.null and key.remote_field.on_delete is CASCADE
    ]
    return min(owners, key=len, default="")


def foreign_keys(model: type[Model]) -> list[Any]:
    return [field for field in model._meta.concrete_fields if field.is_relation]


def is_secret(field: Any) -> bool:
    return f"{field.model._meta.label}.{field.name}" in SECRET_FIELDS or any(
        word in field.name for word in SECRET_NAMES
    )


def archived_fields(model: type[Model], models: dict[type[Model], str]) -> list[Any]:
    """Its fields without the secrets, and without references to anything outside the venue."""
    return [
        field
        for field in model._meta.concrete_fields
        if not is_secret(field)
        and (not field.is_relation or (field.related_model in models and model is not Venue))
    ]
