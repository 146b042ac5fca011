"""Each review's quality from its grades alone, by Gibbs sampling. Scores and decisions play no part.

    q_i ~ N(μ, τ²), or far wider                for the odd review that is nothing like the rest
    a_ig ~ N(q_i + b_g, σ_g²), b_g ~ N(0, β²)   from a grader who reads the review
    a_ig ~ N(c_g, ω_g²), c_g ~ N(ā, 1)          from one who ignores it; ā is the mean grade

σ_g and ω_g lie on a grid, so that a grader's class, noise and bias are drawn in one exact step. The grid's
lower end is the floor on noise: without it, a grader who always gives the same answer looks infallible.

An overall grade at an end of the scale stands for any opinion beyond it (`scale_ends`). Overall quality is
then the mean grade that very many graders would give, corrected by gold reviews where there are any (`gold`).
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit, logsumexp, ndtr

from inference.pgpr.data import (
    BEST_GRADE,
    MIDDLE_GRADE,
    WORST_GRADE,
    Z_90,
    Edition,
    Floats,
    Gold,
    Grades,
    Ints,
    Mask,
    totals,
)
from inference.pgpr.gold import GoldCorrection
from inference.pgpr.scale_ends import draw_opinions, expected_grade, grade_variance
from jobs.progress import Progress, silent

NOISE_LEVELS = np.geomspace(0.12, 1.5, 12)
ODD_VARIANCE, ODD_PRIOR = 1.5**2, (1.0, 30.0)  # Of odd reviews' quality; Beta prior on their share.
HABIT_VARIANCE, CENTRE_VARIANCE = 1.0, 0.5  # Of c_g and of μ, around the mean grade.
USUAL_OVERSHOOT = 0.3  # How far beyond its end of the scale an opinion is first taken to lie.
READERS_PRIOR = (8.0, 1.5)  # Beta prior on the share of graders who read.
# A review is weak when it lies below the middle of the scale with this probability, on this many grades.
WEAK_PROBABILITY, WEAK_GRADES = 0.8, 2


def _noise_populations() -> tuple[Floats, Floats]:
    """Candidate log-normal distributions of readers' noise over NOISE_LEVELS, and the prior on them."""
    centre, spread = (a.ravel() for a in np.meshgrid(np.log(np.geomspace(0.15, 1.2, 29)), [0.15, 0.25]))
    log_p = -(((np.log(NOISE_LEVELS) - centre[:, None]) / spread[:, None]) ** 2) / 2
    return log_p - logsumexp(log_p, axis=1, keepdims=True), -(((centre - np.log(0.45)) / 0.5) ** 2) / 2


POPULATIONS, POPULATION_PRIOR = _noise_populations()


@dataclass(frozen=True)
class ReviewQuality:
    """From 1 to 4, and NaN for a review without grades."""

    mean: Floats
    sd: Floats
    low: Floats  # With `high`, the 90% interval.
    high: Floats
    weak: Mask


@dataclass(frozen=True)
class GraderTraits:
    bias: Floats  # In grade points, against the average grader.
    bias_sd: Floats
    reliability: Floats  # Precision about the review's quality, 1/σ²; 0 for a grader who ignores the review.
    reliability_sd: Floats
    p_ignores: Floats

    @classmethod
    def of_strangers(cls, count: int) -> "GraderTraits":
        """What the priors expect of graders whose grades have not been looked at."""
        return cls(*np.array([0, 0.3, 4.2, 3, 0.15])[:, None].repeat(count, axis=1))


@dataclass(frozen=True)
class Quality:
    overall: ReviewQuality
    criteria: list[ReviewQuality]
    graders: GraderTraits
    gold: GoldCorrection | None = None


def estimate_quality(
    grades: Grades, n_reviews: int, seed: int = 0, progress: Progress = silent, gold: Gold | None = None
) -> Quality:
    rng = np.random.default_rng(seed)
    columns = [] if grades.criteria is None else list(grades.criteria.T)
    progress("Weighing the grades", 0, len(columns) + 1)
    # A small problem has few graders, whose classes mix slowly; a large one averages over many.
    draws = int(np.clip(3e6 / max(len(grades), 1), 120, 800))
    correction = None
    if gold and len(gold.answers) and len(grades):
        overall, graders, correction = _sample_with_gold(grades, n_reviews, gold, draws, rng)
    else:
        overall, graders = _sample(grades, n_reviews, draws, rng)
    criteria = []
    for done, column in enumerate(columns, start=1):
        progress("Weighing the grades", done, len(columns) + 1)
        rated = Grades(grades.review, grades.grader, column).where(np.isfinite(column))
        # Who reads is settled on the overall grade: a careful grader may well rate every review inoffensive.
        criteria.append(_sample(rated, n_reviews, draws // 3, rng, graders.p_ignores)[0])
    return Quality(overall, criteria, graders, correction)


def overall_quality(edition: Edition, seed: int = 0) -> Quality:
    """Without the criteria, which take most of the time."""
    return estimate_quality(replace(edition.grades, criteria=None), len(edition), seed, gold=edition.gold)


class _Chain:
    """The sampler's state. `p_ignores`, where given, fixes each grader's chance of ignoring the review.

    It is given for the single criteria. Their ratings are whole numbers, and are taken at face value.
    """

    def __init__(
        self, review: Ints, grades: Grades, rng: np.random.Generator, p_ignores: Floats | None
    ) -> None:
        self.review, self.grader, self.value, self.rng = review, grades.grader, grades.value.copy(), rng
        self.p_ignores = p_ignores
        self.n_reviews = int(review.max()) + 1
        self.n_graders = grades.n_graders if p_ignores is None else len(p_ignores)
        self.count = np.bincount(self.grader, minlength=self.n_graders)
        self.active = self.count > 0
        self.habit, self.habit_squares = self._mean_and_squares(self.value)
        at_an_end = (self.value <= WORST_GRADE) | (self.value >= BEST_GRADE)
        self.ends = np.flatnonzero(at_an_end & (p_ignores is None))
        self.end_values = self.value[self.ends]
        beyond = USUAL_OVERSHOOT * np.sign(self.end_values - MIDDLE_GRADE).sum()
        self.mean_grade = float((self.value.sum() + beyond) / len(self.value))

        self.centre, self.variance = self.mean_grade, 0.25  # μ, τ²
        self.odd_share = 0.03
        self.reads = np.ones(self.n_graders, bool) if p_ignores is None else p_ignores < 0.5
        self.bias, self.noise = np.zeros(self.n_graders), np.full(self.n_graders, 0.2)  # b_g, σ_g²
        self.bias_variance, self.readers = 0.09, 0.85
        self.population = POPULATIONS[np.argmax(POPULATION_PRIOR)]

    def sweep(self) -> None:
        self._draw_quality()
        self._draw_graders()
        if len(self.ends):
            self._draw_opinions()
        self._draw_population()

    def quality_as_graded(self) -> tuple[Floats, Floats]:
        """The mean and sd of each review's quality in this state, on the scale of the grades."""
        if not len(self.ends):
            return self.quality_mean, self.quality_sd
        readers = self.count * self.reads + 1e-9
        among_graders = self.bias_variance + np.average(self.noise, weights=readers)
        mean, slope = expected_grade(self.quality_mean, np.sqrt(among_graders + self.quality_sd**2))
        # The full slope would trust the normal's tails: real opinions beyond an end are less well known.
        return mean, np.sqrt(slope) * self.quality_sd

    def _draw_opinions(self) -> None:
        grader = self.grader[self.ends]
        expected = np.where(self.reads[grader], self.quality[self.review[self.ends]], self.centre)
        self.value[self.ends] = draw_opinions(
            self.end_values, expected + self.bias[grader], np.sqrt(self.noise)[grader], self.rng
        )
        self.habit, self.habit_squares = self._mean_and_squares(self.value)

    def _draw_quality(self) -> None:
        trust = (self.reads / self.noise)[self.grader]
        seen = totals(self.review, trust, self.n_reviews)
        evidence = totals(
            self.review, trust * (self.value - self.bias[self.grader] - self.centre), self.n_reviews
        )

        def log_marginal(variance: float) -> Floats:
            return (evidence**2 / (seen + 1 / variance) - np.log1p(seen * variance)) / 2

        # With q integrated out. Given q, a rude review that was once shrunk to the rest would stay there.
        log_odds = log_marginal(ODD_VARIANCE) - log_marginal(self.variance) + logit(self.odd_share)
        self.odd = self.rng.random(self.n_reviews) < expit(log_odds)
        precision = seen + 1 / np.where(self.odd, ODD_VARIANCE, self.variance)
        self.quality_mean, self.quality_sd = self.centre + evidence / precision, precision**-0.5
        self.quality = self.quality_mean + self.quality_sd * self.rng.standard_normal(self.n_reviews)

    def _draw_graders(self) -> None:
        offset, squares = self._mean_and_squares(self.value - self.quality[self.review])
        reading = self._log_marginal(offset, squares, self.bias_variance) + self.population
        if self.p_ignores is None:
            ignoring = self._log_marginal(self.habit - self.mean_grade, self.habit_squares, HABIT_VARIANCE)
            ignoring += np.log((1 - self.readers) / self.readers / len(NOISE_LEVELS))
            drawn = _choose(np.hstack([reading, ignoring]), self.rng)
            self.reads, self.level = drawn < len(NOISE_LEVELS), drawn % len(NOISE_LEVELS)
        else:
            self.reads = self.rng.random(self.n_graders) >= self.p_ignores
            self.level = _choose(reading, self.rng)
        self.noise = NOISE_LEVELS[self.level] ** 2
        offset = np.where(self.reads, offset, self.habit - self.mean_grade)
        precision = self.count / self.noise + 1 / np.where(self.reads, self.bias_variance, HABIT_VARIANCE)
        self.bias = self.rng.normal(offset * self.count / self.noise / precision, precision**-0.5)
        self.bias += ~self.reads * (self.mean_grade - self.centre)  # For those who ignore, it holds c_g - μ.

    def _draw_population(self) -> None:
        rng, readers, others = self.rng, self.reads & self.active, ~self.reads & self.active
        self.odd_share = rng.beta(ODD_PRIOR[0] + self.odd.sum(), ODD_PRIOR[1] + (~self.odd).sum())
        self.variance = _draw_variance((self.quality[~self.odd] - self.centre) ** 2, 0.2, rng)
        self.bias_variance = _draw_variance(self.bias[readers] ** 2, 0.09, rng)
        self.readers = rng.beta(READERS_PRIOR[0] + readers.sum(), READERS_PRIOR[1] + others.sum())
        seen = np.bincount(self.level[readers], minlength=len(NOISE_LEVELS))
        self.population = POPULATIONS[_choose((POPULATIONS @ seen + POPULATION_PRIOR)[None], rng)[0]]

        # μ is drawn twice: against the qualities, then along with them and against the biases. Grades
        # cannot tell better reviews from kinder graders, so the first draw alone would crawl.
        weights = 1 / np.where(self.odd, ODD_VARIANCE, self.variance)
        self.centre = self._draw_centre(float(weights @ self.quality), float(weights.sum()))
        trust = readers / self.bias_variance
        moved = self._draw_centre(float(trust @ (self.centre + self.bias)), float(trust.sum()))
        self.bias -= moved - self.centre
        self.centre = moved

    def _draw_centre(self, evidence: float, precision: float) -> float:
        precision += 1 / CENTRE_VARIANCE
        return self.rng.normal((evidence + self.mean_grade / CENTRE_VARIANCE) / precision, precision**-0.5)

    def _mean_and_squares(self, values: Floats) -> tuple[Floats, Floats]:
        mean = totals(self.grader, values, self.n_graders) / np.maximum(self.count, 1)
        return mean, totals(self.grader, values**2, self.n_graders) - self.count * mean**2

    def _log_marginal(self, mean: Floats, squares: Floats, offset_variance: float) -> Floats:
        """The likelihood of each grader's values at each noise level, with their offset integrated out."""
        count, noise = self.count[:, None], NOISE_LEVELS**2
        spread = noise + count * offset_variance
        fit = squares[:, None] / noise + count * mean[:, None] ** 2 / spread
        return -((count - 1) * np.log(noise) + np.log(spread) + fit) / 2


def _sample(
    grades: Grades, n_reviews: int, draws: int, rng: np.random.Generator, p_ignores: Floats | None = None
) -> tuple[ReviewQuality, GraderTraits]:
    mean, sd, weak = np.full(n_reviews, np.nan), np.full(n_reviews, np.nan), np.zeros(n_reviews, bool)
    if not len(grades):
        return ReviewQuality(mean, sd, mean, mean, weak), GraderTraits(*np.zeros((5, 0)))
    graded, review = np.unique(grades.review, return_inverse=True)
    chain = _Chain(review, grades, rng, p_ignores)
    for _ in range(draws // 4):
        chain.sweep()
    of_reviews, of_graders = np.zeros((4, len(graded))), np.zeros((6, chain.n_graders))
    for _ in range(draws):
        chain.sweep()
        (centre, spread), reliability = chain.quality_as_graded(), chain.reads / chain.noise
        p_low = ndtr((MIDDLE_GRADE - chain.quality_mean) / chain.quality_sd)
        of_reviews += centre, centre**2 + spread**2, p_low, chain.quality_mean
        of_graders += chain.bias, chain.bias**2, reliability, reliability**2, ~chain.reads, chain.noise
    first, second, p_low, opinion = of_reviews / draws
    bias, bias_square, reliability, reliability_square, ignores, noise = of_graders / draws

    mean[graded], sd[graded] = first, _sd(first, second)
    weak[graded] = p_low >= WEAK_PROBABILITY
    traits = GraderTraits(
        bias, _sd(bias, bias_square), reliability, _sd(reliability, reliability_square), ignores
    )
    if len(chain.ends):
        traits = _as_graded(traits, noise, grades.grader, opinion[review], first[review])
    return _with_interval(mean, sd, weak & _enough_readers(grades, n_reviews, traits)), traits


def _sample_with_gold(
    grades: Grades, n_reviews: int, gold: Gold, draws: int, rng: np.random.Generator
) -> tuple[ReviewQuality, GraderTraits, GoldCorrection]:
    """The gold reviews are sampled after the others, as if nothing were known of them."""
    answers = gold.answers
    both = Grades(
        np.r_[grades.review, answers.review + n_reviews],
        np.r_[grades.grader, answers.grader],
        np.r_[grades.value, answers.value],
    )
    found, traits = _sample(both, n_reviews + len(gold.known), draws, rng)
    answered = np.unique(answers.review)
    mean, sd = found.mean[:n_reviews], found.sd[:n_reviews]
    correction = GoldCorrection.fit(
        gold.known[answered],
        found.mean[n_reviews + answered],
        found.sd[n_reviews + answered],
        float(np.nanmean(mean)),
    )
    mean, sd = correction.apply(mean, sd)
    weak = (ndtr((MIDDLE_GRADE - mean) / sd) >= WEAK_PROBABILITY) & _enough_readers(grades, n_reviews, traits)
    return _with_interval(mean, sd, weak), traits, correction


def _enough_readers(grades: Grades, n_reviews: int, traits: GraderTraits) -> Mask:
    return totals(grades.review, traits.p_ignores[grades.grader] < 0.5, n_reviews) >= WEAK_GRADES


def _with_interval(mean: Floats, sd: Floats, weak: Mask) -> ReviewQuality:
    low, mean, high = np.clip([mean - Z_90 * sd, mean, mean + Z_90 * sd], WORST_GRADE, BEST_GRADE)
    return ReviewQuality(mean, sd, low, high, weak)


def _as_graded(
    traits: GraderTraits, noise: Floats, grader: Ints, opinion: Floats, quality: Floats
) -> GraderTraits:
    """Graders' traits in grade points, squeezed by the scale's ends. The last three hold a row a grade."""
    count, reads = np.bincount(grader, minlength=len(noise)), 1 - traits.p_ignores[grader]

    def by_grader(values: Floats, default: Floats | float) -> Floats:
        return np.where(count > 0, totals(grader, values, len(noise)) / np.maximum(count, 1), default)

    opinion, quality = (reads * each + (1 - reads) * each.mean() for each in (opinion, quality))
    centre, sd = opinion + traits.bias[grader], np.sqrt(noise + traits.bias_sd**2)[grader]
    expected, slope = expected_grade(centre, sd)
    bias = by_grader(expected - quality, traits.bias)
    scatter = grade_variance(centre, np.sqrt(noise)[grader]) + (expected - quality - bias[grader]) ** 2
    gain = noise / by_grader(scatter, noise).clip(min=NOISE_LEVELS[0] ** 2)
    return replace(
        traits,
        bias=bias,
        bias_sd=traits.bias_sd * by_grader(slope, 1.0),
        reliability=traits.reliability * gain,
        reliability_sd=traits.reliability_sd * gain,
    )


def _choose(log_weights: Floats, rng: np.random.Generator) -> Ints:
    """One column for each row."""
    cumulative = np.exp(log_weights - log_weights.max(axis=1, keepdims=True)).cumsum(axis=1)
    return (cumulative < rng.random((len(cumulative), 1)) * cumulative[:, -1:]).sum(axis=1)


def _draw_variance(squares: Floats, guess: float, rng: np.random.Generator) -> float:
    """Under an inverse-gamma prior worth two observations of `guess`."""
    return float((squares.sum() + 2 * guess) / rng.chisquare(len(squares) + 2))


def _sd(first: Floats, second: Floats) -> Floats:
    return np.sqrt(np.maximum(second - first**2, 0))
