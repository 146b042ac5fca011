"""Patterns for what is left of an unfinished review: placeholders, and sentences that stop short."""

import re

from inference.reader.results import Span
from inference.reader.screen import vocabulary

_MAY_HOLD_PLACE = re.compile(r"[\[<{_]|[TXF][A-Z]|ipsum")  # Most sentences skip the slower pattern.
_PLACEHOLDER = re.compile(
    r"\blorem ipsum\b|\{\{ ?[a-z_. ]{3,40}\}\}|\\todo\b|[a-z] _{4,}[ ,.]"
    r"|(?-i:^\W{0,3}(?:TODO|TBD|TBA|FIXME|XXX+)\b(?! (?:on|in|is)\b|.*\bauthors\b)"
    r"|: (?:TODO|TBD|TBA|XXX+)\W*$|\bXX+(?:\.X+)?%"
    r"|\b[A-Z]+_(?:TITLE|NAME|AREA|HERE|SUMMARY)\b)"
    r"|[\[<{] ?(?:insert|your|add|enter|fill in|write|describe|placeholder|paper title|title of|reviewer name"
    r"|todo|tbd)\b[^\]>}\n]{0,80}[\]>}]",
    re.I,
)
_QUOTED = re.compile(
    r"[\"“”`]|\b(?:page|paper|manuscript|section|line|caption)\b.{0,40}\b(?:has|contains|says|reads)\b", re.I
)
_NOT_PROSE = re.compile(r"(?:https?:|www\.)\S+$|[-=—]>|→|\btypos?\b|\bshould (?:be|read)\b|\b(\w+) \1$", re.I)
# The end of the text, or a new paragraph that cannot be the rest of the sentence.
_NOTHING_FOLLOWS = re.compile(r"\s*\Z|[ \t]*\r?\n[ \t]*\r?\n\s*(?:[A-Z][a-z]*[ ,:]|#)")
_DANGLING = re.compile(
    r"(?:\b(?:the|an|and|or|but|of|because|than|whether|which|although|whose|their|its|into|between|such as"
    r"|(?<=[a-z] )a)|\()$"
)
_ARTICLES = ("the", "an", "their", "its")
MIN_WORDS = 5


def has_placeholder(sentence: str) -> bool:
    """Not one that the reviewer quotes from the paper."""
    found = _MAY_HOLD_PLACE.search(sentence) and _PLACEHOLDER.search(sentence)
    return bool(found) and not _QUOTED.search(sentence)


def is_open_ended(text: str, span: Span) -> bool:
    """Whether a paragraph ends here with no closing mark, and not in a link or a list of typos."""
    start, end = span
    if not (text[end - 1].isalpha() or text[end - 1] in ",(") or not _NOTHING_FOLLOWS.match(text, end):
        return False
    return text.count(" ", start, end) + 1 >= MIN_WORDS and not _NOT_PROSE.search(text[start:end])


def is_cut_off(text: str, span: Span, seems_so: bool) -> bool:
    """For an open-ended sentence. `seems_so` is the networks' opinion.

    Inside a review more is needed, since a paragraph may lead into a formula, a quotation or a list.
    """
    ending = text[max(span[1] - 24, 0) : span[1]]
    if not text[span[1] :].strip():
        return seems_so or bool(_DANGLING.search(ending))
    last_word = ending.split()[-1]
    return last_word in _ARTICLES or (seems_so and last_word.islower() and last_word not in vocabulary())
