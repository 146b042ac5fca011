"""Finding reviews by their text, through the index of words that each database keeps (migration 0012)."""

import re

from django.db import connection
from django.db.models import Q
from django.db.models.expressions import RawSQL

# The two databases agree on where such letters begin a word. A single letter would match most of the index.
WORD_START = re.compile(r"(?<!\w)[A-Za-z]{2,}")
MOST_WORDS = 10


def text_has_phrase(phrase: str) -> Q:
    """Reviews whose text has this phrase, in any case, from the start of a word."""
    literally = Q(text__body__icontains=phrase)
    if not (starts := WORD_START.findall(phrase)[:MOST_WORDS]):
        return literally
    indexed = Q(text__in=_texts_with(starts))
    return indexed if starts == [phrase] else indexed & literally


def _texts_with(starts: list[str]) -> RawSQL:
    if connection.vendor == "postgresql":
        return RawSQL("SELECT texts_with_words(%s)", [" & ".join(f"{start}:*" for start in starts)])
    query = " AND ".join(f'"{start}"*' for start in starts)
    return RawSQL("SELECT rowid FROM text_words WHERE text_words MATCH %s", [query])


def forget_deleted_words() -> None:
    """SQLite's index keeps the words of a deleted or changed text until it is written again."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("INSERT INTO text_words (text_words) VALUES ('optimize')")
