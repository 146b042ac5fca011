"""Hides known names and all email addresses from graders.

A word is masked only where it is used as a name. Masking "Strong results" would damage the text, and would
tell the grader what its writer is called.
"""

import re
from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache

from venues.models import Member, Part, Review

# Every repeat is bounded, so that no text can make matching quadratic.
EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,12}")
PROFILE_ID = re.compile(r"~[^\W\d](?=[\w.-]{0,100}_)[\w.-]{0,200}\d")
WORD = re.compile(r"[^\W_]+")
NAME_GAP = re.compile(r"[\s,.'’-]{1,3}")

# What stands around one word of the writer's name, within CONTEXT characters, when it is used as a name.
CONTEXT = 40
CLOSINGS = (
    "regards|sincerely|yours|best|wishes|cheers|thanks|thank you|luck|signed|signature|name|reviewer"
    "|reviewed by|written by|i am|i['’]m|this is"
)
CLOSING = re.compile(rf"(?:\b(?:{CLOSINGS})[\s,:!.]{{1,6}}|(?:^|\s)(?:--|[—–~])\s{{0,3}})\Z", re.IGNORECASE)
END_OF_NAME = re.compile(r"(?: [A-Z]\b)?[.!]?[ \t]{0,9}(?:[\r\n(),]|\Z)")
BEFORE_LAST_WORD = re.compile(r"(?:[.!?)]\s{1,9}(?:-\s?)?|\s-)\Z")
TITLE = re.compile(r"\b(?:(?:Dr|Prof|Professor|Mr|Mrs|Ms|Mx)\.?|[Mm]y name is)\s\Z")
INITIAL = re.compile(r"(?<![\w.])(\w)\.\s?(?:\w\.\s?)?\Z")
CITATION = re.compile(
    r",? (?:et\.? al\b|and (?:colleagues|co-?authors))"
    r"|(?: (?:and|&) [A-Z]\w{1,20})?(?:,? \(?|\()(?:19|20)\d\d[a-z]?\b"
)
# These tell only of a family name: "optimised by Adam" is about no Adam.
CREDIT = re.compile(r"\b(?:(?:works?|papers?|results?|proposed|shown|introduced) (?:by|of)|see|cf\.?)\s\Z")
DEED = re.compile(r"['’]s\b| (?:show|prove|argue|propose|introduce|note|report|observe)(?:s|e?d)\b")
# Names that are also everyday words. A pair of them in lower case, such as "max min", is no name.
EVERYDAY = frozenset(
    [
        "an",
        "best",
        "black",
        "can",
        "do",
        "frank",
        "general",
        "grant",
        "green",
        "he",
        "high",
        "hope",
        "king",
        "large",
        "little",
        "long",
        "low",
        "ma",
        "mark",
        "max",
        "may",
        "min",
        "more",
        "new",
        "no",
        "or",
        "page",
        "power",
        "price",
        "rich",
        "sharp",
        "short",
        "small",
        "so",
        "strong",
        "to",
        "white",
        "will",
        "wise",
        "young",
    ]
)

Names = dict[str, set[tuple[str, ...]]]  # names as lower-case words, by their first word


def masked_text(review: Review) -> str:
    names = _venue_names(review.venue_id, review.venue.last_change(Part.PEOPLE))
    return mask(review.text.body, names, review.reviewer.name if review.reviewer else "")


def mask(text: str, names: Names, writer: str = "") -> str:
    """Mask whole names, and one word of the writer's own where it signs, has a title or is cited."""
    text = PROFILE_ID.sub("[name]", EMAIL.sub("[email]", text) if "@" in text else text)
    own = _words(" ".join(reversed(writer.split(",", 1))))
    signatures = {word for word in own if len(word) > 1 and not word.isdigit()} - {"reviewer"}
    # Most reviews name nobody, and a set finds that out far sooner than the walk below.
    used = {word.casefold() for word in set(WORD.findall(text))}
    may_name = any(used.issuperset(name) for first in names.keys() & used for name in names[first])
    words = list(WORD.finditer(text)) if may_name or used & signatures else []
    pieces, copied, index = [], 0, 0
    while index < len(words):
        word = words[index]
        length = _name_length(text, words, index, names)
        if not length and word[0][0].isupper() and word[0].casefold() in signatures:
            length = int(_is_used_as_name(text, word, own, last=index == len(words) - 1))
        if length:
            pieces += [text[copied : word.start()], "[name]"]
            copied = words[index + length - 1].end()
        index += length or 1
    masked = "".join(pieces) + text[copied:]
    # Scripts without capitals or spaces have no word boundaries to go by.
    return (
        masked.replace(writer, "[name]") if len(writer) > 1 and writer.upper() == writer.lower() else masked
    )


def index_names(full_names: Iterable[str]) -> Names:
    names: Names = {}
    for words in map(_words, full_names):
        if len(words) > 1:
            for spelling in (words, words[-1:] + words[:-1], (words[0], words[-1])):
                names.setdefault(spelling[0], set()).add(spelling)
    return names


def _is_used_as_name(text: str, word: re.Match[str], own: tuple[str, ...], *, last: bool) -> bool:
    before, after = (
        text[max(word.start() - CONTEXT, 0) : word.start()],
        text[word.end() : word.end() + CONTEXT],
    )
    if TITLE.search(before) or CITATION.match(after):
        return True
    if END_OF_NAME.match(after) and CLOSING.search(before):
        return True
    if last and BEFORE_LAST_WORD.search(before):
        return not (word[0].casefold() in EVERYDAY and after.startswith((".", "!")))
    if word[0].casefold() != own[-1]:
        return False
    initial = INITIAL.search(before)
    if initial and initial[1].casefold() == own[0][0] and initial[1].isupper():
        return own[-1] not in EVERYDAY or bool(END_OF_NAME.match(after))
    return bool(DEED.match(after) or (CREDIT.search(before) and not after[1:2].isupper()))


def _name_length(text: str, words: list[re.Match[str]], index: int, names: Names) -> int:
    """The number of words in the longest name that starts at `index`."""
    first = words[index][0]
    starting_here = names.get(first.casefold())
    if not starting_here:
        return 0
    found, spelled = 0, (first.casefold(),)
    for before, word in zip(words[index : index + 5], words[index + 1 : index + 6], strict=False):
        gap = NAME_GAP.fullmatch(text, before.end(), word.start())
        # A full stop ends a sentence, unless it follows an initial or has no space after it.
        if not gap or ("." in gap[0] and gap[0] != "." and len(before[0]) > 1):
            break
        spelled += (word[0].casefold(),)  # type: ignore[assignment]
        in_lower_case = first.islower() or word[0].islower()
        if spelled in starting_here and not (in_lower_case and EVERYDAY.issuperset(spelled)):
            found = len(spelled)
    return found


def _words(name: str) -> tuple[str, ...]:
    return tuple(WORD.findall(name.casefold()))


@lru_cache(maxsize=8)
def _venue_names(venue_id: int, changed_at: datetime) -> Names:
    return index_names(Member.objects.filter(venue_id=venue_id).values_list("name", flat=True))
