"""Finding, creating and changing venues and their members."""

import re
from itertools import chain, count

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import IntegrityError, transaction
from django.utils import timezone

from jobs.errors import UserError
from venues.access import Viewer
from venues.edits import set_by_hand
from venues.models import Edit, Member, Part, Role, Venue

SLUG = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")


def get_venue(slug: str) -> Venue:
    try:
        return Venue.objects.get(slug=slug)
    except Venue.DoesNotExist:
        known = ", ".join(Venue.objects.order_by("slug").values_list("slug", flat=True)) or "none"
        raise UserError(f"There is no venue called {slug!r}. Venues here: {known}.") from None


def check_slug(slug: str) -> None:
    if not SLUG.fullmatch(slug):
        raise UserError(
            f"{slug!r} cannot be a venue's short name. Use up to 64 letters, digits, dots and hyphens."
        )


def create_venue(slug: str, name: str = "", *, simulated: bool = False) -> Venue:
    check_slug(slug)
    try:
        with transaction.atomic():
            return Venue.objects.create(slug=slug, name=name or slug, simulated=simulated)
    except IntegrityError:
        raise UserError(f"The short name {slug!r} is taken.") from None


def mark_changed(venue: Venue, *parts: Part) -> None:
    """Call after a change, naming its parts (by default all). What rests on them is then out of date."""
    fields = [part.value for part in parts or Part]
    for field in fields:
        setattr(venue, field, timezone.now())
    venue.save(update_fields=fields)


def lock_venue(venue: Venue) -> None:
    """Inside a transaction, makes the venue's other writers wait until it ends."""
    Venue.objects.select_for_update(no_key=True).only("pk").get(pk=venue.pk)


def reload_for_import(venue: Venue, *, lock: bool = False) -> None:
    """Refuses a venue that is being deleted. Inside a transaction, `lock` makes other writers wait."""
    if venue.pk is None:
        return
    rows = Venue.objects.select_for_update(no_key=True) if lock else Venue.objects.all()
    try:
        venue.refresh_from_db(from_queryset=rows.filter(being_deleted=False))
    except Venue.DoesNotExist:
        raise UserError(f"{venue.name} is being deleted, so nothing can be imported into it.") from None


def clean_email(email: str) -> str:
    email = email.strip().lower()
    try:
        validate_email(email)
    except ValidationError:
        raise UserError(f"{email!r} is not an email address.") from None
    return email


def add_member(venue: Venue, email: str, role: Role, name: str = "", by: Viewer | None = None) -> Member:
    """Give the person with this email a role, adding them to the venue if they are new."""
    email = clean_email(email)
    member = member_with_address(venue, email) or Member(venue=venue, external_id=_free_id(venue, email))
    set_by_hand(by or Viewer.operator(venue), member, email=email, role=role, name=name or member.name)
    return member


def member_with_address(venue: Venue, email: str) -> Member | None:
    """Whoever has it now, or else someone whom the source knows by it and who has never had another.

    A member's id may still be an address that they have since lost. Its next owner is somebody else.
    """
    by_id = venue.members.filter(external_id=email, email="")
    corrected = Edit.objects.filter(member__in=by_id, field="email").values("member")
    return venue.members.filter(email=email).first() or by_id.exclude(pk__in=corrected).first()


def _free_id(venue: Venue, email: str) -> str:
    ids = chain([email], (f"{email[:240]} ({number})" for number in count(2)))
    return next(each for each in ids if not venue.members.filter(external_id=each).exists())


@transaction.atomic
def merge_members(keep: Member, drop: Member) -> None:
    """Make two records of one person into one. `keep` gains all that was `drop`'s, and the higher role.

    If a person has changed either's role, the role that was set last holds.
    """
    role = min(keep.role, drop.role, key=Role.values.index)
    edits = list(Edit.objects.filter(member__in=[keep, drop], paper=None, field="role").order_by("at"))
    roles = {keep.pk: keep.role, drop.pk: drop.role}
    if any(edit.source_said or roles[edit.member_id or 0] == Role.NONE for edit in edits):
        role = roles[edits.pop().member_id or 0]
        Edit.objects.filter(pk__in=[edit.pk for edit in edits]).delete()
    for link in Member._meta.get_fields(include_hidden=True):
        if not (link.auto_created and (link.one_to_many or link.one_to_one)):
            continue
        rows, field = link.related_model._default_manager, link.field.name  # type: ignore[union-attr]
        for pk in rows.filter(**{field: drop}).values_list("pk", flat=True):
            try:
                with transaction.atomic():
                    rows.filter(pk=pk).update(**{field: keep})
            except IntegrityError:
                continue  # `keep` has such a row already
    keep.role = role
    keep.email, keep.name = keep.email or drop.email, keep.name or drop.name
    drop.delete()
    keep.save()
