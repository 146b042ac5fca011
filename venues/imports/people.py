"""The people in the files, matched to members by id or email. An import lowers nobody's role."""

from dataclasses import replace
from typing import Any

from jobs.errors import UserError
from venues.access import Viewer
from venues.bulk import CHUNK_SIZE, chunks, update_objects
from venues.imports.changes import Change, Value
from venues.imports.erased import erased_people
from venues.imports.merge import Merge, outranks, shown
from venues.models import Member, Review, Role
from venues.parsers.bundle import Bundle
from venues.parsers.cells import quoted
from venues.parsers.records import PersonRecord
from venues.services import merge_members

FIELDS = ("external_id", "email", "name", "role")
NAME_LENGTH = 255


class PeoplePlan:
    def __init__(self, viewer: Viewer, bundle: Bundle, merge: Merge | None = None) -> None:
        self.venue, self.merge = viewer.venue, merge or Merge(viewer.venue)
        stored = list(Member.objects.filter(venue_id=self.venue.pk or 0))
        self._by_pk = {member.pk: member for member in stored}
        self._by_id = {member.external_id: member for member in stored}
        self._by_email = {member.email: member for member in stored if member.email}
        self._by_former_email = {email: self._by_pk[pk] for email, pk in self.merge.former_emails().items()}
        self._before = {member.pk: [getattr(member, name) for name in FIELDS] for member in stored}
        self._keys = bundle.people.keys()
        self._importer = self._by_pk.get(viewer.member.pk) if viewer.member else None
        self._has_reviewed = set(
            Review.objects.filter(venue_id=self.venue.pk or 0).values_list("reviewer_id", flat=True)
        )
        self.changes: list[Change] = []
        self.promoted: list[Member] = []
        self._new: list[Member] = []
        self._anonymous: list[Member] = []
        self._changed: dict[int, Member] = {}
        self._absorbed: dict[int, Member] = {}  # stored members who turn out to be someone else
        self.erased = erased_people(self.venue, bundle, self._by_id, self._by_email)
        self.members = {
            key: self.erased[key] if key in self.erased else self._member(record)
            for key, record in bundle.people.items()
        }
        for alias, key in bundle.person_aliases.items():
            if alias in self._by_id and key in self.members:
                self._absorb(self._by_id[alias], self.members[key])
        for key, member in self.members.items():
            if member.pk and member.pk not in self._changed:
                self._list_changes(key, member)
        self.members = {key: self.after(member) or member for key, member in self.members.items()}

    def as_stored(self, pk: int | None) -> Member | None:
        return self._by_pk.get(pk or 0)

    def after(self, member: Member | None) -> Member | None:
        """Whom a member will be after the import: themselves, unless they turn out to be someone else."""
        while member is not None and member.pk in self._absorbed:
            member = self._absorbed[member.pk]
        return member

    def known_as(self, key: str) -> Member | None:
        """The member with this id or email, in the files or in the venue."""
        return self.members.get(key) or self.after(self._by_id.get(key) or self._by_email.get(key))

    @property
    def importer(self) -> Member | None:
        return self.after(self._importer)

    def importers_records(self) -> list[Member]:
        """The stored members who are, or turn out to be, the importer."""
        return [member for member in self._by_pk.values() if self.after(member) is self.importer]

    def names(self) -> list[str]:
        return [member.name for member in [*self._by_pk.values(), *self._new] if member.name]

    def _member(self, record: PersonRecord) -> Member:
        by_id = self._by_id.get(record.key)
        member = by_id or self._by_email.get(record.email) or self._by_former_email.get(record.email)
        if member is None:
            member = Member(venue=self.venue, external_id=record.key, email=record.email, role=Role.NONE)
            self._fill(member, record)
            if record.anonymous:
                self._anonymous.append(member)
            else:
                self.changes.append(Change("person", "added", record.key, detail=member.get_role_display()))
            self._new.append(member)
            return member
        if by_id is None and member.external_id == member.email:
            member.external_id = record.key
        # An id that looks like an address says nothing against an address that the source gave earlier.
        is_only_an_id = by_id and member.email and record.email == record.key
        if is_only_an_id and not self.merge.edit_of(member, "email"):
            record = replace(record, email="")
        # If the files also name the member by their id, that record gives the address.
        if record.email and (
            by_id or member.external_id == record.key or member.external_id not in self._keys
        ):
            email = (
                record.email if member is self._importer else self.merge.value(member, "email", record.email)
            )
            self._take_email(member, email, record)
        self._fill(member, record)
        return member

    def _take_email(self, member: Member, email: str, record: PersonRecord) -> None:
        owner = self._by_email.get(email)
        if owner and owner is not member:
            if member.email and owner.external_id != owner.email:
                raise UserError(
                    f"The files give {quoted(record.key)} the email of {quoted(owner.external_id)}, "
                    "who is another member. Correct the files, or change one of the two under People."
                )
            self._absorb(owner, member)
        # With another address, a chair would lose their access, or come back without their conflicts.
        if member is not self._importer:
            member.email = email

    def _fill(self, member: Member, record: PersonRecord) -> None:
        if record.name:
            member.name = self.merge.value(member, "name", record.name[:NAME_LENGTH])
        if not record.role:
            return
        # Whoever has reviewed and has no access was shut out, even if no edit records it.
        shut_out = member.role == Role.NONE and member.pk is not None and member.pk in self._has_reviewed
        if shut_out and not self.merge.edit_of(member, "role"):
            return
        if outranks(role := self.merge.value(member, "role", record.role), member.role):
            member.role = role
            if role != Role.REVIEWER:
                self.promoted.append(member)

    def _list_changes(self, key: str, member: Member) -> None:
        values = tuple(
            Value(name.removeprefix("external_"), shown(name, old), shown(name, getattr(member, name)))
            for name, old in zip(FIELDS, self._before[member.pk], strict=True)
            if old != getattr(member, name)
        )
        if values:
            self._changed[member.pk] = member
            self.changes.append(Change("person", "changed", key, "", ", ".join(map(str, values)), values))

    def _absorb(self, member: Member, into: Member) -> None:
        into = self.after(into) or into
        if member is into or member.pk in self._absorbed:
            return
        if member is self._importer:
            into.email = member.email
        self._absorbed[member.pk] = into
        self.changes.append(
            Change("person", "changed", into.external_id, detail="joined with another record")
        )

    def write(self, in_use: list[Member]) -> None:
        """An anonymous signature becomes a member only if it is `in_use`: its writer may be known already."""
        unused = {id(member) for member in self._anonymous} - {id(member) for member in in_use}
        # Addresses are unique, so those that move are let go first.
        for chunk in chunks([*self._absorbed, *self._changed]):
            Member.objects.filter(pk__in=chunk).update(email="")
        # In the files' order, the primary keys would tell who reviewed which paper.
        new = sorted(
            (member for member in self._new if id(member) not in unused),
            key=lambda member: member.external_id,
        )
        Member.objects.bulk_create(new, CHUNK_SIZE)
        update_objects(Member, FIELDS, (m for pk, m in self._changed.items() if pk not in self._absorbed))

    def finish(self) -> None:
        """Remove the absorbed members, once their reviews have moved. Most are bare anonymous signatures."""
        if not self._absorbed:
            return
        links: list[Any] = [
            link
            for link in Member._meta.get_fields(include_hidden=True)
            if link.auto_created and link.is_relation
        ]
        in_use = {
            pk
            for link in links
            for pk in link.related_model._default_manager.filter(**{f"{link.field.name}__venue": self.venue})
            .values_list(link.field.attname, flat=True)
            .distinct()
        }
        bare = []
        for pk in self._absorbed:
            member, into = self._by_pk[pk], self.after(self._by_pk[pk])
            if into and (pk in in_use or member.email or member.role != Role.REVIEWER):
                merge_members(into, member)
                if into is self.importer:  # whatever the other record's role, they stay a chair
                    into.role = Role.CHAIR
                    into.save(update_fields=["role"])
            else:
                bare.append(pk)
        for chunk in chunks(bare, 500):
            Member.objects.filter(pk__in=chunk).delete()
