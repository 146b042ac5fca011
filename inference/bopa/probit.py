"""The calibrated method: an ordered probit with a leniency and a precision for each reviewer.

    perceived = quality[paper] + leniency[reviewer] + Normal(0, 1 / (weight * precision[reviewer]))
    level = how many cut points lie below what was perceived

    quality ~ Normal(0, quality_sd²)             quality_sd, leniency_sd ~ HalfNormal(SD_PRIOR)
    leniency ~ Normal(0, leniency_sd²)           cut points ~ Normal(0, CUT_PRIOR² (1 + quality_sd²)), ordered
    precision ~ Gamma(mean 1, sd precision_sd)   precision_sd ~ HalfNormal(PRECISION_SD_PRIOR), below 1

An anonymous review has leniency 0 and its own precision. Plain Gibbs steps would hold the cut points and
spreads almost still in a large venue. So the cut points carry the perceived values along, each spread is
drawn with its members integrated out, and the scale as a whole is stretched and shifted.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import ndtri

from inference.bopa.compiled import helper, kernel
from inference.bopa.effects import Tally
from inference.bopa.probit_effects import ReviewDraws, tally_qualities
from inference.bopa.sampling import Draws
from inference.bopa.scores import ANONYMOUS, Scores

SD_PRIOR = 3.0
CUT_PRIOR = 2.0
PRECISION_SD_PRIOR = 0.5
MIN_PRECISION_SD = 0.01  # keeps the Gamma's shape finite
MAX_LEVELS = 24
# For a chain that starts from an earlier run. Each quality and leniency then swings this far to the other
# side of its conditional mean (Adler 1981), which cancels what one sweep remembers of the last.
REBOUND, SETTLING_SWEEPS = 0.5, 20
SPREADS = ("quality_sd", "leniency_sd", "precision_sd")
QUALITY, LENIENCY, PRECISION = range(3)


class Ratings(NamedTuple):
    """Reviews in order of paper. Known reviewers are numbered by load; then each anonymous review has one."""

    paper: np.ndarray
    reviewer: np.ndarray
    level: np.ndarray
    weight: np.ndarray
    level_count: np.ndarray
    load: np.ndarray  # reviews by each reviewer
    known: np.ndarray  # the number here of each reviewer in the scores
    borderline: list[int] | None  # the cut points around the venue's cut: one twice, unless a level is on it


def ratings(scores: Scores) -> Ratings:
    level: np.ndarray = np.unique(scores.value, return_inverse=True)[1]
    if level.max() >= MAX_LEVELS:
        # Too fine a scale to learn every step of: merge neighbours into levels of about equal use.
        count = np.bincount(level)
        merged = (np.cumsum(count) - count / 2) * MAX_LEVELS // len(level)
        level = np.unique(merged[level], return_inverse=True)[1]
    borderline = None
    if scores.cut is not None:
        below, above = level[scores.value < scores.cut], level[scores.value > scores.cut]
        borderline = [below.max(initial=-1) + 1, above.min(initial=level.max() + 1)]
    reviewer, load = scores.reviewer, scores.reviewer_loads()
    if load.max(initial=0) < 2:  # nothing would tell leniency from noise
        reviewer, load = np.full_like(reviewer, ANONYMOUS), load[:0]
    known, anonymous = np.argsort(np.argsort(load, kind="stable")), reviewer == ANONYMOUS
    reviewer = np.where(anonymous, len(known) + np.cumsum(anonymous) - 1, np.append(known, 0)[reviewer])
    order = np.argsort(scores.paper, kind="stable")
    paper, reviewer, level = (column[order].astype(np.uint32) for column in (scores.paper, reviewer, level))
    weight = scores.weights[order].astype(float)
    load = np.bincount(reviewer, minlength=len(known))
    return Ratings(paper, reviewer, level, weight, np.bincount(level), load, known, borderline)


def shared_names(data: Ratings) -> set[str]:
    """The cut points and spreads that a chain reports."""
    unused = set() if len(data.known) else {SPREADS[LENIENCY]}
    return {f"cut_{k}" for k in range(1, len(data.level_count))} | set(SPREADS) - unused


class ProbitChain:
    def __init__(
        self,
        data: Ratings,
        n_papers: int,
        rng: Generator,
        tally: Tally | None = None,
        start: Mapping[str, float] | None = None,
    ) -> None:
        self.data, self.rng, self.tally = data, rng, tally
        self.residual = np.empty(len(data.paper))  # of each perceived value
        if tally:  # each of its reviews' place in the ratings
            self.place = np.argsort(np.argsort(tally.scores.paper, kind="stable"))
        self.spread = rng.uniform([0.5, 0.1, 0.1], [2.0, 1.0, 0.6])
        self.quality = rng.normal(0, self.spread[QUALITY], n_papers)
        self.leniency = np.zeros(len(data.load))
        self.precision = np.ones(len(data.load))
        shares = np.concatenate([[0], np.cumsum(data.level_count)]) / len(data.level)
        self.cuts = ndtri(shares) * math.hypot(1, self.spread[QUALITY])  # infinite at either end
        self.rebound = REBOUND if start else 0.0
        if start:
            self._settle_around(start)

    def _settle_around(self, start: Mapping[str, float]) -> None:
        """Hold the cut points and spreads until the rest fits them. Left free, they would be knocked away."""
        for _ in range(SETTLING_SWEEPS):
            self.cuts[1:-1] = [start[f"cut_{k}"] for k in range(1, len(self.cuts) - 1)]
            self.spread[:] = [start.get(name, 1.0) for name in SPREADS]
            self.advance(1, 1)

    def advance(self, draws: int, thin: int) -> Draws:
        state = self.quality, self.leniency, self.precision, self.cuts, self.spread
        kept = [np.empty((draws, len(part))) for part in state]
        for draw in range(draws):
            _sweep(*self.data[:6], len(self.data.known), *state, self.residual, self.rebound, thin, self.rng)
            for rows, part in zip(kept, state, strict=True):
                rows[draw] = part
            if self.tally and Tally.is_due(draw, draws):
                self._count(self.tally)
        quality, leniency, precision, cuts, spread = kept
        shared = {f"cut_{k}": cuts[:, k] for k in range(1, len(self.cuts) - 1)}
        if self.data.borderline:
            shared["borderline"] = (quality > cuts[:, self.data.borderline].mean(axis=1)[:, None]).sum(axis=1)
        shared |= dict(zip(SPREADS, spread.T, strict=True))
        known = self.data.known
        if not len(known):
            del shared[SPREADS[LENIENCY]]
            return Draws(quality, shared, {})
        return Draws(quality, shared, {"leniency": leniency[:, known], "precision": precision[:, known]})

    def _count(self, tally: Tally) -> None:
        reviewer, level, weight = (column[self.place] for column in self.data[1:4])
        reviews = ReviewDraws(
            reviewer=reviewer,
            weight=weight,
            leniency=self.leniency[reviewer],
            leniency_sd=self.spread[LENIENCY] * (reviewer < len(self.data.known)),
            precision=self.precision[reviewer],
            residual=self.residual[self.place],
            low=self.cuts[level],
            high=self.cuts[level + 1],
        )
        shape = 1 / (self.spread[PRECISION] ** 2 + MIN_PRECISION_SD**2)
        tally_qualities(tally, self.quality, self.spread[QUALITY], shape, reviews)


@kernel
def _sweep(
    paper: np.ndarray,
    reviewer: np.ndarray,
    level: np.ndarray,
    weight: np.ndarray,
    level_count: np.ndarray,
    load: np.ndarray,
    known: int,
    quality: np.ndarray,
    leniency: np.ndarray,
    precision: np.ndarray,
    cuts: np.ndarray,
    spread: np.ndarray,
    residual: np.ndarray,
    rebound: float,
    sweeps: int,
    rng: Generator,
) -> None:
    n, top = len(paper), len(level_count) - 1
    evidence, place, stretch = np.empty(n), np.empty(n), 1.0
    room = max(len(quality), len(load), len(cuts))
    first, second, third, old_cuts = np.empty(room), np.empty(room), np.empty(room), np.empty(room)
    for _ in range(sweeps):
        # Perceived values. With each one's place within its level held, their log density is quadratic in
        # how far the cut points move: collect its diagonal, off-diagonal and linear terms.
        for k in range(len(cuts)):
            first[k], second[k], third[k], old_cuts[k] = 0.0, 0.0, 0.0, cuts[k]
        for r in range(n):
            k, mean = level[r], quality[paper[r]] + leniency[reviewer[r]]
            evidence[r] = p = weight[r] * precision[reviewer[r]]
            root, low, high = math.sqrt(p), cuts[k] - mean, cuts[k + 1] - mean
            residual[r] = e = _truncated_normal(low * root, high * root, rng) / root
            place[r] = t = 1.0 if k == 0 else 0.0 if k == top else (e - low) / (high - low)
            first[k] += p * (1 - t) * (1 - t)
            first[k + 1] += p * t * t
            second[k] += p * t * (1 - t)
            third[k] += p * e * (1 - t)
            third[k + 1] += p * e * t
        _move_cuts(cuts, old_cuts, level_count, first, second, third, _cut_sd(spread[QUALITY]), rng)
        third[0], third[top + 1] = 0.0, 0.0
        for k in range(1, top + 1):
            third[k] = cuts[k] - old_cuts[k]
        for r in range(n):
            residual[r] += (1 - place[r]) * third[level[r]] + place[r] * third[level[r] + 1]

        for kind in range(2):
            group, effect, count = (
                (paper, quality, len(quality)) if kind == 0 else (reviewer, leniency, known)
            )
            for g in range(len(effect)):
                first[g], second[g] = 0.0, 0.0
            for r in range(n):
                residual[r] += effect[group[r]]
                first[group[r]] += evidence[r]
                second[group[r]] += evidence[r] * residual[r]
            old_sd = spread[kind]
            spread[kind] = sd = _draw_spread(kind, old_sd, first, second, count, cuts, rng)
            for g in range(count):
                normal = rng.standard_normal()
                if rebound:  # in its own sds, the old value is independent of the spread, old or new
                    variance = old_sd * old_sd / (1 + old_sd * old_sd * first[g])
                    old = (effect[g] - variance * second[g]) / math.sqrt(variance)
                    normal = math.sqrt(1 - rebound * rebound) * normal - rebound * old
                variance = sd * sd / (1 + sd * sd * first[g])
                effect[g] = variance * second[g] + math.sqrt(variance) * normal
            for r in range(n):
                residual[r] -= effect[group[r]]

        for g in range(len(load)):
            first[g], second[g] = load[g] / 2, 0.0
        for r in range(n):
            second[reviewer[r]] += weight[r] * residual[r] * residual[r] / 2
        kind = len(spread) - 1  # PRECISION, but a constant would compile the helper a second time
        spread[kind] = _draw_spread(kind, spread[kind], first, second, len(load), cuts, rng)
        shape, misfit = _gamma_shape(spread[PRECISION]), 0.0
        for g in range(len(load)):
            precision[g] = _gamma(shape + first[g], rng) / (shape + second[g])
            misfit += precision[g] * second[g]
        stretch = _stretch_and_shift(quality, leniency, cuts, spread, n, misfit, rng)
    for r in range(n):
        residual[r] *= stretch


@helper
def _truncated_normal(low: float, high: float, rng: Generator) -> float:
    """A standard normal within bounds, by rejection (Robert 1995), which stays exact far out in a tail."""
    sign = 1.0
    if low + high < 0:
        sign, low, high = -1.0, -high, -low
    nearest = max(low, 0.0)
    while True:
        if (high - low) * (1 + nearest) < 2.5:
            x = low + (high - low) * rng.random()
            excess = (x * x - nearest * nearest) / 2
        elif low < 0:
            x, excess = rng.standard_normal(), 0.0
        else:
            rate = (low + math.sqrt(low * low + 4)) / 2
            x = low - math.log(1.0 - rng.random()) / rate
            excess = (x - rate) * (x - rate) / 2
        u = rng.random()
        if low <= x <= high and (u < 1 - excess or u < math.exp(-excess)):
            return sign * x


@helper
def _gamma(shape: float, rng: Generator) -> float:
    """Marsaglia and Tsang's method, for a shape near 1 or above. The generator's own is slow to compile."""
    d = shape - 1 / 3
    while True:
        x = rng.standard_normal()
        root = 1 + x / math.sqrt(9 * d)
        v, u = root * root * root, rng.random()
        if v > 0 and (u < 1 - 0.0331 * x * x * x * x or math.log(u) < x * x / 2 + d * (1 - v + math.log(v))):
            return d * v


@helper
def _move_cuts(
    cuts: np.ndarray,
    old: np.ndarray,
    level_count: np.ndarray,
    diagonal: np.ndarray,
    beside: np.ndarray,
    linear: np.ndarray,
    prior_sd: float,
    rng: Generator,
) -> None:
    """Slice-sample each cut point. A pass reads no review, so there are enough for them to move as a set."""
    top = len(level_count) - 1
    for _ in range(top // 2 + 1):
        for k in range(1, top + 1):
            slope = linear[k]
            slope += beside[k - 1] * (cuts[k - 1] - old[k - 1]) if k > 1 else 0.0
            slope += beside[k] * (cuts[k + 1] - old[k + 1]) if k < top else 0.0
            width = 6 / math.sqrt(diagonal[k] + 1 / prior_sd**2)
            left = cuts[k] - width * rng.random()
            left, right = max(left, cuts[k - 1]), min(left + width, cuts[k + 1])
            floor = math.log(1.0 - rng.random())
            while True:
                x = left + (right - left) * rng.random()
                step = x - cuts[k]
                gain = -step * (slope + diagonal[k] * (cuts[k] - old[k] + step / 2))
                gain -= step * (cuts[k] + step / 2) / prior_sd**2
                if k > 1:  # widening a level spreads its values out: the Jacobian
                    gain += level_count[k - 1] * math.log(1 + step / (cuts[k] - cuts[k - 1]))
                if k < top:
                    gain += level_count[k] * math.log(1 - step / (cuts[k + 1] - cuts[k]))
                if gain >= floor:
                    break
                left, right = (x, right) if step < 0 else (left, x)
            cuts[k] = x


@helper
def _cut_sd(quality_sd: float) -> float:
    """It widens with quality. A fixed one would favour a wide scale, and so too little noise."""
    return CUT_PRIOR * math.sqrt(1 + quality_sd * quality_sd)


@helper
def _log_cut_prior(cuts: np.ndarray, sd: float) -> float:
    total = 0.0
    for k in range(1, len(cuts) - 1):
        total -= math.log(sd) + (cuts[k] / sd) ** 2 / 2
    return total


@helper
def _gamma_shape(sd: float) -> float:
    return 1 / (sd * sd + MIN_PRECISION_SD**2)


@helper
def _draw_spread(
    kind: int, sd: float, first: np.ndarray, second: np.ndarray, count: int, cuts: np.ndarray, rng: Generator
) -> float:
    """Slice-sample a spread. Its density is mirrored about zero, so that it can come and go from there."""
    width = 16 / math.sqrt(count + 16)
    left = sd - width * rng.random()
    right, x, floor = left + width, sd, math.nan
    while True:
        if kind == PRECISION:
            density = _log_precision_sd(x, first, second, count)
        else:
            density = _log_sd(x, first, second, count)
            density += _log_cut_prior(cuts, _cut_sd(x)) if kind == QUALITY else 0.0
        if math.isnan(floor):
            floor = density + math.log(1.0 - rng.random())
        elif density >= floor or x == sd:
            return abs(x)
        else:
            left, right = (x, right) if x < sd else (left, x)
        x = left + (right - left) * rng.random()


@helper
def _log_sd(sd: float, evidence: np.ndarray, pull: np.ndarray, count: int) -> float:
    """The log density of the sd of normal effects, with the effects integrated out."""
    total, product = -((sd / SD_PRIOR) ** 2), 1.0
    for g in range(count):
        factor = 1 + sd * sd * evidence[g]
        total += sd * sd * pull[g] * pull[g] / factor
        product *= factor
        if product > 1e200:  # one logarithm serves many terms
            total, product = total - math.log(product), 1.0
    return (total - math.log(product)) / 2


@helper
def _log_precision_sd(sd: float, half_load: np.ndarray, misfit: np.ndarray, count: int) -> float:
    """The log density of the sd of the precisions, with the precisions integrated out."""
    if abs(sd) >= 1:
        return -math.inf
    shape = _gamma_shape(sd)
    total, load, constant, product = -((sd / PRECISION_SD_PRIOR) ** 2) / 2, 0.0, 0.0, 1.0
    for g in range(count):
        # Reviewers come in order of load, so a run of them shares its constant and one logarithm.
        if half_load[g] != load or product > 1e200:
            total -= (shape + load) * math.log(product)
            load, product = half_load[g], 1.0
            constant = math.lgamma(shape + load) - math.lgamma(shape) - load * math.log(shape)
        total += constant
        product *= 1 + misfit[g] / shape
    return total - (shape + load) * math.log(product)


@helper
def _stretch_and_shift(
    quality: np.ndarray,
    leniency: np.ndarray,
    cuts: np.ndarray,
    spread: np.ndarray,
    n_reviews: int,
    misfit: float,
    rng: Generator,
) -> float:
    """Moves that keep every review in its level (Liu and Sabatti 2000). Returns the stretch."""
    n_cuts, cut_sum = len(cuts) - 2, 0.0
    for k in range(1, n_cuts + 1):
        cut_sum += cuts[k]
    rate = misfit + (spread[QUALITY] ** 2 + spread[LENIENCY] ** 2) / (2 * SD_PRIOR**2)
    stretch = math.sqrt(_gamma((n_reviews + 2) / 2, rng) / rate)
    # That draw leaves out the cut points' prior, which hardly changes along a stretch.
    before = _log_cut_prior(cuts, _cut_sd(spread[QUALITY]))
    if rng.random() > math.exp(_log_cut_prior(cuts, _cut_sd(spread[QUALITY] * stretch) / stretch) - before):
        stretch = 1.0
    spread[QUALITY] *= stretch
    spread[LENIENCY] *= stretch
    pull, cut_variance = 0.0, _cut_sd(spread[QUALITY]) ** 2
    for i in range(len(quality)):
        pull += quality[i]
    certainty = len(quality) / spread[QUALITY] ** 2 + n_cuts / cut_variance
    pull = stretch * (pull / spread[QUALITY] ** 2 + cut_sum / cut_variance)
    shift = rng.standard_normal() / math.sqrt(certainty) - pull / certainty
    for i in range(len(quality)):
        quality[i] = quality[i] * stretch + shift
    for g in range(len(leniency)):
        leniency[g] *= stretch
    for k in range(1, n_cuts + 1):
        cuts[k] = cuts[k] * stretch + shift
    return stretch
