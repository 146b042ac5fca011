"""What grades say about whether a review is poor.

A sound review is rated near the venue's usual level on every criterion. A poor one has one of the FAULTS, and
is rated near the low level on that fault's criteria, and a little lower than usual on the others. A grade
with only an overall value judges the review as a whole, so any fault lowers it. Ratings stray together, with
the review and the grader, and one by one.
"""

from dataclasses import dataclass, field, fields
from typing import Any, Self

import numpy as np
from scipy.special import expit, logit, logsumexp, softmax

from grading.rubric import CRITERIA
from inference.concern.faults import FAULTS, USUAL_SHARES, Opinion
from inference.pgpr.data import MIDDLE_GRADE, Floats, Grades, Ints, Mask, totals
from inference.pgpr.quality import GraderTraits

# Each level is learned from the venue, within bounds that keep the scale's meaning. The first values weigh
# as much as this many reviews.
SOUND_LEVEL, LOW_LEVEL, DRAG, SPREAD, FIRST_WEIGHT = 3.35, 1.85, 0.4, 0.09, 12
LEAST_SOUND_LEVEL, HIGHEST_LOW_LEVEL = 2.9, 2.3
SPREAD_RANGE = (0.05, 0.11)  # With more, "sound" would stretch far below the middle of the scale.
# The variance of one criterion about the others: of the review itself, and of one grader's rating.
OWN_VARIANCE, RATING_VARIANCE = 0.1, 0.3
# Nobody is trusted beyond this, and a bias beyond this is more likely to be the luck of who graded what.
LEAST_NOISE, LARGEST_BIAS = 0.08, 0.75
DISCORD_WEIGHT = 6  # The degrees of freedom of a review's own noise.
CONTRAST = 4.0  # At most, how many times the other criteria can multiply the evidence of a low one.
STRONGEST_EVIDENCE = 12.0
FITTED_REVIEWS, ROUNDS = 2500, 30
_PULL = np.where(FAULTS.sum(axis=1, keepdims=True) > 1, 1.0, 0.5)  # A fault on one criterion drags less.
# The reader can be wrong either way, however sure it is.
PRIOR_RANGE = (0.02, 0.95)


@dataclass(frozen=True)
class Tally:
    """Each review's grades, less their graders' biases and weighted by their reliability."""

    ratings: Floats  # A column a criterion, from the grades that rate them all.
    precision: Floats
    raters: Floats  # How many those are, counting each by their chance of having read the review.
    overall: Floats  # From the other grades.
    overall_precision: Floats

    @classmethod
    def of(cls, grades: Grades, traits: GraderTraits, n_reviews: int) -> Self:
        noise = (1 - traits.p_ignores) / np.maximum(traits.reliability, 1e-6) + traits.bias_sd**2
        reads = (1 - traits.p_ignores) * _steadiness(grades, len(noise))
        trust = (reads / np.maximum(noise, LEAST_NOISE))[grades.grader]
        bias = traits.bias.clip(-LARGEST_BIAS, LARGEST_BIAS)[grades.grader]
        criteria = (
            np.full((len(grades), len(CRITERIA)), np.nan) if grades.criteria is None else grades.criteria
        )
        rated = np.isfinite(criteria).all(axis=1)

        def mean(values: Floats, weight: Floats) -> Floats:
            total = totals(grades.review, weight * np.nan_to_num(values - bias), n_reviews)
            return total / np.maximum(totals(grades.review, weight, n_reviews), 1e-12)

        # Graders who are further apart than their noise explains leave the review in more doubt.
        miss = grades.value - bias - mean(grades.value, trust)[grades.review]
        others = totals(grades.review, reads[grades.grader], n_reviews).clip(min=1) - 1
        discord = (DISCORD_WEIGHT + totals(grades.review, trust * miss**2, n_reviews)) / (
            DISCORD_WEIGHT + others
        )
        trust = trust / discord.clip(min=1)[grades.review]
        return cls(
            np.column_stack([mean(column, trust * rated) for column in criteria.T]),
            totals(grades.review, trust * rated, n_reviews),
            totals(grades.review, reads[grades.grader] * rated, n_reviews),
            mean(grades.value, trust * ~rated),
            totals(grades.review, trust * ~rated, n_reviews),
        )

    def __getitem__(self, rows: Ints | Mask) -> Self:
        return type(self)(*(getattr(self, each.name)[rows] for each in fields(self)))

    @property
    def graded(self) -> Mask:
        """By someone who seems to read."""
        return self.precision + self.overall_precision > 0.5

    @property
    def low(self) -> Mask:
        """The criteria that the graders alone put below the middle of the scale."""
        by_criterion = self.precision >= self.overall_precision
        return np.where(by_criterion[:, None], self.ratings, self.overall[:, None]) < MIDDLE_GRADE


@dataclass(frozen=True)
class Evidence:
    log_ratio: Floats  # How much likelier each review's grades are if it is poor; 0 without any.
    criteria_before: Floats  # Given that it is poor, the chance that each criterion is at fault...
    criteria_after: Floats  # ...and the same after the grades.


@dataclass(frozen=True)
class GradeLevels:
    """How one venue's graders rate sound and poor reviews."""

    sound: Floats = field(default_factory=lambda: np.full(len(CRITERIA) + 1, SOUND_LEVEL))  # Overall is last.
    low: float = LOW_LEVEL
    drag: float = DRAG  # How far a fault lowers the other criteria.
    spread: float = SPREAD  # The variance of reviews about their level.
    fault_shares: Floats = field(default_factory=USUAL_SHARES.copy)

    @classmethod
    def fit(cls, tally: Tally, opinion: Opinion) -> Self:
        """By EM. The reader's concern is shifted to this venue's share of poor reviews on the way."""
        rows = np.flatnonzero(tally.graded)
        rows = rows[:: len(rows) // FITTED_REVIEWS + 1]
        tally, opinion, levels, shift = tally[rows], opinion[rows], cls(), 0.0
        for _ in range(ROUNDS if len(rows) else 0):
            prior = expit(logit(opinion.prior.clip(*PRIOR_RANGE)) + shift)
            faults = levels._log_ratios(tally) + np.log(opinion.fault_shares(levels.fault_shares))
            states = softmax(np.column_stack([-logit(prior), faults]), axis=1)
            shift += (np.sum(1 - states[:, 0] - prior) - shift) / (
                np.sum(prior * (1 - prior)) + len(rows) / 20 + 1
            )
            levels = levels._refitted(tally, states)
        return levels

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(
            np.array(stored["sound"]),
            stored["low"],
            stored["drag"],
            stored["spread"],
            np.array(stored["fault_shares"]),
        )

    def to_json(self) -> dict[str, Any]:
        return {name: np.asarray(value).tolist() for name, value in vars(self).items()}

    def weigh(self, tally: Tally, opinion: Opinion) -> Evidence:
        shares = opinion.fault_shares(self.fault_shares)
        faults = self._log_ratios(tally) + np.log(shares)
        log_ratio = logsumexp(faults, axis=1).clip(-STRONGEST_EVIDENCE, STRONGEST_EVIDENCE)
        return Evidence(log_ratio.round(9), shares @ FAULTS, softmax(faults, axis=1) @ FAULTS)

    def _log_ratios(self, tally: Tally) -> Floats:
        """A column for each fault, against a sound review."""
        together = self.spread + 1 / (tally.precision + 1e-12)
        apart = OWN_VARIANCE + RATING_VARIANCE / (tally.raters + 1e-12)
        common = (together / (apart + len(CRITERIA) * together))[:, None]
        miss, drop = (
            tally.ratings - self.sound[:-1],
            np.where(FAULTS, self.low - self.sound[:-1], -self.drag * _PULL),
        )
        along = miss @ drop.T - common * miss.sum(axis=1)[:, None] * drop.sum(axis=1)
        length = (drop**2).sum(axis=1) - common * drop.sum(axis=1) ** 2
        gap, variance = self.low - self.sound[-1], self.spread + 1 / (tally.overall_precision + 1e-12)
        overall = gap * (tally.overall - self.sound[-1] - gap / 2) / variance
        # A 3 among 4s is lower than the rest, but it is no fault: the fault's own criteria must be low too.
        size = FAULTS.sum(axis=1)
        own_drop, own_miss = (FAULTS * drop).sum(axis=1) / size, miss @ FAULTS.T / size
        alone = own_drop * (own_miss - own_drop / 2) / (together[:, None] + apart[:, None] / size)
        most = np.where(alone < 0, alone, CONTRAST * alone)
        return np.minimum((along - length / 2) / apart[:, None], most) + overall[:, None]

    def _refitted(self, tally: Tally, states: Floats) -> Self:
        """The M-step. `states` has a column for a sound review, and then one for each fault."""
        values = np.column_stack([tally.ratings, tally.overall])
        precision = np.column_stack([*[tally.precision] * len(CRITERIA), tally.overall_precision])
        seen = self.spread * precision / (self.spread * precision + 1)  # How much of the review shows.
        is_low = np.column_stack([states[:, 1:] @ FAULTS, 1 - states[:, 0]])
        as_sound, as_low = seen * states[:, :1], seen * is_low * [*[1 / 3] * len(CRITERIA), 1]
        first = FIRST_WEIGHT * SPREAD / (SPREAD + 0.1)
        sound = ((as_sound * values).sum(axis=0) + first * SOUND_LEVEL) / (as_sound.sum(axis=0) + first)
        low = ((as_low * values).sum() + first * LOW_LEVEL) / (as_low.sum() + first)

        miss = values - sound
        pull, as_dragged = (
            (seen[:, :-1] * (states[:, 1:] @ (~FAULTS * _PULL**n))) / len(CRITERIA) for n in (1, 2)
        )
        drag = (first * DRAG - (pull * miss[:, :-1]).sum()) / (as_dragged.sum() + first)
        miss = np.column_stack([miss[:, :-1].mean(axis=1), miss[:, -1]])
        weight = states[:, :1] * seen[:, -2:] ** 2
        excess = weight * (miss**2 - 1 / (precision[:, -2:] + 1e-12))
        shares = states[:, 1:].sum(axis=0) + FIRST_WEIGHT * USUAL_SHARES
        return type(self)(
            sound.clip(min=LEAST_SOUND_LEVEL),
            min(float(low), HIGHEST_LOW_LEVEL),
            max(float(drag), 0.0),
            float(np.clip((excess.sum() + first * SPREAD) / (weight.sum() + first), *SPREAD_RANGE)),
            shares / shares.sum(),
        )


def _steadiness(grades: Grades, n_graders: int) -> Floats | float:
    """Below 1 for a grader whose eight ratings scatter far more than is usual, as random ones do.

    Random ratings average out, so among mostly sound reviews their overall grades look steady.
    """
    if grades.criteria is None or not (rated := np.isfinite(grades.criteria).all(axis=1)).any():
        return 1.0
    scatter, grader = grades.criteria[rated].var(axis=1, ddof=1), grades.grader[rated]
    usual = max(float(np.median(scatter)), RATING_VARIANCE)
    own = (totals(grader, scatter, n_graders) + 3 * usual) / (np.bincount(grader, minlength=n_graders) + 3)
    return np.minimum(1.5 * usual / own, 1) ** 3


def posterior(prior: Floats, log_ratio: Floats) -> Floats:
    """The chance of being poor. A review with no evidence keeps its prior."""
    return np.where(log_ratio == 0, prior, expit(logit(prior.clip(*PRIOR_RANGE)) + log_ratio))
