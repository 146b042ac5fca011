"""Reads texts, each by itself. What needs a score or a venue is left to `judging`."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import expit, softmax

from inference.reader import rules
from inference.reader.language import why_not_read
from inference.reader.leftovers import is_open_ended
from inference.reader.outputs import SIGN
from inference.reader.passages import find_passages
from inference.reader.results import ROLES, Reading, Span
from inference.reader.roles import context_features
from inference.reader.screen import screen, tokenize
from inference.reader.segments import segment
from inference.reader.terms import Terms, count_terms
from inference.reader.weights import FOLDER, linear

CHUNK = 256
# The encoder reads a sentence to which the screen gives at least this chance of a sign.
CANDIDATE = {
    "accept": 0.35,
    "reject": 0.35,
    "tone": 0.05,
    "declines": 0.1,
    "citation_demand": 0.05,
    "broken": 0.1,
    "escalate": 0.05,
    "unfinished": 0.3,
}
MAX_CANDIDATES = 12  # For one review, which bounds the time that any text can take.
ENCODER_SHARE = 0.7
_CHECKED_SIGNS = [SIGN[name] for name in CANDIDATE]
_EVIDENCE_SIGNS = [SIGN[name] for name in ("point", "unsupported", "accept", "reject")]
_IMPOSSIBLE = -30.0


@cache
def reader_version(encoder: bool) -> str:
    """Changes with the weights and with the code that applies them."""
    checksum = 0
    for path in sorted([*Path(__file__).parent.glob("*.py"), *FOLDER.glob("*.safetensors")]):
        checksum = zlib.crc32(path.read_bytes(), checksum)
    return f"{checksum:08x}-{'encoder' if encoder else 'screen'}"


@dataclass
class Screened:
    """A text, with an entry for each sentence in every other field. `signs` are log-odds."""

    text: str
    spans: list[Span]
    sentences: list[str]
    tokens: list[list[int]]
    roles: np.ndarray
    signs: np.ndarray
    hidden: np.ndarray

    def candidates(self) -> np.ndarray:
        excess = (expit(self.signs[:, _CHECKED_SIGNS]) / list(CANDIDATE.values())).max(axis=1)
        strongest = np.argsort(-excess, kind="stable")[:MAX_CANDIDATES]
        return strongest[excess[strongest] >= 1]


class Reader:
    """The encoder is loaded when a sentence first needs it. If that fails, `missing` says why."""

    def __init__(self, encoder: bool = True) -> None:
        self.missing = ""
        self._uses_encoder = encoder
        self._encoder: Callable[[list[list[int]]], np.ndarray] | None = None

    @property
    def version(self) -> str:
        """Of what ran in the last call of `read`."""
        return reader_version(self._uses_encoder)

    def read(self, texts: Sequence[str]) -> list[Reading]:
        used_encoder, readings = self._uses_encoder, []
        for start in range(0, len(texts), CHUNK):
            readings += self._read_chunk(texts[start : start + CHUNK])
            if start and used_encoder != self._uses_encoder:
                return self.read(texts)  # One call has one version, wherever the encoder failed.
            used_encoder = self._uses_encoder
        return readings

    def _read_chunk(self, texts: Sequence[str]) -> list[Reading]:
        texts = [
            text.encode(errors="replace").decode() for text in texts
        ]  # Tokenizers refuse lone surrogates.
        reasons = [why_not_read(text) for text in texts]
        readable = [text for text, reason in zip(texts, reasons, strict=True) if not reason]
        screened = screen_texts(readable)
        if self._uses_encoder:
            self._look_again(screened)
        read = (
            _reading(each, terms, self._uses_encoder)
            for each, terms in zip(screened, count_terms(readable), strict=True)
        )
        return [Reading(not_read=reason) if reason else next(read) for reason in reasons]

    def _look_again(self, screened: list[Screened]) -> None:
        """Blends the encoder's view into the signs of the candidate sentences."""
        places = [(each, index) for each in screened for index in each.candidates()]
        if not places or not (encoder := self._load_encoder()):
            return
        tokens = {each.sentences[index]: each.tokens[index] for each, index in places}
        answers = dict(zip(tokens, encoder(list(tokens.values()))[:, len(ROLES) :], strict=True))
        for each, index in places:
            signs = [sign for sign in _CHECKED_SIGNS if each.signs[index, sign] > _IMPOSSIBLE]
            change = answers[each.sentences[index]] - each.signs[index]
            each.signs[index, signs] += ENCODER_SHARE * change[signs]

    def _load_encoder(self) -> Callable[[list[list[int]]], np.ndarray] | None:
        if self._encoder is None:
            from inference.reader.encoder import TunedEncoder
            from inference.transformer import EncoderUnavailable

            try:
                self._encoder = TunedEncoder()
            except EncoderUnavailable as error:
                self.missing, self._uses_encoder = str(error), False
        return self._encoder


def screen_texts(texts: Sequence[str]) -> list[Screened]:
    """Headings and stock phrases recur, and are screened once."""
    spans = [segment(text) for text in texts]
    sentences = [[text[a:b] for a, b in found] for text, found in zip(texts, spans, strict=True)]
    distinct: dict[str, int] = {}
    rows = [[distinct.setdefault(sentence, len(distinct)) for sentence in each] for each in sentences]
    tokens = tokenize(list(distinct))
    outputs, hidden = screen(tokens)
    roles = softmax(outputs[:, : len(ROLES)], axis=1)
    screened = []
    for text, found, own, row in zip(texts, spans, sentences, rows, strict=True):
        signs = outputs[row, len(ROLES) :].clip(_IMPOSSIBLE + 1)
        signs[[not is_open_ended(text, span) for span in found], SIGN["unfinished"]] = _IMPOSSIBLE
        screened.append(Screened(text, found, own, [tokens[i] for i in row], roles[row], signs, hidden[row]))
    return screened


def _reading(screened: Screened, terms: Terms, with_encoder: bool) -> Reading:
    sentences, roles, chances = screened.sentences, screened.roles, expit(screened.signs)
    shares = 255 * np.hstack([roles[:, :-1], chances[:, _EVIDENCE_SIGNS]])
    evidence = np.hstack([shares.round(), [rules.counts(sentence) for sentence in sentences]])
    opinion = roles[:, 1:-1].sum(axis=1)
    return Reading(
        spans=np.array(screened.spans, np.int32),
        roles=linear("roles", context_features(sentences, roles)).argmax(axis=1).astype(np.uint8),
        evidence=evidence.clip(max=255).astype(np.uint8),
        keys=np.array([zlib.crc32(" ".join(each.lower().split()).encode()) for each in sentences], np.uint32),
        words=terms.words,
        word_counts=terms.word_counts,
        pairs=terms.pairs,
        vector=(opinion @ screened.hidden / (opinion.sum() + 1)).astype(np.float16),
        findings=find_passages(screened.text, screened.spans, chances, with_encoder),
        stated_scores=tuple(rules.stated_scores(sentences)),
        changed_score=rules.says_score_changed(sentences),
    )
