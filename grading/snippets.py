"""Finds a grader's quotation in the review."""

import unicodedata

# Keyboards, phones and word processors each have their own idea of these.
LOOKALIKES = str.maketrans("‘’“”–—", "''\"\"--")


def find_passage(text: str, quote: str) -> str | None:
    """The review's own spelling of `quote`, or None if it does not occur there.

    Spacing, case, accents' encoding and the style of quotation marks may differ; the words may not.
    """
    if quote.strip() in text and any(character.isalnum() for character in quote):
        return quote.strip()  # the usual case, which spares folding the whole review
    haystack, origins = _fold(text)
    for candidate in (quote, quote.strip().strip("\"'“”‘’")):
        needle = _fold(candidate)[0].strip()
        start = haystack.find(needle) if any(character.isalnum() for character in needle) else -1
        if start >= 0:
            return text[origins[start] : origins[start + len(needle) - 1] + 1]
    return None


def _fold(text: str) -> tuple[str, list[int]]:
    """The text in its plainest form, and where each of its characters came from."""
    folded: list[str] = []
    origins = []
    for position, character in enumerate(text.translate(LOOKALIKES)):
        if character.isspace():
            plain = "" if folded and folded[-1] == " " else " "
        else:
            plain = unicodedata.normalize("NFKD", character).casefold()
        folded += plain
        origins += [position] * len(plain)
    return "".join(folded), origins
