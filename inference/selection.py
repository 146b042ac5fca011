"""Choosing the reviews for a round of grading."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db import models

from grading.counts import count_by
from grading.grades import usable_grades
from inference.assessment.selectors import current_assessment
from inference.flags.selectors import text_flagged_review_ids
from inference.pgpr.data import Floats, means
from inference.pgpr.features import last_slot
from inference.ranking.selectors import accept_chances
from jobs.errors import UserError
from venues.access import Viewer
from venues.models import Paper
from venues.models.submissions import COUNTED_SCORE


class Strategy(models.TextChoices):
    ENTROPY = "entropy", "Those that the model is least sure of"
    ALL = "all", "All reviews"
    FLAGGED = "flagged", "Those that a text check flagged"
    WIDEST = "widest", "Those with the widest posterior"
    BORDERLINE = "borderline", "Those of borderline papers"
    RANDOM = "random", "A random sample"
    PICKED = "picked", "A list that I pick"


@dataclass(frozen=True)
class Selection:
    review_ids: list[int]  # The most useful first.
    grades: dict[int, int]  # How many usable grades each has so far.
    skipped: dict[str, int]  # By reason, the reviews passed over on the way.


def select_reviews(
    viewer: Viewer,
    strategy: str = Strategy.ENTROPY,
    *,
    count: int | None = None,
    percent: float | None = None,
    enough: int = 3,
    out: Collection[int] = (),
    picked: Sequence[str] = (),
    seed: int = 0,
) -> Selection:
    """The first `count` reviews in the strategy's order, or `percent` of the viewer's, or all of them.

    Reviews with `enough` grades, and those `out` for grading, are skipped. Ties are broken by `seed`.
    """
    if strategy not in Strategy.values:
        raise UserError(
            f"{strategy!r} is not a way to select reviews. Choose from {', '.join(Strategy.values)}."
        )
    fields = ["external_id", "pk", "paper_id", "counted", "text__words", "paper__status"]
    figures = ["assessment__entropy", "assessment__conformity_sd"]
    rows = sorted(viewer.reviews().annotate(counted=COUNTED_SCORE).values_list(*fields, *figures, named=True))
    limit = _limit(count, percent, len(rows))
    ordered = _picked(rows, picked) if strategy == Strategy.PICKED else _ordered(viewer, strategy, rows, seed)

    grades, out = count_by(usable_grades(viewer.venue), "review_id"), set(out)
    chosen: list[int] = []
    skipped: Counter[str] = Counter()
    for row in ordered:
        if len(chosen) == limit:
            break
        if row.pk in out:
            skipped["out for grading"] += 1
        elif grades.get(row.pk, 0) >= enough:
            skipped["graded enough"] += 1
        elif not row.text__words:
            skipped["without text"] += 1
        elif row.paper__status != Paper.Status.ACTIVE and strategy != Strategy.PICKED:
            skipped["of withdrawn or desk-rejected papers"] += 1
        else:
            chosen.append(row.pk)
    return Selection(chosen, {pk: grades.get(pk, 0) for pk in chosen}, dict(skipped))


def _limit(count: int | None, percent: float | None, total: int) -> int:
    if count is not None and percent is not None:
        raise UserError("Give a number of reviews or a percentage, not both.")
    if count is not None and count < 1:
        raise UserError("The number of reviews must be at least 1.")
    if percent is not None and not 0 < percent <= 100:
        raise UserError("The percentage must be above 0 and at most 100.")
    return count or math.ceil(round(total * (percent or 100) / 100, 9))


def _picked(rows: list[Any], picked: Sequence[str]) -> list[Any]:
    by_id = {row.external_id: row for row in rows}
    if not picked:
        raise UserError("List the ids of the reviews to grade.")
    if unknown := [key for key in picked if key not in by_id]:
        more = f" and {len(unknown) - 5} more" if len(unknown) > 5 else ""
        raise UserError(f"There is no review with the id {', '.join(map(repr, unknown[:5]))}{more}.")
    return [by_id[key] for key in dict.fromkeys(picked)]


def _ordered(viewer: Viewer, strategy: str, rows: list[Any], seed: int) -> list[Any]:
    if strategy == Strategy.FLAGGED:
        flagged = text_flagged_review_ids(viewer.venue)
        rows = [row for row in rows if row.pk in flagged]
    if strategy in (Strategy.ENTROPY, Strategy.WIDEST):
        current_assessment(viewer.venue)
    # Lowest first, and the last key decides. A review without a figure (NaN) sorts to the end.
    keys = [np.random.default_rng(seed).random(len(rows))]
    if strategy != Strategy.RANDOM:
        keys.append(-np.array([row.assessment__entropy for row in rows], np.float64).round(6))
    if strategy == Strategy.WIDEST:
        keys.append(-np.array([row.assessment__conformity_sd for row in rows], np.float64).round(6))
    if strategy == Strategy.BORDERLINE and rows:
        keys += [np.array([row.paper_id for row in rows]), _distance_from_the_line(viewer, rows)]
    return [rows[index] for index in np.lexsort(keys)]


def _distance_from_the_line(viewer: Viewer, rows: list[Any]) -> Floats:
    """By the latest ranking's doubt; without one, by the mean score's distance from the last slot or cut."""
    if chances := accept_chances(viewer):
        return np.abs(np.array([chances.get(row.paper_id, np.nan) for row in rows]) - 0.5)
    papers, paper = np.unique([row.paper_id for row in rows], return_inverse=True)
    mean = means(paper, np.array([row.counted for row in rows], np.float64), len(papers))
    scored, slots = mean[np.isfinite(mean)], viewer.venue.slots
    line = last_slot(scored, slots) if slots and len(scored) else viewer.venue.scale.boundary
    return np.abs(mean - line)[paper]
