"""A text's sentences and their roles, stored apart from its reading so that any later version opens them."""

from collections.abc import Collection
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
    return sentences_of_texts([text_id]).get(text_id, [])


def sentences_of_texts(text_ids: Collection[int]) -> dict[int, list[Sentence]]:
    rows = TextReading.objects.filter(pk__in=text_ids).values_list("pk", "sentences")
    return {pk: unpack_sentences(packed) for pk, packed in rows}
