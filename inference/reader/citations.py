"""Finds a list of works to cite that nearly all share one author."""

import re
from collections import defaultdict
from collections.abc import Iterator

from inference.reader.results import Finding

MIN_WORKS = 4
MIN_SHARE = 0.8
ENTRY_CHARS = 300

_WORD = r"[A-ZÀ-Þ][a-zß-ÿ]{1,20}(?:-?[A-Z][a-z]{1,20})?"
_YEAR = r"(?<![\d./:-])(?:19|20)\d\d[a-e]?\b(?!\.\d)"
_NAME = re.compile(rf"\b{_WORD}\b")
_YEARS = re.compile(_YEAR)
# What stands after or before a surname, and seldom beside a word of a title.
_AFTER_NAME = re.compile(rf",? et\.? al|,? [A-Z]{{1,2}}[.,]| (?:and|&) [A-Z]|(?:'s)?,? [(\[]?{_YEAR}")
_BEFORE_NAME = re.compile(rf"(?:\b[A-Z]\. ?|[A-Z][a-z.]{{1,20}},? (?:and|&) (?:{_WORD} )?)$")
_NOT_A_NAME = re.compile(
    "In|The|On|Since|From|Proceedings|Proc|Conference|Journal|Letters|Transactions|Nature|Science|Learning"
    "|Systems|Recognition|Pattern|Intelligence|Networks|Processing|Computer|Vision|Machine|Neural|Deep"
    "|Language|Linguistics|Statistics|Representations|Research|Springer|Press|Arxiv|Figure|Fig|Table"
    "|Section|Appendix|Theorem|Lemma|Assumption|Algorithm|Model|Task"
)
_PROSE = re.compile(r"\b(?:I|[Ww]e|it|they|this|authors?|which|was|were|has|have|should|would|paper|but)\b")
_ASKS = re.compile(
    r"\b(?:cit(?:e|ed|ing|ations?)|referenc\w++(?!\W*[\[\n])|bibliography|literature|add(?:ed)?|includ\w+|incorporat\w+"
    r"|acknowledg\w+|missing|omit\w+|must)\b",
    re.I,
)


def one_author_list(text: str) -> Finding | None:
    places = defaultdict(list)
    for found in _NAME.finditer(text):
        places[found[0]].append(found.start())
    lists = []
    for name, starts in places.items():
        if len(starts) > 1 and not _NOT_A_NAME.fullmatch(name):
            for run in _runs(starts):
                count, end = _works_of(name, run, text)
                if count >= MIN_WORKS and _ASKS.search(text, max(run[0] - 300, 0), end + 200):
                    lists.append((count, name, (run[0], end)))
    if not lists:
        return None
    count, name, span = max(lists)
    reason = f"It asks the authors to cite {count} works that share an author, {name}."
    return Finding("citation_demand", reason, round(min(0.1 + 0.12 * count, 0.9), 2), span)


def _runs(starts: list[int]) -> Iterator[list[int]]:
    """The mentions that lie close enough together to be one list."""
    run = starts[:1]
    for start in starts[1:]:
        if start - run[-1] > ENTRY_CHARS:
            yield run
            run = []
        run.append(start)
    yield run


def _works_of(name: str, starts: list[int], text: str) -> tuple[int, int]:
    """How many distinct works the mentions list, and where the list ends. Zero if it lists others' too."""
    as_author = sum(
        bool(_AFTER_NAME.match(text, at + len(name)) or _BEFORE_NAME.search(text, max(at - 45, 0), at))
        for at in starts
    )
    if len(starts) < 2 or 2 * as_author < len(starts):
        return 0, 0
    end = starts[-1] + len(text[starts[-1] : starts[-1] + ENTRY_CHARS].partition("\n")[0])
    if year := _YEARS.search(text, starts[-1], end):
        end = year.end() + text.startswith(")", year.end())
    works, of_others = set(), 0
    for start, following in zip(starts, [*starts[1:], end], strict=True):
        entry = text[start + len(name) : following]
        years = _YEARS.findall(entry)
        title = "" if _PROSE.search(entry) else " ".join(re.findall(r"[A-Za-z]{4,}", entry)[:8])
        if years and len(re.findall(r"[A-Z][a-z]", entry.partition(years[0])[2].partition(years[-1])[0])):
            of_others += len(years) - 1
            years = years[:1]
        # A year alone tells works apart in running text, and a title does so in a list.
        is_listed = title.count(" ") > 1 and (following == end or re.search(r"[;\n]|\d\. |\w[)\]] ", entry))
        works |= {title} if is_listed else set(years)
    return len(works) * (len(works) >= MIN_SHARE * (len(works) + of_others)), end
