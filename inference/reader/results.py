"""What the reader returns. The web process imports this, so it needs no more than numpy."""

import json
import zlib
from dataclasses import astuple, dataclass, field, fields
from enum import IntEnum
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

ROLES = ("summary", "praise", "criticism", "request", "other")
KINDS = (
    "thin",
    "unsupported",
    "mismatch",
    "tone",
    "declines",
    "off_topic",
    "citation_demand",
    "broken",
    "escalate",
)
# Kinds that a chair would dismiss more often than confirm, as measured in docs/reader-model.md.
OFTEN_WRONG: frozenset[str] = frozenset({"tone", "declines", "off_topic", "citation_demand", "broken"})
# A finding as strong as this is shown whatever its kind: plain cases score so, and false alarms seldom do.
PLAIN_STRENGTH = 0.8

Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Finding:
    """`strength` is roughly the chance that a chair would act. Without a `span`, the reason has the count."""

    kind: str
    reason: str
    strength: float
    span: Span | None = None


class Column(IntEnum):
    """Of `Reading.evidence`. All up to `REJECT` are chances out of 255, and the rest are counts."""

    SUMMARY = 0
    PRAISE = 1
    CRITICISM = 2
    REQUEST = 3
    POINT = 4
    UNSUPPORTED = 5
    ACCEPT = 6
    REJECT = 7
    WORDS = 8
    CITATIONS = 9
    POINTERS = 10


def _array(dtype: str, *row_shape: int) -> Any:
    return field(
        default_factory=lambda: np.zeros((0, *row_shape), dtype), metadata={"layout": (dtype, row_shape)}
    )


@dataclass(frozen=True, slots=True, eq=False)
class Reading:
    """One text, read without its score or its venue. The first four arrays have a row for each sentence."""

    not_read: str = ""
    spans: NDArray[np.int32] = _array("<i4", 2)
    roles: NDArray[np.uint8] = _array("u1")
    evidence: NDArray[np.uint8] = _array("u1", len(Column))
    keys: NDArray[np.uint32] = _array("<u4")  # Equal for equal sentences, which shows a form's fixed text.
    words: NDArray[np.uint16] = _array("<u2")  # Hashed and sorted, as are `pairs` of neighbouring words.
    word_counts: NDArray[np.uint8] = _array("u1")
    pairs: NDArray[np.uint16] = _array("<u2")
    vector: NDArray[np.float16] = _array("<f2")  # The screen's view of all but the summary.
    findings: tuple[Finding, ...] = ()
    stated_scores: tuple[tuple[float, int], ...] = ()  # Each with the index of its sentence.
    changed_score: bool = False  # The writer says so, and older parts of the text may no longer hold.

    def to_bytes(self) -> bytes:
        arrays = [np.asarray(getattr(self, name), dtype) for name, (dtype, _) in _LAYOUT.items()]
        findings = [astuple(finding) for finding in self.findings]
        rest = [self.not_read, findings, self.stated_scores, self.changed_score]
        head = json.dumps([list(map(len, arrays)), *rest]).encode()
        return zlib.compress(b"".join([head, b"\n", *(array.tobytes() for array in arrays)]), 1)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        head, _, body = zlib.decompress(data).partition(b"\n")
        lengths, not_read, findings, stated_scores, changed_score = json.loads(head)
        arrays: dict[str, Any] = {}
        offset = 0
        for (name, (dtype, row_shape)), length in zip(_LAYOUT.items(), lengths, strict=True):
            arrays[name] = np.ndarray((length, *row_shape), dtype, body, offset)
            offset += arrays[name].nbytes
        return cls(
            not_read=not_read,
            findings=tuple(
                Finding(kind, why, strength, at and tuple(at)) for kind, why, strength, at in findings
            ),
            stated_scores=tuple(map(tuple, stated_scores)),
            changed_score=changed_score,
            **arrays,
        )

    def span_of(self, sentence: int) -> Span:
        return int(self.spans[sentence, 0]), int(self.spans[sentence, 1])


_LAYOUT = {each.name: each.metadata["layout"] for each in fields(Reading) if each.metadata}


@dataclass(frozen=True, slots=True)
class Judgement:
    """The figures are None for a text that was not read. `findings` are all the review's, strongest first."""

    concern: float | None
    text_score: float | None
    text_low: float | None
    text_high: float | None
    findings: tuple[Finding, ...]


@dataclass(frozen=True)
class Levels:
    """A venue's scale, worst first. Acceptance starts at `boundary`."""

    values: tuple[float, ...]
    labels: tuple[str, ...]
    boundary: float
