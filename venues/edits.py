"""Setting by hand a value that imports set too. It then stays until the source itself changes it."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.utils import timezone

from venues.access import Viewer
from venues.bulk import chunks, insert_rows, update_rows
from venues.models import Edit, Member, Paper, Relation, Role, Venue


@transaction.atomic
def set_by_hand(viewer: Viewer, row: Paper | Member, **values: str) -> None:
    """Save fields of a paper or a member, which may be new. The caller audits it and calls `mark_changed`."""
    mark_edited(viewer.venue)
    stored = type(row).objects.filter(pk=row.pk).values(*values).first() if row.pk and values else None
    for field, value in values.items():
        setattr(row, field, value)
    row.save(update_fields=list(values) if row.pk else None)
    subject = {"paper": row, "member": None} if isinstance(row, Paper) else {"paper": None, "member": row}
    for field, value in values.items():
        if value != (stored[field] if stored else ""):
            _record(viewer, subject, field, stored[field] if stored else None, value)


@transaction.atomic
def set_on_papers_by_hand(viewer: Viewer, field: str, values: Mapping[int, str]) -> None:
    """`set_by_hand` for one field of any number of papers, whose new values are given by primary key."""
    mark_edited(viewer.venue)
    now = timezone.now()
    for some in chunks(values):
        before = dict(Paper.objects.filter(pk__in=some).values_list("pk", field))
        changed = [pk for pk in some if values[pk] != before[pk]]
        edits = Edit.objects.filter(paper__in=changed, member=None, field=field)
        said = before | dict(edits.values_list("paper_id", "source_said"))
        edits.delete()
        insert_rows(
            Edit,
            ["venue", "paper", "field", "source_said", "actor", "at"],
            (
                [viewer.venue.pk, pk, field, said[pk], viewer.name, now]
                for pk in changed
                if values[pk] != said[pk]
            ),
        )
        update_rows(Paper, [field], ([values[pk], pk] for pk in changed))


@transaction.atomic
def set_relation_by_hand(viewer: Viewer, relation: Relation, *, exists: bool) -> None:
    """Call after adding or deleting the relation."""
    mark_edited(viewer.venue)
    _record(viewer, {"paper": relation.paper, "member": relation.member}, relation.kind, not exists, exists)


def mark_edited(venue: Venue) -> None:
    """Outdates the previews of imports. It also waits for an import that is being written."""
    venue.edited_at = timezone.now()
    venue.save(update_fields=["edited_at"])


def _record(viewer: Viewer, subject: dict[str, Any], field: str, before: object, value: object) -> None:
    who = {"actor": viewer.name, "at": timezone.now()}
    edit, _ = Edit.objects.update_or_create(
        venue=viewer.venue,
        **subject,
        field=field,
        defaults=who,
        create_defaults=who | {"source_said": before},
    )
    # Someone who takes back their change leaves the value to the source, but to shut out is always meant.
    if value == edit.source_said and (field, value) != ("role", Role.NONE):
        edit.delete()
