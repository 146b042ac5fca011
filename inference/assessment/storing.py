"""From PGPR's arrays to the database."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db import connection, transaction
from django.utils import timezone
from scipy.special import logit

from grading.rubric import CRITERIA
from inference.assessment.concern_fit import Concerns
from inference.assessment.loading import LoadedVenue
from inference.concern.faults import SUREST_CONCERN
from inference.models.assessment import GraderAssessment, ReviewAssessment
from inference.models.runs import STORING, Run
from inference.pgpr.data import Floats, Ints, Mask
from inference.pgpr.explain import Explanation
from inference.pgpr.model import Conformity, entropy
from inference.pgpr.quality import GraderTraits, Quality, ReviewQuality
from jobs.locks import exclusive
from venues.bulk import chunks, insert_rows

SHOWN_CAUSES, SHOWN_SENTENCES, SMALLEST_EFFECT = 6, 4, 0.001
# On SQLite nobody else can write during a transaction. This many rows take a tenth of a second, and a writer
# who waits tries again within the pause.
SQLITE_ROWS, SQLITE_PAUSE = 6_000, 0.11


@dataclass(frozen=True)
class Results:
    p_agrees: Floats
    conformity: Conformity
    quality: Quality
    grades_carry_signal: bool
    text_quality: Floats | None
    explanation: Explanation
    concerns: Concerns | None = None


def store(run: Run, loaded: LoadedVenue, results: Results) -> None:
    """Replace the venue's results in one transaction or, for a large venue on SQLite, in several short ones.

    Until the last of those the run is marked `storing`, and whatever shows it says so.
    """
    columns = _review_columns(loaded, results)
    rows = sorted(zip(*columns.values(), strict=True))  # By review.
    parts = list(chunks(rows, SQLITE_ROWS if connection.vendor == "sqlite" else len(rows)))
    job_id, diagnostics = run.job_id, run.diagnostics
    with exclusive(f"assessment-{run.venue_id}"):
        runs = list(Run.objects.filter(venue=run.venue_id, kind=run.kind).values_list("pk", flat=True))
        earlier = ReviewAssessment.objects.filter(run__in=runs)
        for part in parts:
            last = part is parts[-1]
            # A job that was stopped half way must not find its run, or it would take the work for done.
            run.job_id, run.diagnostics = (
                (job_id, diagnostics) if last else (None, diagnostics | {STORING: True})
            )
            run.finished_at = timezone.now()
            with transaction.atomic():
                run.save()
                (earlier if last else earlier.filter(pk__lte=part[-1][0])).delete()
                insert_rows(
                    ReviewAssessment, ["run", *columns], ([run.pk, *row] for row in part), adapt=False
                )
                if last:
                    GraderAssessment.objects.filter(run__venue_id=run.venue_id).delete()
                    _store_graders(run, loaded.grader_ids, results.quality.graders)
                    if machines := results.concerns and results.concerns.machines:
                        _store_graders(run, machines.grader_ids, machines.traits)
            time.sleep(0 if last else SQLITE_PAUSE)


def _store_graders(run: Run, grader_ids: Ints, traits: GraderTraits) -> None:
    columns = {"grader": grader_ids, **vars(traits)}
    rows = zip(*(values.tolist() for values in columns.values()), strict=True)
    insert_rows(GraderAssessment, ["run", *columns], ([run.pk, *row] for row in rows))


def _review_columns(loaded: LoadedVenue, results: Results) -> dict[str, list[Any]]:
    edition, overall, explanation = loaded.edition, results.quality.overall, results.explanation
    n_grades = np.bincount(edition.grades.review, minlength=len(edition))
    estimate = np.nan if results.text_quality is None else results.text_quality
    figures = {
        "p_agrees": results.p_agrees,
        "entropy": entropy(results.p_agrees),
        "conformity": results.conformity.mean,
        "conformity_sd": results.conformity.sd,
        "quality": overall.mean,
        "quality_sd": overall.sd,
        "quality_low": overall.low,
        "quality_high": overall.high,
        "text_quality": np.where(n_grades == 0, estimate, np.nan),
    }
    criteria = dict(zip(CRITERIA, results.quality.criteria, strict=False))
    summaries = [_summaries(key, quality) for key, quality in criteria.items()]
    weak = [np.where(quality.weak, key, "").tolist() for key, quality in criteria.items()]

    def sentences(index: int) -> str:
        if not edition.texts:
            return "[]"
        effects, spans = explanation.of_sentences(index), edition.texts[index].spans.tolist()
        largest = np.argsort(-np.abs(effects), kind="stable")[:SHOWN_SENTENCES].tolist()
        shown = ((*spans[n], effects[n]) for n in largest if abs(effects[n]) >= SMALLEST_EFFECT)
        return "[" + ",".join(f"[{start},{end},{effect:.3f}]" for start, end, effect in shown) + "]"

    return {
        "review": loaded.review_ids.tolist(),
        **{name: _where(np.isfinite(values), values) for name, values in figures.items()},
        "n_grades": n_grades.tolist(),
        "weak": (overall.weak & results.grades_carry_signal).tolist(),
        "criteria": ["{" + row + "}" for row in _joined(summaries, ",", len(edition))],
        "weak_criteria": _joined(weak, " ", len(edition)),
        "causes": _causes(explanation.causes),
        "sentences": [sentences(index) for index in range(len(edition))],
        "text_read": loaded.digests,
        "text_counts": _as_words(edition.counts),
        **(_concern_columns(results.concerns) if results.concerns else {}),
    }


def _concern_columns(concerns: Concerns) -> dict[str, list[Any]]:
    judged, prior, concern = concerns.judged, concerns.prior, concerns.concern
    evidence, graded, reader = judged.evidence, judged.tally.graded, judged.opinion.prior
    factor = np.exp(
        logit(concern.clip(1e-9, 1 - 1e-9)) - logit(reader.clip(1 - SUREST_CONCERN, SUREST_CONCERN))
    )
    faults = np.hstack(
        [prior[:, None] * evidence.criteria_before, concern[:, None] * evidence.criteria_after]
    )
    chances = np.full(len(prior), "", object)
    chances[graded] = _as_words(100 * faults[graded])
    return {
        "concern_factor": _where(concern != reader, factor),
        "concern_prior": prior.tolist(),
        "grade_evidence": _where(graded, evidence.log_ratio),
        "fault_chances": chances.tolist(),
        "reader_kinds": _where(np.isfinite(judged.opinion.concern), judged.kinds),
        "low_criteria": (graded * (judged.tally.low @ 2 ** np.arange(len(CRITERIA)))).tolist(),
    }


def _where(known: Mask, values: np.ndarray) -> list[Any]:
    """With None for the others."""
    return np.where(known, values, np.array(None)).tolist()


def _as_words(rows: Floats) -> list[str]:
    pattern = " ".join(["%d"] * rows.shape[1])
    return [pattern % tuple(row) for row in np.rint(rows).astype(np.int64).tolist()]


# The JSON is written by hand. Built as dictionaries and encoded, it takes longer than the whole fit.


def _summaries(key: str, quality: ReviewQuality) -> list[str]:
    """One criterion's entry in each review's `criteria`; empty where it was not rated."""
    figures = np.nan_to_num([quality.mean, quality.low, quality.high, quality.weak])
    hundredths = np.rint(figures * 100).astype(np.int64)
    _, first, position = np.unique(1000 ** np.arange(4) @ hundredths, return_index=True, return_inverse=True)
    distinct = [
        f'"{key}":{{"mean":{mean},"low":{low},"high":{high},"weak":{"true" if weak else "false"}}}'
        if mean
        else ""
        for mean, low, high, weak in (hundredths[:, first].T / 100).tolist()
    ]
    return np.array(distinct, object)[position].tolist()


def _causes(effects: Floats) -> list[str]:
    ranked = np.argsort(-np.abs(effects), axis=1, kind="stable")[:, :SHOWN_CAUSES]
    columns = [
        [
            f"[{cause},{effect:.3f}]" if abs(effect) >= SMALLEST_EFFECT else ""
            for cause, effect in zip(*column, strict=True)
        ]
        for column in zip(
            ranked.T.tolist(), np.take_along_axis(effects, ranked, axis=1).T.tolist(), strict=True
        )
    ]
    return [f"[{row}]" for row in _joined(columns, ",", len(effects))]


def _joined(columns: list[list[str]], separator: str, size: int) -> list[str]:
    return [separator.join(filter(None, row)) for row in zip([""] * size, *columns, strict=True)]
