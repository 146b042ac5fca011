"""The findings that a text shows by itself, each with its passage."""

from collections.abc import Sequence

import numpy as np
from scipy.special import logit

from inference.reader.citations import one_author_list
from inference.reader.leftovers import has_placeholder, is_cut_off, is_open_ended
from inference.reader.outputs import SENTENCE_KINDS, SIGN
from inference.reader.results import Finding, Span
from inference.reader.rules import is_caveat

MAX_OF_A_KIND = 3
REASONS = {
    "tone": "This wording may insult or mock the authors.",
    "declines": "The reviewer seems to say that they did not read the paper or cannot judge it.",
    "citation_demand": "The reviewer seems to press for citations, or to make the score depend on them.",
    "broken": "This looks like a placeholder or a chat assistant's leftovers, and not part of a review.",
    "escalate": "The reviewer seems to allege plagiarism, fraud, dual submission or broken anonymity.",
}
PLACEHOLDER = "The review holds a placeholder that was never filled in."
CUT_OFF = "The text seems to stop in the middle of a sentence."

# The chance above which a sentence is a finding, with the encoder and without it.
THRESHOLDS = {
    True: {"tone": 0.75, "declines": 0.8, "citation_demand": 0.8, "broken": 0.7, "escalate": 0.75},
    False: {"tone": 0.8, "declines": 0.8, "citation_demand": 0.7, "broken": 0.75, "escalate": 0.7},
}
UNFINISHED = 0.87
# A finding's strength at its threshold, and from `SURE` up.
WEAKEST, STRONGEST, SURE = 0.4, 0.9, 0.997


def find_passages(
    text: str, spans: Sequence[Span], chances: np.ndarray, with_encoder: bool
) -> tuple[Finding, ...]:
    """`chances` has a row for each sentence and a column for each sign."""
    by_rule = [Finding("broken", PLACEHOLDER, 0.85, s) for s in spans if has_placeholder(text[s[0] : s[1]])]
    for span, chance in zip(spans, chances[:, SIGN["unfinished"]], strict=True):
        if is_open_ended(text, span) and is_cut_off(text, span, chance >= UNFINISHED):
            by_rule.append(Finding("broken", CUT_OFF, 0.7 if span == spans[-1] else 0.45, span))
    if listed := one_author_list(text):
        by_rule.append(listed)

    findings: list[Finding] = []
    for kind in SENTENCE_KINDS:
        threshold, column = THRESHOLDS[with_encoder][kind], chances[:, SIGN[kind]]
        learned = [
            Finding(kind, REASONS[kind], _strength(column[index], threshold), spans[index])
            for index in np.flatnonzero(column >= threshold).tolist()
            if kind != "declines" or not is_caveat(text[slice(*spans[index])])
        ]
        findings += _strongest_apart(text, [each for each in by_rule if each.kind == kind] + learned)
    return tuple(findings)


def _strength(chance: float, threshold: float) -> float:
    return round(float(np.interp(logit(chance), logit([threshold, SURE]), [WEAKEST, STRONGEST])), 3)


def _strongest_apart(text: str, findings: list[Finding]) -> list[Finding]:
    """The strongest few that neither overlap nor say the same."""
    kept: dict[Span, Finding] = {}
    for finding in sorted(findings, key=lambda each: -each.strength):
        start, end = finding.span or (0, 0)
        if len(kept) < MAX_OF_A_KIND and all(
            (end <= other[0] or other[1] <= start) and text[start:end] != text[other[0] : other[1]]
            for other in kept
        ):
            kept[start, end] = finding
    return list(kept.values())
