"""Three ways in which a text can be at odds with its score."""

import numpy as np
from scipy.special import expit

from inference.reader.results import Column, Finding, Levels, Reading
from inference.reader.text_score import usual_spread

SURPRISE = 2.8  # Standard deviations between the score and the text's.
CLEAR_SCORE = 2.0
VERDICT = 0.8


def find_mismatch(
    reading: Reading, evidence: np.ndarray, score: float, text_score: float, spread: float, levels: Levels
) -> Finding | None:
    """The strongest, since each would send the chair to ask the same question."""
    found = [_other_score_stated(reading, evidence, score, levels)]
    if not reading.changed_score:
        found.append(_opposite_verdict(reading, evidence, score, levels))
    agrees = any(stated == score for stated, _ in reading.stated_scores)
    # The far end of a long scale says no more than a clear accept or reject does.
    reach = CLEAR_SCORE * usual_spread(levels)
    margin = float(np.clip(score - levels.boundary, -reach, reach))
    text_margin = np.sign(margin) * (text_score - levels.boundary)
    surprise = (abs(margin) - text_margin) / spread - 0.5 * reading.changed_score
    if not agrees and surprise >= SURPRISE and text_margin < 0.1 * spread:
        nearest = min(levels.values, key=lambda value: abs(value - text_score))
        reason = (
            f"The score is {label(score, levels)}, but the text reads more like {label(nearest, levels)}."
        )
        found.append(Finding("mismatch", reason, round(float(expit(1.5 * (surprise - 3.4))), 3)))
    return max(filter(None, found), key=lambda each: each.strength + bool(each.span), default=None)


def label(score: float, levels: Levels) -> str:
    return dict(zip(levels.values, levels.labels, strict=False)).get(score) or f"{score:g}"


def _other_score_stated(
    reading: Reading, evidence: np.ndarray, score: float, levels: Levels
) -> Finding | None:
    stated = [(value, at) for value, at in reading.stated_scores if value in levels.values]
    is_lettered = all(len(each) == 1 and each.isalpha() for each in levels.labels)
    if not stated or (levels.labels and is_lettered) or any(value == score for value, _ in stated):
        return None
    value, sentence = stated[-1]
    crosses = (value - levels.boundary) * (score - levels.boundary) < 0
    reason = f"The text states a score of {value:g}, but the score given is {label(score, levels)}."
    return Finding("mismatch", reason, 0.8 if crosses else 0.6, reading.span_of(sentence))


def _opposite_verdict(reading: Reading, evidence: np.ndarray, score: float, levels: Levels) -> Finding | None:
    if score == levels.boundary:
        return None
    accepts = score > levels.boundary
    same, opposite = (Column.ACCEPT, Column.REJECT) if accepts else (Column.REJECT, Column.ACCEPT)
    sentence = int(evidence[:, opposite].argmax())
    is_clear = any(
        min(score, levels.boundary) < value < max(score, levels.boundary) for value in levels.values
    )
    if (
        evidence[sentence, opposite] < VERDICT
        or evidence[:, same].max() >= evidence[sentence, opposite] - 0.1
    ):
        return None
    reason = (
        f"The text recommends {'rejection' if accepts else 'acceptance'}, "
        f"but the score is {label(score, levels)}."
    )
    strength = float(evidence[sentence, opposite]) * (0.85 if is_clear else 0.5)
    return Finding("mismatch", reason, round(strength, 3), reading.span_of(sentence))
