"""The variational E-step: each review's conformity, and each grader's bias and precision.

    z_i ~ N(f(x_i), s²)    r_g ~ Gamma(A0, B0)    b_g ~ N(m0, 1/α0)    a_ig ~ N(z_i + b_g, 1/r_g)

Priors stay fixed through an E-step, so every update raises the ELBO.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import gammaln

from inference.pgpr.data import BEST_GRADE, WORST_GRADE, Floats, Grades, Ints, totals

# s² is learned under a prior centred here that weighs as much as this many reviews. A free s² lets noisy
# grades swamp the network.
VARIANCE_CENTRE, VARIANCE_WEIGHT = 0.01, 300
# The graders' priors are drawn towards their first values as if by this many graders.
GRADER_PRIOR_WEIGHT = 3
NOISE_FLOOR = 0.005


@dataclass(frozen=True)
class Priors:
    variance: float = VARIANCE_CENTRE  # s²
    shape: float = 2.0  # A0
    rate: float = 0.1  # B0
    bias_mean: float = 0.0  # m0
    bias_precision: float = 25.0  # α0


@dataclass(frozen=True)
class Observations:
    """Grades from 0 to 1. `weight` discounts those of a grader who may not have read the review."""

    review: Ints
    grader: Ints
    value: Floats
    weight: Floats

    @classmethod
    def of(cls, grades: Grades, weight: Floats | None = None) -> "Observations":
        value = (grades.value - WORST_GRADE) / (BEST_GRADE - WORST_GRADE)
        return cls(grades.review, grades.grader, value, np.ones(len(grades)) if weight is None else weight)


@dataclass(frozen=True)
class Posterior:
    mean: Floats  # μ_i
    variance: Floats  # v_i
    shape: Floats  # A_g
    rate: Floats  # B_g
    bias: Floats  # m_g
    bias_precision: Floats  # α_g
    elbo: list[float]  # After each sweep.
    converged: bool


def e_step(
    predicted: Floats,
    grades: Observations,
    priors: Priors,
    start: Posterior | None = None,
    tolerance: float = 1e-6,
    max_sweeps: int = 500,
) -> Posterior:
    """Sweep until no conformity or bias moves by more than `tolerance`."""
    review, grader, weight = grades.review, grades.grader, grades.weight
    n_reviews, n_graders = len(predicted), int(grader.max(initial=-1)) + 1
    count = totals(grader, weight, n_graders)
    shape = priors.shape + count / 2
    precision = start.shape / start.rate if start else np.full(n_graders, priors.shape / priors.rate)
    bias = start.bias if start else np.full(n_graders, priors.bias_mean)
    mean, elbo = predicted, []
    for _ in range(max_sweeps):
        before = np.concatenate([mean, bias])
        trust = weight * precision[grader]
        variance = 1 / (1 / priors.variance + totals(review, trust, n_reviews))
        evidence = totals(review, trust * (grades.value - bias[grader]), n_reviews)
        mean = variance * (predicted / priors.variance + evidence)

        residual = grades.value - mean[review]
        bias_precision = priors.bias_precision + count * precision
        bias_evidence = precision * totals(grader, weight * residual, n_graders)
        bias = (priors.bias_precision * priors.bias_mean + bias_evidence) / bias_precision

        squares = weight * ((residual - bias[grader]) ** 2 + variance[review])
        rate = priors.rate + (totals(grader, squares, n_graders) + count / bias_precision) / 2
        precision = shape / rate

        # With q(r) at its optimum, the likelihood and r's divergence add up to a ratio of normalisers.
        elbo.append(
            float(np.sum(gammaln(shape) - shape * np.log(rate) - count / 2 * np.log(2 * np.pi)))
            - n_graders * float(gammaln(priors.shape) - priors.shape * np.log(priors.rate))
            - _divergence(mean - predicted, variance, priors.variance)
            - _divergence(bias - priors.bias_mean, 1 / bias_precision, 1 / priors.bias_precision)
        )
        converged = bool(np.abs(np.concatenate([mean, bias]) - before).max(initial=0) < tolerance)
        if converged:
            break
    return Posterior(mean, variance, shape, rate, bias, bias_precision, elbo, converged)


def learn_priors(predicted: Floats, grades: Observations, posterior: Posterior, priors: Priors) -> Priors:
    """The M-step's update of s² and of the graders' priors."""
    first = Priors()
    graded = np.unique(grades.review)
    spread = np.sum((posterior.mean - predicted)[graded] ** 2 + posterior.variance[graded])
    active = totals(grades.grader, grades.weight, len(posterior.bias)) > 0
    bias, graders = posterior.bias[active], active.sum() + GRADER_PRIOR_WEIGHT
    bias_mean = bias.mean() if len(bias) else first.bias_mean
    bias_spread = np.sum((bias - bias_mean) ** 2 + 1 / posterior.bias_precision[active])
    precision = (posterior.shape / posterior.rate)[
        active
    ].sum() + GRADER_PRIOR_WEIGHT * first.shape / first.rate
    return replace(
        priors,
        variance=float((spread + VARIANCE_WEIGHT * VARIANCE_CENTRE) / (len(graded) + VARIANCE_WEIGHT)),
        rate=float(priors.shape * max(graders / precision, NOISE_FLOOR)),
        bias_mean=float(bias_mean),
        bias_precision=float(graders / (bias_spread + GRADER_PRIOR_WEIGHT / first.bias_precision)),
    )


def _divergence(shift: Floats, variance: Floats, prior_variance: float) -> float:
    """KL(N(shift, variance) ‖ N(0, prior_variance)), summed."""
    ratio = variance / prior_variance
    return float(np.sum(ratio + shift**2 / prior_variance - 1 - np.log(ratio)) / 2)
