"""Reading each text by itself. Each piece is stored as it is done, so work resumes and can be shared."""

from collections.abc import Collection
from itertools import groupby

from django.db.models import Exists, OuterRef, Q, QuerySet

from inference.models.reading import TextReading
from inference.reader.reading import Reader, reader_version
from inference.reading.sentences import pack_sentences
from jobs.locks import exclusive
from jobs.progress import Progress, silent
from venues.models import Review, Text, Venue

# Texts whose ids fall in one stretch of this length are one piece, so that all workers cut alike.
PIECE = 400
LOCKS = 64


def unread_texts(venue: Venue, *, encoder: bool) -> QuerySet[Text]:
    """A reading with the encoder is never replaced by one without."""
    reviews = Review.objects.filter(venue=venue, removed=False)
    in_use = Q(pk__in=reviews.values("text_id")) | Q(pk__in=reviews.values("remarks_id"))
    versions = {reader_version(True), reader_version(encoder)}
    read = TextReading.objects.filter(text=OuterRef("pk"), version__in=versions)
    return Text.objects.filter(in_use, ~Exists(read), venue=venue)


def read_texts(venue: Venue, *, encoder: bool, wait: bool = True, progress: Progress = silent) -> str:
    """Read what is unread, and say why the encoder was missing, if it was.

    Pieces that another worker is reading are passed over. With `wait`, they are waited for at the end.
    """
    unread = list(unread_texts(venue, encoder=encoder).order_by("pk").values_list("pk", flat=True))
    if not unread:
        return ""
    pieces = {number: list(ids) for number, ids in groupby(unread, lambda pk: pk // PIECE)}
    reader, done = Reader(encoder), 0
    for waiting in (False, True) if wait else (False,):
        for number in list(pieces):
            progress("Reading the reviews", done, len(unread))
            with exclusive(f"read-{venue.pk}-{number % LOCKS}", wait=waiting) as ours:
                if ours:
                    done += len(pieces[number])
                    _read_piece(reader, pieces.pop(number))
    return reader.missing


def _read_piece(reader: Reader, text_ids: Collection[int]) -> None:
    already = Q(reading__version__in={reader_version(True), reader.version})
    bodies = dict(Text.objects.filter(pk__in=text_ids).exclude(already).values_list("pk", "body"))
    readings = reader.read(list(bodies.values())) if bodies else []
    TextReading.objects.bulk_create(
        [
            TextReading(
                text_id=pk, version=reader.version, sentences=pack_sentences(reading), data=reading.to_bytes()
            )
            for pk, reading in zip(bodies, readings, strict=True)
        ],
        update_conflicts=True,
        unique_fields=["text"],
        update_fields=["version", "sentences", "data"],
    )
