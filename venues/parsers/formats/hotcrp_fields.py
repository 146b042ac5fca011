"""HotCRP's review fields. Its CSVs do not say who sees them, and some exports abbreviate their names."""

import re
from collections.abc import Iterable

from venues.parsers.bundle import Bundle
from venues.parsers.cells import squash, words

# The stock form, and the fields that HotCRP offers to add to it.
USUAL_NAMES = [
    "Overall merit", "Reviewer expertise", "Reviewer confidence", "Confidence", "Paper summary",
    "Comments for authors", "Comments for PC", "Strengths", "Weaknesses", "Novelty", "Writing quality",
    "Experimental methodology", "Questions for authors’ response", "Review",
]  # fmt: skip
LEFT_OUT_OF_KEYWORDS = {
    "a",
    "an",
    "and",
    "are",
    "at",
    "be",
    "by",
    "for",
    "in",
    "is",
    "of",
    "on",
    "or",
    "the",
    "to",
}
KEYWORD = re.compile(r"(?:[A-Z][a-z0-9]*)+")


def abbreviates(keyword: str, name: str) -> bool:
    """`QueAutRes` is the start of each word of "Questions for authors’ response" that tells something."""
    pieces = words(keyword)
    telling = [word for word in words(name) if word not in LEFT_OUT_OF_KEYWORDS]
    if not KEYWORD.fullmatch(keyword) or not min(3, len(telling)) <= len(pieces) <= len(telling):
        return False
    return all(
        word.startswith(piece) and len(piece) >= min(3, len(word))
        for piece, word in zip(pieces, telling, strict=False)
    )


def settle_fields(bundle: Bundle) -> None:
    """Once all files are read, give each keyword its field's name, and apply the form if one came."""
    keywords = [field.name for field in bundle.fields.values() if field.is_keyword]
    full = [field for field in bundle.fields.values() if not field.is_keyword]
    for keyword in keywords:
        on_form = [field.name for field in full if keyword in field.aliases]
        others = [field.name for field in full], bundle.earlier_fields, USUAL_NAMES
        if name := next(filter(None, [*on_form, *(_only_match(keyword, names) for names in others)]), ""):
            bundle.rename_field(keyword, name)
    for field in bundle.fields.values():
        field.aliases |= {_keyword(field.name)} if field.visibility_unknown else set()
        # The form leaves out the fields that only administrators see.
        if bundle.has_hotcrp_form and field.visibility_unknown and not field.for_authors:
            field.private = True


def _only_match(keyword: str, names: Iterable[str]) -> str:
    matches = [name for name in names if abbreviates(keyword, name) and squash(name) != squash(keyword)]
    return matches[0] if len(matches) == 1 else ""


def _keyword(name: str) -> str:
    return "".join([word[:3].capitalize() for word in words(name) if word not in LEFT_OUT_OF_KEYWORDS][:3])
