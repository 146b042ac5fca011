"""From PGPR's arrays to the database."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db import transaction

from grading.rubric import CRITERIA
from inference.assessment.loading import LoadedVenue
from inference.models.assessment import GraderAssessment, ReviewAssessment
from inference.models.runs import Run
from inference.pgpr.data import Floats
from inference.pgpr.explain import Explanation
from inference.pgpr.model import Conformity, entropy
from inference.pgpr.quality import Quality, ReviewQuality
from venues.bulk import insert_rows
from venues.models import Venue

SHOWN_CAUSES, SHOWN_SENTENCES, SMALLEST_EFFECT = 6, 4, 0.001


@dataclass(frozen=True)
class Results:
    p_agrees: Floats
    conformity: Conformity
    quality: Quality
    grades_carry_signal: bool
    text_quality: Floats | None
    explanation: Explanation


def store(run: Run, loaded: LoadedVenue, results: Results) -> None:
    """Replace the venue's results in one transaction."""
    # Made beforehand: on SQLite, every other writer waits while the transaction is open.
    traits = {name: values.tolist() for name, values in vars(results.quality.graders).items()}
    tables = {
        ReviewAssessment: _review_columns(loaded, results),
        GraderAssessment: {"grader": loaded.grader_ids.tolist(), **traits},
    }
    with transaction.atomic():
        Venue.objects.select_for_update(no_key=True).get(pk=run.venue_id)  # Two runs take turns.
        run.save()
        for model, columns in tables.items():
            model._default_manager.filter(run__venue_id=run.venue_id).delete()
            rows = ([run.pk, *row] for row in zip(*columns.values(), strict=True))
            insert_rows(model, ["run", *columns], rows)


def _review_columns(loaded: LoadedVenue, results: Results) -> dict[str, list[Any]]:
    edition, overall, explanation = loaded.edition, results.quality.overall, results.explanation
    n_grades = np.bincount(edition.grades.review, minlength=len(edition))
    estimate = np.nan if results.text_quality is None else results.text_quality
    figures = {
        "review": loaded.review_ids,
        "p_agrees": results.p_agrees,
        "entropy": entropy(results.p_agrees),
        "conformity": results.conformity.mean,
        "conformity_sd": results.conformity.sd,
        "n_grades": n_grades,
        "quality": overall.mean,
        "quality_sd": overall.sd,
        "quality_low": overall.low,
        "quality_high": overall.high,
        "weak": overall.weak & results.grades_carry_signal,
        "text_quality": np.where(n_grades == 0, estimate, np.nan),
    }
    by_criterion = dict(zip(CRITERIA, map(_summaries, results.quality.criteria), strict=False))
    criteria = [
        {key: found[index] for key, found in by_criterion.items() if index in found}
        for index in range(len(edition))
    ]

    def sentences(index: int) -> list[list[float]]:
        largest = _largest(explanation.of_sentences(index), SHOWN_SENTENCES)
        return [[*edition.texts[index].spans[n].tolist(), effect] for n, effect in largest if edition.texts]

    return {name: _with_none_for_nan(values) for name, values in figures.items()} | {
        "criteria": criteria,
        "weak_criteria": [" ".join(key for key in found if found[key]["weak"]) for found in criteria],
        "causes": [_largest(effects, SHOWN_CAUSES) for effects in explanation.causes],
        "sentences": [sentences(index) for index in range(len(edition))],
        "text_read": loaded.digests,
    }


def _with_none_for_nan(values: Any) -> list[Any]:
    return [None if math.isnan(value) else value for value in values.tolist()]


def _summaries(quality: ReviewQuality) -> dict[int, dict[str, float]]:
    rated = np.flatnonzero(np.isfinite(quality.mean))
    figures = np.column_stack([quality.mean, quality.low, quality.high])[rated].round(2).tolist()
    return {
        index: {"mean": mean, "low": low, "high": high, "weak": weak}
        for index, (mean, low, high), weak in zip(
            rated.tolist(), figures, quality.weak[rated].tolist(), strict=True
        )
    }


def _largest(effects: Floats, count: int) -> list[tuple[int, float]]:
    ranked = sorted(enumerate(effects.tolist()), key=lambda pair: -abs(pair[1]))
    return [(index, round(effect, 3)) for index, effect in ranked[:count] if abs(effect) >= SMALLEST_EFFECT]
