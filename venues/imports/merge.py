"""The three-way merge of one value: what the source said before, what it says now, and a person's edit."""

from collections.abc import Collection
from typing import Any

from venues.bulk import chunks, update_objects
from venues.imports.changes import Disagreement
from venues.models import Edit, Member, Paper, Role, Venue

Key = tuple[int | None, int | None, str]  # the paper, the member and the field
LABELS = {"role": dict(Role.choices), "status": dict(Paper.Status.choices)}


def shown(field: str, value: str) -> str:
    return str(LABELS.get(field, {}).get(value, value))


class Merge:
    def __init__(self, venue: Venue, take_source: Collection[str] = ()) -> None:
        self._edits: dict[Key, Edit] = {
            (edit.paper_id, edit.member_id, edit.field): edit
            for edit in Edit.objects.filter(venue_id=venue.pk or 0)
        }
        self._take_source = set(take_source)
        self._heard: dict[int, Edit] = {}
        self._ended: list[int] = []
        self.disagreements: dict[str, Disagreement] = {}

    @property
    def writes(self) -> bool:
        return bool(self._heard or self._ended)

    def edit_of(self, row: Paper | Member, field: str) -> Edit | None:
        return self._edits.get(_key(row, field))

    def former_emails(self) -> dict[str, int]:
        """The addresses that people corrected, by which the source may still know those members."""
        return {
            edit.source_said: member
            for (_, member, field), edit in self._edits.items()
            if member and field == "email" and edit.source_said
        }

    def value(self, row: Paper | Member, field: str, said: str) -> str:
        """What the field will hold, now that the source says `said`."""
        edit, here = self.edit_of(row, field), getattr(row, field)
        if edit is None:
            return said
        # Files name a person in several roles, of which the highest counts.
        changed = outranks(said, edit.source_said) if field == "role" else said != edit.source_said
        changed &= bool(said or edit.source_said)
        what, paper = ("paper", row.external_id) if isinstance(row, Paper) else ("person", "")
        name = f"{what}:{row.external_id}:{field}"
        differs = outranks(said, here) if field == "role" else said != here
        taken = differs and name in self._take_source
        if differs and (said or changed) and (changed or name not in self.disagreements):
            self.disagreements[name] = Disagreement(
                name, what, row.external_id, paper, field, shown(field, here), shown(field, said),
                edit.actor, changed, taken,
            )  # fmt: skip
        if taken or (changed and said == here):
            self._end(_key(row, field))
            return said
        if changed:
            edit.source_said = said
            self._heard[edit.pk] = edit
        return here

    def related(self, paper: Paper, member_pk: int | None, kind: str, said: bool, who: str) -> bool:
        """Whether a relation will exist. If the source changes it at all, it comes to agree with the edit."""
        key = (paper.pk or 0, member_pk or 0, kind)
        if (edit := self._edits.get(key)) is None:
            return said
        if said == edit.source_said:
            name = f"relation:{paper.external_id}:{who}:{kind}"
            here, source = ("absent", "present") if said else ("present", "absent")
            self.disagreements[name] = Disagreement(
                name, "relation", who, paper.external_id, kind.replace("_", " "), here, source,
                edit.actor, False, name in self._take_source,
            )  # fmt: skip
            if name not in self._take_source:
                return not said
        self._end(key)
        return said

    def _end(self, key: Key) -> None:
        self._ended.append(self._edits.pop(key).pk)

    def write(self) -> None:
        update_objects(Edit, ["source_said"], self._heard.values())
        for chunk in chunks(self._ended):
            Edit.objects.filter(pk__in=chunk).delete()


def outranks(role: str, other: Any) -> bool:
    return Role.values.index(role) < Role.values.index(other or Role.NONE)


def _key(row: Paper | Member, field: str) -> Key:
    return (row.pk or 0, None, field) if isinstance(row, Paper) else (None, row.pk or 0, field)
