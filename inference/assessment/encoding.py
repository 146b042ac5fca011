"""The cache of sentence vectors. Each chunk is stored as it is done, so stopped work resumes."""

from collections.abc import Sequence
from dataclasses import replace

from django.db.models import Exists, OuterRef, QuerySet

from inference.assessment.loading import LoadedVenue
from inference.models.assessment import TextVectors
from inference.pgpr.text import MAX_SENTENCES
from inference.pgpr.vectors import FAST_PREFIX, EncodedText
from jobs.progress import Progress, silent
from venues.models import Review, Text, Venue

# Enough sentences to sort into even batches, and few enough that a stop loses only seconds.
CHUNK, FAST_CHUNK = 64, 500
# With more reviews than this, sentences are joined into passages, to bound a fit's memory and time.
MANY_REVIEWS, PASSAGE_BUDGET = 20_000, 600_000


def unencoded_texts(venues: Sequence[Venue], encoder: str) -> QuerySet[Text]:
    current = Review.objects.filter(text=OuterRef("pk"), removed=False)
    encoded = TextVectors.objects.filter(text=OuterRef("pk"), encoder=encoder)
    return Text.objects.filter(Exists(current), ~Exists(encoded), venue__in=venues)


def encode_texts(venues: Sequence[Venue], encoder: str, progress: Progress = silent) -> None:
    """Raises EncoderUnavailable if there is text to encode and the model cannot be loaded."""
    from inference.pgpr.encoders import Encoder

    missing = list(unencoded_texts(venues, encoder).order_by("pk").values_list("pk", flat=True))
    size, model = FAST_CHUNK if encoder.startswith(FAST_PREFIX) else CHUNK, None
    for done in range(0, len(missing), size):
        texts = list(Text.objects.filter(pk__in=missing[done : done + size]).order_by("pk"))
        elsewhere = TextVectors.objects.filter(encoder=encoder, digest__in=[text.digest for text in texts])
        data = dict(elsewhere.values_list("digest", "data"))
        bodies = {text.digest: text.body for text in texts if text.digest not in data}
        if bodies and model is None:
            progress("Loading the encoder")
            model = Encoder(encoder)
        progress("Reading the reviews", done, len(missing))
        if model is not None:
            encoded = model.encode(list(bodies.values()))
            data |= {digest: text.to_bytes() for digest, text in zip(bodies, encoded, strict=True)}
        TextVectors.objects.bulk_create(
            [TextVectors(text=t, encoder=encoder, digest=t.digest, data=data[t.digest]) for t in texts],
            ignore_conflicts=True,
        )


def with_vectors(venues: Sequence[LoadedVenue], encoder: str) -> list[LoadedVenue]:
    """A text that has no vectors yet is read as an empty one."""
    reviews = sum(len(loaded.edition) for loaded in venues)
    limit = MAX_SENTENCES if reviews <= MANY_REVIEWS else max(PASSAGE_BUDGET // reviews, 1)
    result = []
    for loaded in venues:
        rows = TextVectors.objects.filter(text__venue=loaded.venue, encoder=encoder)
        found = {
            digest: EncodedText.from_bytes(bytes(data)).in_passages(limit)
            for digest, data in rows.values_list("digest", "data").iterator()
        }
        texts = [found.get(digest) or EncodedText.empty() for digest in loaded.digests]
        result.append(replace(loaded, edition=replace(loaded.edition, texts=texts)))
    return result
