"""Adds to readings what needs the score or the venue. It is quick, so it is done again after every edit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from inference.reader.features import (
    chance_too_thin,
    form_keys,
    own_evidence,
    point_weights,
    review_features,
    stance,
    substance,
)
from inference.reader.mismatch import find_mismatch
from inference.reader.results import Column, Finding, Judgement, Levels, Reading
from inference.reader.text_score import leanings, within_venue, without_venue
from inference.reader.topic import chance_off_topic

__all__ = ["ReviewToJudge", "judge", "judge_alone", "review_features"]

THIN = 0.22
SWEEPING, UNSUPPORTED = 0.7, 0.25
OFF_TOPIC = 0.55
# If more of a venue's reviews than this seem off topic, it is the titles or the texts that say nothing.
MAX_OFF_TOPIC_SHARE = 0.4
NOT_READ = Judgement(None, None, None, None, ())


@dataclass(frozen=True, slots=True)
class ReviewToJudge:
    reading: Reading
    score: float | None
    paper: int


def judge(reviews: Sequence[ReviewToJudge], papers: Mapping[int, str], levels: Levels) -> list[Judgement]:
    """A judgement for each of a venue's reviews. `papers` gives each paper's title and abstract."""
    read = [review for review in reviews if not review.reading.not_read]
    if not read:
        return [NOT_READ] * len(reviews)
    readings, paper_of = [review.reading for review in read], [review.paper for review in read]
    scores = np.array([review.score for review in read], float)
    levels = _with_values(levels, scores[~np.isnan(scores)].tolist())
    form = form_keys(readings, paper_of)
    leaning = leanings(readings, np.stack([stance(own_evidence(each, form)) for each in readings]))
    text_scores = within_venue(readings, leaning, scores, np.array(paper_of), levels)
    off_topic = chance_off_topic(readings, paper_of, papers)
    if (off_topic >= OFF_TOPIC).sum() > max(MAX_OFF_TOPIC_SHARE * len(read), 1):
        off_topic[:] = 0
    judged = (
        _judgement(review.reading, review.score, levels, float(mean), text_scores.spread, float(stray), form)
        for review, mean, stray in zip(read, text_scores.mean, off_topic, strict=True)
    )
    return [NOT_READ if review.reading.not_read else next(judged) for review in reviews]


def judge_alone(reading: Reading, score: float | None, levels: Levels | None) -> Judgement:
    """For a draft with no venue. Without `levels`, the score is ignored and the text's is None."""
    if reading.not_read:
        return NOT_READ
    scale = _with_values(levels, []) if levels else Levels((-1.0, 1.0), (), 0.0)
    text = without_venue(leanings([reading], stance(own_evidence(reading))[None]), scale)
    judgement = _judgement(reading, score if levels else None, scale, float(text.mean[0]), text.spread)
    return judgement if levels else replace(judgement, text_score=None, text_low=None, text_high=None)


def _with_values(levels: Levels, scores: list[float]) -> Levels:
    """A scale with no stated levels takes the scores that occur."""
    if len(levels.values) > 1:
        return levels
    values = {*levels.values, *scores}
    if len(values) < 2:
        values |= {levels.boundary - 0.5, levels.boundary + 0.5}
    return Levels(tuple(sorted(values)), (), levels.boundary)


def _judgement(
    reading: Reading,
    score: float | None,
    levels: Levels,
    text_score: float,
    spread: float,
    off_topic: float = 0.0,
    form: frozenset[int] = frozenset(),
) -> Judgement:
    evidence = own_evidence(reading, form)
    too_thin = float(chance_too_thin(substance(evidence)))
    text_score = min(max(text_score, levels.values[0]), levels.values[-1])
    rejects = (text_score if score is None else score) < levels.boundary

    lacks = [_thin(evidence, too_thin), _unsupported(reading, evidence, too_thin) if rejects else None]
    faults: list[Finding | None] = [
        each for each in reading.findings if not _is_form_text(each, reading, form)
    ]
    if score is not None:
        faults.append(find_mismatch(reading, evidence, score, text_score, spread, levels))
    if off_topic >= OFF_TOPIC:
        reason = "It shares almost no subject words with this paper's title or with its other reviews."
        faults.append(Finding("off_topic", reason, round(0.85 * off_topic**2, 3)))

    strongest = {each.kind: each.strength for each in sorted(filter(None, faults), key=_strength)}
    strongest.pop("escalate", None)  # It is no fault of the review.
    sound = (1 - too_thin) * np.prod([1 - strength for strength in strongest.values()])
    low, high = (min(levels.values, key=lambda v: abs(v - text_score - shift)) for shift in (-spread, spread))
    findings = sorted(filter(None, [*lacks, *faults]), key=_strength, reverse=True)
    return Judgement(float(1 - sound), round(text_score, 3), low, high, tuple(findings))


def _strength(finding: Finding) -> float:
    return finding.strength


def _is_form_text(finding: Finding, reading: Reading, form: frozenset[int]) -> bool:
    if not form or not finding.span:
        return False
    inside = (reading.spans[:, 0] < finding.span[1]) & (finding.span[0] < reading.spans[:, 1])
    return form.issuperset(reading.keys[inside].tolist())


def _thin(evidence: np.ndarray, too_thin: float) -> Finding | None:
    if too_thin < THIN:
        return None
    points, sentences = int((point_weights(evidence) > 0.5).sum()), int((evidence[:, Column.WORDS] > 0).sum())
    made = {0: "no specific point", 1: "only one specific point"}.get(
        points, f"only {points} specific points"
    )
    reason = f"It makes {made} about the paper in {sentences} sentence{'s' * (sentences != 1)}."
    return Finding("thin", reason, round(too_thin, 3))


def _unsupported(reading: Reading, evidence: np.ndarray, too_thin: float) -> Finding | None:
    sentence = int(evidence[:, Column.UNSUPPORTED].argmax())
    names_work = evidence[:, Column.CITATIONS] @ (evidence[:, Column.SUMMARY] < 0.5)
    if evidence[sentence, Column.UNSUPPORTED] < SWEEPING or names_work or too_thin < UNSUPPORTED:
        return None
    reason = "It rejects the paper as not new or too slight, but cites no earlier work and gives few reasons."
    return Finding("unsupported", reason, round(min(too_thin + 0.1, 0.9), 3), reading.span_of(sentence))
