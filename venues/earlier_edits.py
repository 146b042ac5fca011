"""Recovers what people set by hand in a venue that release 1.0.0 stored, which kept only the audit log.

A migration calls this too, so it takes its models from `apps` and must use only fields that they had then.
"""

import re
from collections.abc import Iterator
from typing import Any

ROLES = {"chair": "chair", "area chair": "area_chair", "reviewer": "reviewer", "no access": "none"}
KINDS = {"author": "author", "conflict": "conflict", "area chair": "area_chair"}
KINDS |= {"assigned reviewer": "assigned"}
ROLE, KIND = "|".join(ROLES), "|".join(KINDS)
CHANGED = re.compile(rf"Changed (.+) from (no email|\S+), ({ROLE}) to (no email|\S+), ({ROLE})")
ADDED = re.compile(rf"Added (\S+) as ({ROLE})")
RELATED = re.compile(rf"(Added|Removed) (.+?) on paper .+: ({KIND})")

Key = tuple[int | None, int | None, str]  # the paper, the member and the field


def recover_edits(apps: Any, venue_id: int) -> None:
    edit = apps.get_model("venues", "Edit")
    papers = {row.pk: row for row in apps.get_model("venues", "Paper").objects.filter(venue_id=venue_id)}
    members = {row.pk: row for row in apps.get_model("venues", "Member").objects.filter(venue_id=venue_id)}
    relations = apps.get_model("venues", "Relation").objects.filter(paper__venue_id=venue_id)
    related = set(relations.values_list("paper_id", "member_id", "kind"))
    names = {row.email: pk for pk, row in members.items()}
    names |= {row.external_id: pk for pk, row in members.items()}

    def present_value(key: Key) -> object:
        paper, member, field = key
        if paper and member:
            return key in related
        return getattr(papers[paper] if paper else members[member], field)

    # A change of name was not logged, so any name may be a person's.
    edits: dict[Key, Any] = {
        (None, pk, "name"): edit(venue_id=venue_id, member_id=pk, field="name")
        for pk, member in members.items()
        if member.name
    }
    values: dict[Key, object] = {}
    for entry in apps.get_model("venues", "AuditEntry").objects.filter(venue_id=venue_id).order_by("pk"):
        for key, before, value in _changes(entry, papers, names):
            first = edit(
                venue_id=venue_id, paper_id=key[0], member_id=key[1], field=key[2], source_said=before
            )
            kept = edits.setdefault(key, first)
            kept.actor, kept.at, values[key] = entry.actor, entry.at, value
    for key, value in values.items():
        # Either a later import undid it, or its maker did.
        if value != present_value(key) or (value == edits[key].source_said and value != "none"):
            del edits[key]
    edit.objects.bulk_create(edits.values(), 2000)


def _changes(entry: Any, papers: dict[int, Any], names: dict[str, int]) -> Iterator[tuple[Key, Any, Any]]:
    """What a log entry set, each with the value before (None if it is not known) and after."""
    if paper := papers.get(entry.paper_id):
        decided = f"Decided paper {paper.external_id}: "
        if entry.detail.startswith(decided):
            label = entry.detail.removeprefix(decided)
            yield (paper.pk, None, "decision"), None, "" if label == "undecided" else label
        elif (found := RELATED.fullmatch(entry.detail)) and found[2] in names:
            added = found[1] == "Added"
            yield (paper.pk, names[found[2]], KINDS[found[3]]), not added, added
    elif (found := CHANGED.fullmatch(entry.detail)) and (member := names.get(found[1])):
        if found[2] != found[4]:
            yield (None, member, "email"), found[2].replace("no email", ""), found[4].replace("no email", "")
        if found[3] != found[5]:
            yield (None, member, "role"), ROLES[found[3]], ROLES[found[5]]
    elif (found := ADDED.fullmatch(entry.detail)) and (member := names.get(found[1])):
        yield (None, member, "email"), None, found[1]
        yield (None, member, "role"), None, ROLES[found[2]]
