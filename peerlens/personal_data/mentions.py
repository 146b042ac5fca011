"""Finding a person's name, address and ids in the text of every table."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from django.db.models import Model, Value

from jobs.progress import Progress
from peerlens.personal_data.people import Person
from peerlens.personal_data.tables import SIGNATURES, searched_fields
from venues.erasures import mention_pattern


class Mention(NamedTuple):
    model: type[Model]
    pk: Any
    venue_id: int | None
    field: Any
    value: Any


class Search:
    """A name is looked for only at the person's own venues: elsewhere it would be a namesake's."""

    def __init__(self, person: Person) -> None:
        self._venue_ids, ids = person.venue_ids, person.telling_ids
        self._elsewhere, self._here = mention_pattern(ids), mention_pattern(ids, person.names)
        self._signatures = {
            (member.venue_id, said) for member in person.members for said in (member.external_id, str(member))
        }

    def pattern(self, venue_id: int | None) -> re.Pattern[str]:
        return self._here if venue_id in self._venue_ids else self._elsewhere

    def is_signature(self, venue_id: int | None, field: Any, value: Any) -> bool:
        return field.name in SIGNATURES and (venue_id, value) in self._signatures

    def mentions(self, progress: Progress) -> Iterator[Mention]:
        tables = list(searched_fields())
        for done, (model, path, fields) in enumerate(tables):
            progress("Searching", done, len(tables))
            rows = model._default_manager.values_list(
                "pk", path or Value(0), *(field.name for field in fields)
            )
            for pk, venue_id, *values in rows.iterator(2000):
                search = self.pattern(venue_id).search
                for field, value in zip(fields, values, strict=True):
                    if value and (
                        any(map(search, strings_in(value))) or self.is_signature(venue_id, field, value)
                    ):
                        yield Mention(model, pk, venue_id, field, value)


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from strings_in(part)


def with_strings(value: Any, change: Callable[[str], str]) -> Any:
    """A text or a JSON value, with `change` applied to each string in it."""
    if isinstance(value, dict):
        return {change(key): with_strings(part, change) for key, part in value.items()}
    if isinstance(value, list):
        return [with_strings(part, change) for part in value]
    return change(value) if isinstance(value, str) else value
