"""Finds a list of works to cite that nearly all share one author."""

import re
from collections import defaultdict
from dataclasses import dataclass

from inference.reader.results import Finding

MIN_WORKS = 4
MIN_SHARE = 0.8
ENTRY_CHARS = 300

_YEAR = re.compile(r"(?<![\d./:-])(?:19|20)\d\d[a-e]?\b(?!\.\d)")
_NAME = r"[A-ZÀ-Þ][a-zß-ÿ]{1,20}(?:-?[A-Z][a-z]{1,20})?"
_AUTHOR = re.compile(
    rf"\b({_NAME})(?=,? et\.? al|, [A-Z]\.| [A-Z]{{1,2}}[,.] | (?:and|&) {_NAME}(?:'s)?,? [(\[]?$)"
    rf"|(?:\b[A-Z]\. ?|\band |& )({_NAME})(?=[,.:]| [(\[]| and\b| &| $)"
    rf"|(?:^|[^a-zA-Z] |[(\[]|\b[a-z]+ )({_NAME})(?:'s)?,? [(\[]?$"
)
_NOT_A_NAME = re.compile(
    "In|The|Since|From|Proceedings|Proc|Conference|Journal|Letters|Nature|Science|Learning|Systems|Recognition"
    "|Intelligence|Networks|Processing|Vision|Linguistics|Springer|Press|Arxiv|January|February|March|April|May"
    "|June|July|August|September|October|November|December"
)
_ASKS = re.compile(
    r"\b(?:cit(?:e|ed|ing|ations?)|referenc\w+|bibliography|must (?:add|include|discuss))\b", re.I
)


@dataclass(frozen=True)
class Work:
    start: int
    end: int
    authors: frozenset[str]
    identity: str  # The same for two mentions of one work.


def one_author_list(text: str) -> Finding | None:
    works = _works(text)
    places = defaultdict(list)
    for index, work in enumerate(works):
        for author in sorted(work.authors):
            places[author].append(index)
    for author, found in sorted(places.items(), key=lambda item: -len(item[1]))[:3]:
        first, last = works[found[0]], works[found[-1]]
        count = len({works[index].identity for index in found})
        if count < MIN_WORKS or len(found) < MIN_SHARE * (found[-1] - found[0] + 1):
            continue
        if _ASKS.search(text, max(first.start - 400, 0), last.end + 300):
            reason = f"It asks the authors to cite {count} works that share an author, {author}."
            return Finding("citation_demand", reason, min(0.1 + 0.12 * count, 0.9), (first.start, last.end))
    return None


def _works(text: str) -> list[Work]:
    """One for each year that follows a name, or that follows another such year in a list."""
    works: list[Work] = []
    position = 0
    for year in _YEAR.finditer(text):
        start = max(position, year.start() - ENTRY_CHARS)
        start = max(start, text.rfind("\n", start, year.start()) + 1)
        before = text[start : year.start()]
        names = [found for found in _AUTHOR.finditer(before) if not _NOT_A_NAME.fullmatch(_name_in(found))]
        if names:
            is_entry = len(before) - names[0].start() > 60  # It has a title, so its year need not be new.
            identity = before[names[0].start() :] * is_entry + year[0]
            begins = start + names[0].start(names[0].lastindex or 0)
            works.append(Work(begins, year.end(), frozenset(map(_name_in, names)), identity))
        elif works and works[-1].end == start and re.fullmatch(r"[)\],; (\[]+(?:and [(\[]?)?", before):
            works.append(Work(year.start(), year.end(), works[-1].authors, year[0]))
        position = year.end()
    return works


def _name_in(found: re.Match[str]) -> str:
    return found[found.lastindex or 0]
