"""Choosing the reviews for a round of grading."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from django.db import models
from django.db.models import F, Q

from grading.counts import count_by
from grading.grades import usable_grades
from inference.assessment.concerns import most_doubtful_first
from inference.assessment.selectors import current_assessment
from inference.assessment.verdicts import current_verdicts
from inference.flags.selectors import text_flagged_review_ids
from inference.pgpr.data import Floats, means
from inference.pgpr.features import last_slot
from inference.ranking.selectors import accept_chances
from inference.reading.selectors import current_readings
from jobs.errors import UserError
from venues.access import Viewer
from venues.models import Paper, Role
from venues.models.submissions import COUNTED_SCORE

RANDOM_SHARE = 0.1
OUT, ENOUGH = "out for grading", "graded enough"


class Strategy(models.TextChoices):
    CONCERN = "concern", "Those that may be poor, and a random tenth"
    ENTROPY = "entropy", "Those whose agreement with the decision is least certain"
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
    # The random draws, for `record_random_sample`: those in `review_ids`, and those that were passed over
    # because they have their grades or are getting them.
    sample: list[int] = field(default_factory=list)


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
    random_share: float = RANDOM_SHARE,
) -> Selection:
    """The first `count` reviews in the strategy's order, or `percent` of the viewer's, or all of them.

    Reviews with `enough` grades, and those `out` for grading, are skipped. Ties are broken by `seed`.
    `concern` also skips those whose grades have settled the verdict, and draws `random_share` at random.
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

    if not 0 <= random_share <= 1:
        raise UserError("The random share must be from 0 to 1.")

    grades, out = count_by(usable_grades(viewer.venue), "review_id"), set(out)
    done = {pk for pk, given in grades.items() if given >= enough}
    if strategy == Strategy.CONCERN:
        # Whether the viewer's own review is picked must not tell them how it was graded.
        undecided = [pk for pk in grades if pk not in done and viewer.sees_grades_of(pk)]
        done |= {pk for pk, found in current_verdicts(viewer.venue, undecided).items() if not found.open}
        # Nor may it tell another chair, who can see from a batch's size that it holds a review of theirs.
        by_a_chair = Q(review__reviewer__role=Role.CHAIR) | Q(review__delegated_by__role=Role.CHAIR)
        theirs = viewer.venue.grades.filter(by_a_chair, text=F("review__text")).values_list(
            "review", flat=True
        )
        done |= set(theirs) - viewer.own_review_ids

    def obstacle(row: Any) -> str:
        if row.pk in out or row.pk in done:
            return OUT if row.pk in out else ENOUGH
        if not row.text__words:
            return "without text"
        if row.paper__status != Paper.Status.ACTIVE and strategy != Strategy.PICKED:
            return "of withdrawn or desk-rejected papers"
        return ""

    draws: list[Any] = []
    if strategy == Strategy.CONCERN:
        shuffled = _ordered(viewer, Strategy.RANDOM, rows, seed)
        draws = _until(shuffled, math.floor(limit * random_share + 0.5), obstacle)
        drawn = {row.pk for row in draws if not obstacle(row)}
        ordered = _spread(
            [row for row in ordered if row.pk not in drawn],
            [row for row in draws if row.pk in drawn],
            limit,
            obstacle,
        )
    walked = _until(ordered, limit, obstacle)
    chosen = [row.pk for row in walked if not obstacle(row)]
    sample = [
        row.pk
        for row in (walked if strategy == Strategy.RANDOM else draws)
        if obstacle(row) in ("", OUT, ENOUGH)
    ]
    skipped = Counter(filter(None, map(obstacle, walked)))
    return Selection(chosen, {pk: grades.get(pk, 0) for pk in chosen}, dict(skipped), sample)


def _until(rows: list[Any], count: int, obstacle: Callable[[Any], str]) -> list[Any]:
    """The first rows, as far as it takes to meet `count` that can be graded."""
    for place, row in enumerate(rows):
        if count == 0:
            return rows[:place]
        count -= not obstacle(row)
    return rows


def _spread(ordered: list[Any], drawn: list[Any], limit: int, obstacle: Callable[[Any], str]) -> list[Any]:
    """The drawn rows evenly among the others, so that a batch that is stopped early has its share of them."""
    others = _until(ordered, limit - len(drawn), obstacle)
    places = [(n + 1) / len(part) for part in (others, drawn) for n in range(len(part))]
    both = others + drawn
    return [both[index] for index in np.argsort(places, kind="stable")]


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
    if strategy == Strategy.CONCERN:
        if rows and not current_readings().filter(review__venue=viewer.venue).exists():
            raise UserError(f"The reviews of {viewer.venue.name} have not been read yet. Assess them first.")
        by_key = {row.pk: row for row in rows}
        return [by_key[pk] for pk in most_doubtful_first(viewer).tolist() if pk in by_key]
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
