"""The lists in a preview: what is removed, changed and added, with old and new values."""

from itertools import takewhile
from operator import eq
from typing import Any

from venues.imports.changes import PLURALS, Change, Value
from venues.imports.incoming import texts_of
from venues.imports.plan import Plan
from venues.models import Text

LISTED = 200
TEXT_FIELDS = ("text", "hidden fields")
BEFORE_A_DIFFERENCE, EXCERPT = 25, 90


def list_edits(plan: Plan, changes: list[Change]) -> list[dict[str, Any]]:
    """Removals first, and last the changes to nothing but texts, which are the commonest."""

    def place(change: Change) -> tuple[bool, bool]:
        return change.action != "removed", all(value.field in TEXT_FIELDS for value in change.values)

    first = sorted(changes, key=place)[:LISTED]
    bodies = _bodies(plan, first)
    return [
        change._asdict()
        | {
            "values": [
                (_excerpts(value, bodies) if value.field in TEXT_FIELDS else value)._asdict()
                for value in change.values
            ]
        }
        for change in first
    ]


def list_additions(changes: list[Change]) -> dict[str, list[str]]:
    # People are sorted, since the files' order would tell who reviewed which paper.
    names: dict[str, list[str]] = {what: [] for what in PLURALS}
    for change in changes:
        names[change.what].append(f"{change.key} ({change.detail})" if change.detail else change.key)
    names["person"].sort()
    return {what: added[:LISTED] for what, added in names.items() if added}


def _bodies(plan: Plan, changes: list[Change]) -> dict[str, str]:
    edited = [(c.key, value) for c in changes for value in c.values if value.field in TEXT_FIELDS]
    stored = Text.objects.filter(venue_id=plan.venue.pk or 0, digest__in=[value.old for _, value in edited])
    bodies = dict(stored.values_list("digest", "body"))
    keys = {key for key, _ in edited}
    for review in plan.incoming:
        if review.record.key in keys:
            text, remarks = texts_of(review.record, plan.bundle, plan.form)
            bodies |= {review.text: text, review.remarks or "": remarks}
    return bodies


def _excerpts(value: Value, bodies: dict[str, str]) -> Value:
    """Both texts, from just before their first difference."""
    old, new = (" ".join(bodies.get(digest, "").split()) for digest in (value.old, value.new))
    same = sum(1 for _ in takewhile(bool, map(eq, old, new)))
    word_start = old.rfind(" ", 0, max(0, same - BEFORE_A_DIFFERENCE)) + 1
    start = max(word_start, same - 2 * BEFORE_A_DIFFERENCE)

    def excerpt(text: str) -> str:
        return "…" * bool(start) + text[start : start + EXCERPT] + "…" * (len(text) > start + EXCERPT)

    return Value(value.field, excerpt(old), excerpt(new))
