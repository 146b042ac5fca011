"""A header as the layouts see it: with the columns that the chair named, and no marketplace's prefixes."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from jobs.errors import UserError
from venues.parsers.cells import quoted, squash, words

# What a column can be named as. Each is also the name that every layout prefers for it.
PURPOSES = {
    "paper_id": "Paper id",
    "review_id": "Review id",
    "reviewer_id": "Reviewer id",
    "reviewer_email": "Reviewer's email",
    "reviewer_name": "Reviewer's name",
    "paper_title": "Paper's title",
    "decision": "Decision",
    "status": "Paper's status",
    "track": "Track",
    "role": "Role",
    "relation": "Relation",
}
SHORT = {"paper": "paper_id", "review": "review_id", "reviewer": "reviewer_id", "grader": "grader_id"}
SHORT |= {"email": "reviewer_email", "name": "reviewer_name", "title": "paper_title"}
PREFIXED = re.compile(r"(Input|Answer)\.(.+)", re.DOTALL)


def parse_columns(given: Iterable[str], purposes: Iterable[str] = PURPOSES) -> dict[str, str]:
    """From texts such as `paper_id=Proposal ID`, each column's name by its purpose."""
    named = {}
    for text in given:
        purpose, _, column = (part.strip() for part in text.partition("="))
        if (purpose := SHORT.get(purpose, purpose)) not in purposes or not column:
            raise UserError(
                f"{quoted(text)} names no column. Write PURPOSE=COLUMN, with one of {', '.join(purposes)}."
            )
        named[purpose] = column
    return named


@dataclass
class Reading:
    """What the chair says about reading the files, and what came of it."""

    encoding: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)  # see `parse_columns`
    # The columns that were named for tables with the same header, in earlier imports and then in this one.
    by_header: dict[str, dict[str, str]] = field(default_factory=dict)
    encodings: dict[str, str] = field(default_factory=dict)  # by file
    headers: dict[str, list[str]] = field(default_factory=dict)  # by table, as written

    def named_in(self, header: list[str]) -> dict[str, int]:
        named = (
            self.by_header.get(_digest(header), {}) | dict(self.columns) if self.by_header else self.columns
        )
        places = {purpose: _place(column, header) for purpose, column in named.items()}
        return {purpose: place for purpose, place in places.items() if place is not None}

    def rewritten(self, header: list[str]) -> list[str]:
        names, named = _without_prefixes(header), self.named_in(header)
        taken = set(map(squash, named))
        names = [f"other {name}" if taken and squash(name[:500]) in taken else name for name in names]
        for purpose, place in named.items():
            names[place] = purpose
        return names

    def record(self, where: str, header: list[str]) -> None:
        self.headers[where] = [name for name in header if name]
        if named := self.named_in(header):
            self.by_header[_digest(header)] = {purpose: header[place] for purpose, place in named.items()}

    def check_all_found(self) -> None:
        for column in self.columns.values():
            if all(_place(column, header) is None for header in self.headers.values()):
                raise UserError(f"No table in the files has a column {quoted(column)}.")


def _place(column: str, header: list[str]) -> int | None:
    if column in header:
        return header.index(column)
    return next((at for at, name in enumerate(header) if name and squash(name[:500]) == squash(column)), None)


def _digest(header: list[str]) -> str:
    return hashlib.blake2b("\n".join(sorted(header)).encode(), digest_size=8).hexdigest()


def _without_prefixes(header: list[str]) -> list[str]:
    """MTurk and Turkle put `Input.` before what a worker was shown, and `Answer.` before what they gave.

    Of what was shown only the ids count, since `Input.score` is no answer.
    """
    found = [PREFIXED.fullmatch(name) for name in header]
    if not any(found):
        return header
    bare = {
        place: match[2]
        for place, match in enumerate(found)
        if match and (match[1] == "Answer" or _is_an_id(match[2]))
    }
    first = {squash(name): place for place, name in reversed(bare.items())}
    names = [f"Task {name}" if squash(name) in {*first, "title"} else name for name in header]
    for place in first.values():
        names[place] = bare[place]
    return names


def _is_an_id(name: str) -> bool:
    return squash(name).endswith(("id", "#")) or words(name) == ("paper",)
