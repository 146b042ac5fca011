import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from inference.pgpr.estep import Observations, Priors, e_step, learn_priors


def problem(seed, reviews=6, graders=3, grades=18):
    rng = np.random.default_rng(seed)
    review, grader = rng.integers(reviews, size=grades), np.arange(grades) % graders
    return rng.random(reviews), Observations(review, grader, rng.random(grades), np.ones(grades))


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 999), st.integers(1, 20), st.integers(1, 6), st.floats(0.001, 1), st.booleans())
def test_the_elbo_never_falls(seed, reviews, graders, variance, discounted):
    predicted, grades = problem(seed, reviews, graders, 40)
    if discounted:
        grades.weight[:] = np.random.default_rng(seed).random(graders)[grades.grader]
    posterior = e_step(predicted, grades, Priors(variance=variance), tolerance=1e-9)
    assert len(posterior.elbo) > 1
    assert np.diff(posterior.elbo).min() > -1e-9


def log_joint(z, b, r, predicted, grades, priors):
    noise = r[:, grades.grader] ** -0.5
    return (
        stats.norm.logpdf(grades.value, z[:, grades.review] + b[:, grades.grader], noise).sum(1)
        + stats.norm.logpdf(z, predicted, priors.variance**0.5).sum(1)
        + stats.norm.logpdf(b, priors.bias_mean, priors.bias_precision**-0.5).sum(1)
        + stats.gamma.logpdf(r, priors.shape, scale=1 / priors.rate).sum(1)
    )


def test_the_elbo_is_what_its_definition_gives():
    (predicted, grades), priors = problem(1), Priors(variance=0.03, bias_mean=0.1)
    q = e_step(predicted, grades, priors)
    factors = [
        stats.norm(q.mean, q.variance**0.5),
        stats.norm(q.bias, q.bias_precision**-0.5),
        stats.gamma(q.shape, scale=1 / q.rate),
    ]
    draws = [factor.rvs((40_000, len(factor.mean())), random_state=n) for n, factor in enumerate(factors)]
    expected = log_joint(*draws, predicted, grades, priors).mean() + sum(f.entropy().sum() for f in factors)
    assert q.elbo[-1] == pytest.approx(expected, abs=0.05)


def test_the_posterior_agrees_with_a_metropolis_sampler():
    (predicted, grades), priors = problem(2), Priors(variance=0.02, bias_mean=0.1)
    rng, chains = np.random.default_rng(0), 1500

    def density(state):
        z, b, log_r = np.split(state, [6, 9], axis=1)
        return log_joint(z, b, np.exp(log_r), predicted, grades, priors) + log_r.sum(1)

    state = np.tile(np.r_[predicted, np.zeros(3), np.full(3, 2.5)], (chains, 1))
    current = density(state)
    for _ in range(400):
        proposal = state + rng.normal(size=state.shape) * np.r_[np.full(9, 0.06), np.full(3, 0.3)]
        proposed = density(proposal)
        accept = np.log(rng.random(chains)) < proposed - current
        state[accept], current[accept] = proposal[accept], proposed[accept]

    q = e_step(predicted, grades, priors)
    assert np.abs(q.mean - predicted).max() > 0.1
    assert q.mean == pytest.approx(state[:, :6].mean(0), abs=0.02)
    assert q.variance**0.5 == pytest.approx(state[:, :6].std(0), rel=0.2)
    assert q.bias == pytest.approx(state[:, 6:9].mean(0), abs=0.02)
    assert q.shape / q.rate == pytest.approx(np.exp(state[:, 9:]).mean(0), rel=0.15)


def test_graders_who_are_all_generous_move_the_prior_and_not_the_reviews():
    predicted, grades = problem(3, reviews=60, graders=6, grades=180)
    grades.value[:] = predicted[grades.review] + 0.3
    priors = Priors()
    for _ in range(10):
        posterior = e_step(predicted, grades, priors)
        priors = learn_priors(predicted, grades, posterior, priors)
    assert priors.bias_mean == pytest.approx(0.3, abs=0.01)
    assert posterior.mean == pytest.approx(predicted, abs=0.01)
