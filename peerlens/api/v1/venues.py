from collections.abc import Mapping
from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.exceptions import ValidationError

from desk import editions
from desk.forms import RubricForm
from desk.steps import Step, steps
from grading.rubric import DEFAULT_RUBRIC
from grading.wording import grading_has_started, reword_rubric, rubric_for
from peerlens.api.errors import require_valid
from peerlens.api.fields import Input, Mapped, optional_choice, optional_text
from peerlens.api.operations import ANY_ACCOUNT, CHAIRS, COMMITTEE, operation
from peerlens.models import ApiToken
from venues import audit
from venues.access import Viewer, memberships
from venues.models import AuditEntry, Role


class LevelSerializer(serializers.Serializer):
    value = serializers.FloatField()
    label = serializers.CharField()  # type: ignore[assignment]

    def to_representation(self, level: list[Any]) -> dict[str, Any]:
        return dict(zip(self.fields, level, strict=True))


class VenueSerializer(serializers.Serializer):
    """A venue as the caller knows it."""

    slug = serializers.CharField(source="venue.slug")
    name = serializers.CharField(source="venue.name")
    role = serializers.ChoiceField(Role.choices, help_text="The caller's.")
    simulated = serializers.BooleanField(source="venue.simulated")
    slots = serializers.IntegerField(source="venue.slots", allow_null=True)
    levels = LevelSerializer(source="venue.levels", many=True, help_text="The scale, worst first.")
    cut = serializers.FloatField(source="venue.cut", allow_null=True)
    cut_is_borderline = serializers.BooleanField(source="venue.cut_is_borderline")


class NewVenue(Input):
    slug = serializers.CharField(max_length=64, help_text="Its short name, for addresses and commands.")
    name = optional_text(max_length=200)


class VenueChange(Input):
    name = serializers.CharField(max_length=200, required=False)
    slots = serializers.IntegerField(min_value=1, max_value=10**6, allow_null=True, required=False)


class Deletion(Input):
    confirm = serializers.CharField(help_text="The venue's short name.")


@operation(ANY_ACCOUNT, VenueSerializer, paged=True)
def list_venues(token: ApiToken) -> list[Viewer]:
    """List your venues"""
    members = memberships(token.account).order_by("-venue_id")
    return [Viewer(member.venue, member.role, member, token.account) for member in members]


@operation(ANY_ACCOUNT, VenueSerializer, takes=NewVenue, status=201)
def create_venue(token: ApiToken, slug: str, name: str) -> Viewer | None:
    """Create a venue and become its chair

    The site's operator must have allowed the account to create venues.
    """
    return Viewer.of(token.account, editions.open_venue(token.account, slug, name).slug)


@operation(COMMITTEE, VenueSerializer)
def get_venue(viewer: Viewer) -> Viewer:
    """Read a venue and its scale"""
    return viewer


@operation(CHAIRS, VenueSerializer, takes=VenueChange)
def change_venue(viewer: Viewer, **changes: Any) -> Viewer:
    """Change a venue's name or its number of places"""
    venue = viewer.venue
    editions.change_settings(
        venue, name=changes.get("name", venue.name), slots=changes.get("slots", venue.slots)
    )
    return viewer


class DeletionSerializer(serializers.Serializer):
    warning = serializers.CharField(help_text="Empty unless another venue learns from this one.")


@operation(CHAIRS, DeletionSerializer)
def preview_deletion(viewer: Viewer) -> dict[str, str]:
    """Read what other venues would lose if this one were deleted"""
    return {"warning": editions.deletion_warning(viewer)}


@operation(CHAIRS, takes=Deletion)
def delete_venue(viewer: Viewer, confirm: str) -> None:
    """Delete a venue with all its data

    It closes to everyone at once. This cannot be undone.
    """
    if confirm != viewer.venue.slug:
        raise ValidationError({"confirm": ["That is not this venue's short name."]})
    editions.retire_venue(viewer.venue)


@operation(CHAIRS, VenueSerializer, takes=NewVenue, status=201)
def start_next_edition(viewer: Viewer, slug: str, name: str) -> Viewer:
    """Start the next edition

    It gets this one's chairs, rubric, scale, import settings and model.
    """
    return Viewer(editions.start_next_edition(viewer, slug, name), Role.CHAIR)


class StepSerializer(serializers.Serializer):
    title = serializers.CharField()
    why = serializers.CharField()
    done = serializers.BooleanField()
    optional = serializers.BooleanField()


@operation(CHAIRS, StepSerializer, paged=True)
def list_steps(viewer: Viewer) -> list[Step]:
    """List what is done, and what to do next"""
    return steps(viewer)


class RubricSerializer(serializers.Serializer):
    wording = serializers.DictField(child=serializers.CharField())
    locked = serializers.BooleanField(help_text="Grading has started, so the wording cannot change.")


class RubricChange(Input):
    wording = Mapped(
        child=serializers.CharField(allow_blank=True),
        help_text="Only the texts to change. An empty one goes back to the default.",
    )


@operation(COMMITTEE, RubricSerializer)
def get_rubric(viewer: Viewer) -> dict[str, Any]:
    """Read the rubric's wording"""
    return {"wording": rubric_for(viewer.venue).wording(), "locked": grading_has_started(viewer.venue)}


@operation(CHAIRS, RubricSerializer, takes=RubricChange)
def change_rubric(viewer: Viewer, wording: Mapping[str, str]) -> dict[str, Any]:
    """Reword the rubric"""
    if unknown := wording.keys() - DEFAULT_RUBRIC.wording():
        raise ValidationError({"wording": [f"The rubric has no text called {min(unknown)!r}."]})
    rubric = rubric_for(viewer.venue)
    form = RubricForm({**rubric.wording(), **wording}, rubric, locked=False)
    require_valid(form)
    reword_rubric(viewer, form.wording())
    return get_rubric.run(viewer)


class AuditEntrySerializer(serializers.ModelSerializer):
    class Meta:
        model = AuditEntry
        fields = ["at", "actor", "action", "detail"]


class AuditQuery(Input):
    q = optional_text("Words in the actor or the detail.")
    action = optional_choice(audit.Action.choices)


@operation(CHAIRS, AuditEntrySerializer, takes=AuditQuery, paged=True)
def list_audit_entries(viewer: Viewer, q: str, action: str) -> QuerySet[AuditEntry]:
    """Read the audit log, latest first"""
    return audit.entries(viewer, q, action)
