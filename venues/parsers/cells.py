"""Single values, as people and spreadsheets write them."""

import re
import unicodedata
from datetime import UTC, datetime
from functools import lru_cache
from typing import Literal

from jobs.errors import UserError
from venues.parsers import limits

BLANKS = {"", "-", "–", "—", "n/a", "na", "nan", "null", "none", "undefined"}
AS_A_NUMBER = re.compile(r"([1-9]\d{0,2}(?:[, ]\d{3})+|\d+)(?:[.,]0{1,2})?")
ROUNDED_BY_SPREADSHEET = re.compile(r"\d[.,]\d+E\+\d+|#(N/A|REF!|NAME\?|VALUE!|DIV/0!)")
FORMULA_GUARD = re.compile(r"'(?=[=+\-@])")
EMAIL = re.compile(r"(?:[^<>]*<|mailto:)?([^\s@<>,;]+@[^\s@<>,;]+)>?")
# Accents and symbols. Normalising takes time by the square of the length of a run of accents.
RUN_OF_MARKS = re.compile(r"((?:[^\w\s\x00-\x7f]|[\uff9e\uff9f]){64})")
ADDRESS = re.compile(r"[^\s@<>,;]+@[^\s@<>,;]+")
INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f"))


def clean(text: str, where: str) -> str:
    """One spelling for the same text, so that saving a file again does not look like an edit."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if len(text) > limits.MAX_FIELD:
        raise limits.field_too_long(where)
    # PostgreSQL cannot store NUL.
    return normalised("NFC", text.replace("\0", "").replace("\xa0", " ")).strip()


def normalised(form: Literal["NFC", "NFKC"], text: str) -> str:
    if len(text) < 4000 or text.isascii():
        return unicodedata.normalize(form, text)
    return "".join(unicodedata.normalize(form, piece) for piece in RUN_OF_MARKS.split(text))


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """The lower-case words of a name: `overallRating` and `Overall rating ` give the same."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", normalised("NFKC", name))
    return tuple(re.findall(r"[^\W_]+|[#%]", re.sub(r"['’]s\b", "", spaced.casefold())))


def squash(name: str) -> str:
    """A name without its case, spacing and punctuation."""
    return "".join(words(name))


def moment(seconds: object) -> datetime | None:
    """From Unix time. None for whatever cannot be a time of this century."""
    if isinstance(seconds, int | float) and 946_684_800 <= seconds < 4_102_444_800:
        return datetime.fromtimestamp(seconds, UTC)
    return None


def is_blank(text: str) -> bool:
    return text.casefold() in BLANKS


def identifier(text: str, where: str) -> str:
    """An id as it was before a spreadsheet made `17.0` or `1,700` of it."""
    if text.isascii() and text.isalnum() and len(text) <= limits.MAX_ID:  # nearly all, so worth the short cut
        return text
    text = " ".join(text.translate(INVISIBLE).split())
    if whole := AS_A_NUMBER.fullmatch(text):
        text = "".join(str(int(digit)) for digit in whole[1] if digit.isdecimal())
    if ROUNDED_BY_SPREADSHEET.fullmatch(text):
        raise UserError(
            f"{where}: a spreadsheet has turned an id into {text}, and the id is lost. "
            "Use the export as it was downloaded, or format the column as text."
        )
    if len(text) > limits.MAX_ID:
        raise UserError(f"{where}: the id {quoted(text)} is longer than {limits.MAX_ID} characters.")
    return text[1:] if FORMULA_GUARD.match(text) else text


def email(text: str, where: str) -> str:
    if is_blank(text):
        return ""
    found = EMAIL.fullmatch(text.translate(INVISIBLE))
    if not found or len(found[1]) > limits.MAX_ID:
        raise UserError(f"{where}: {quoted(text)} is not an email address.")
    return found[1].lower()


def quoted(text: str, length: int = 60) -> str:
    """A value as a message shows it: on one line, and short."""
    line = "".join(c if c.isprintable() else " " for c in " ".join(text[: length * 2].split()))
    return f'"{line[:length]}…"' if len(line) > length else f'"{line}"'


def listed(texts: list[str], most: int = 12) -> str:
    more = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(map(quoted, texts[:most])) + more
