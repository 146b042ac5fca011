"""Hides known names and all email addresses from graders."""

import re
from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache

from venues.models import Member, Part, Review

# Bounded, so that a long run of letters cannot make matching quadratic.
EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+")
PROFILE_ID = re.compile(r"~[^\W\d][\w.-]*_[\w.-]*\d+")
WORD = re.compile(r"[^\W_]+")
NAME_GAP = re.compile(r"[\s,.'’-]{1,3}")

Names = dict[str, set[tuple[str, ...]]]  # names as lower-case words, by their first word


def masked_text(review: Review) -> str:
    names = _venue_names(review.venue_id, review.venue.last_change(Part.PEOPLE))
    return mask(review.text.body, names, review.reviewer.name if review.reviewer else "")


def mask(text: str, names: Names, writer: str = "") -> str:
    """Mask whole names, and any capitalised part of the writer's own: reviewers sign with one."""
    text = PROFILE_ID.sub("[name]", EMAIL.sub("[email]", text) if "@" in text else text)
    signatures = {word for word in _words(writer) if len(word) > 1 and not word.isdigit()} - {"reviewer"}
    # Most reviews name nobody, and a set finds that out far sooner than the walk below.
    used = {word.casefold() for word in set(WORD.findall(text))}
    words = list(WORD.finditer(text)) if used & signatures or names.keys() & used else []
    pieces, copied, index = [], 0, 0
    while index < len(words):
        word = words[index][0]
        length = _name_length(text, words, index, names)
        if not length and word[0].isupper() and word.casefold() in signatures:
            length = 1
        if length:
            pieces += [text[copied : words[index].start()], "[name]"]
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


def _name_length(text: str, words: list[re.Match[str]], index: int, names: Names) -> int:
    """The number of words in the longest name that starts at `index`."""
    starting_here = names.get(words[index][0].casefold())
    if not starting_here:
        return 0
    found, spelled = 0, (words[index][0].casefold(),)
    for before, word in zip(words[index : index + 5], words[index + 1 : index + 6], strict=False):
        if not NAME_GAP.fullmatch(text, before.end(), word.start()):
            break
        spelled += (word[0].casefold(),)  # type: ignore[assignment]
        if spelled in starting_here:
            found = len(spelled)
    return found


def _words(name: str) -> tuple[str, ...]:
    return tuple(WORD.findall(name.casefold()))


@lru_cache(maxsize=8)
def _venue_names(venue_id: int, changed_at: datetime) -> Names:
    return index_names(Member.objects.filter(venue_id=venue_id).values_list("name", flat=True))
