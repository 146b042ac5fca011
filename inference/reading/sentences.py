"""A text's sentences and their roles, stored apart from its reading so that any later version opens them."""

from typing import NamedTuple

import numpy as np

from inference.models.reading import TextReading
from inference.reader.results import ROLES, Reading


class Sentence(NamedTuple):
    start: int
    end: int
    role: str


def pack_sentences(reading: Reading) -> bytes:
    return np.column_stack([reading.spans.reshape(-1, 2), reading.roles]).astype("<i4").tobytes()


def unpack_sentences(packed: bytes | memoryview | None) -> list[Sentence]:
    rows = np.frombuffer(packed or b"", "<i4").reshape(-1, 3).tolist()
    return [Sentence(start, end, ROLES[role]) for start, end, role in rows]


def sentences_of(text_id: int) -> list[Sentence]:
    return unpack_sentences(
        TextReading.objects.filter(pk=text_id).values_list("sentences", flat=True).first()
    )
