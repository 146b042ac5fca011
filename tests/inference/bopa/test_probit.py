from dataclasses import replace

import numpy as np
import pytest
from scipy.special import ndtr
from scipy.stats import kendalltau

from benchmarks.rank_venues import Reviewers, simulate
from inference.bopa import probit
from inference.bopa.methods import calibrated
from inference.bopa.sampling import Plan
from inference.bopa.scores import ANONYMOUS, Scores

QUICK = Plan(draws=400)


START = {"cut_1": -1, "cut_2": 1, "quality_sd": 1, "leniency_sd": 1, "precision_sd": 0.3}


def test_posterior_matches_importance_sampling_from_the_prior():
    reviews = [(0, 0, 2), (1, 0, 1), (0, 1, 1), (1, 1, 0), (2, ANONYMOUS, 1)]
    scores = Scores(*np.array(reviews).T, weight=np.array([1, 0.5, 1, 2, 1]))
    rng, size = np.random.default_rng(0), 1_000_000
    sds = abs(rng.normal(0, probit.SD_PRIOR, (2, size)))
    precision_sd = abs(rng.normal(0, probit.PRECISION_SD_PRIOR, size))
    shape = 1 / (np.minimum(precision_sd, 1) ** 2 + probit.MIN_PRECISION_SD**2)
    quality = rng.normal(0, sds[0], (3, size))
    leniency, precision = [*rng.normal(0, sds[1], (2, size)), 0], rng.gamma(shape, 1 / shape, (3, size))
    inner = np.sort(rng.normal(0, probit.CUT_PRIOR * np.hypot(1, sds[0]), (2, size)), axis=0)
    weight = 1.0 * (precision_sd < 1)
    cuts = [-np.inf, *inner, np.inf]
    for (i, g, level), w in zip(reviews, scores.weights, strict=True):
        low, high = (
            (c - quality[i] - leniency[g]) * np.sqrt(w * precision[g]) for c in cuts[level : level + 2]
        )
        weight *= ndtr(high) - ndtr(low)

    posterior, warm = (calibrated(scores, Plan(draws=8000, start=start)) for start in (None, START))

    first = np.bincount(quality.argmax(axis=0), weight) / weight.sum()
    assert warm.started_warm and warm.p_accept(1) == pytest.approx(first, abs=0.015)
    assert posterior.p_accept(1) == pytest.approx(first, abs=0.015)
    exact = {"quality_sd": sds[0], "leniency_sd": sds[1], "precision_sd": precision_sd, "cut_2": inner[1]}
    for name, values in exact.items():
        mean = np.average(values, weights=weight)
        error = np.linalg.norm(weight * (values - mean)) / weight.sum()
        assert posterior.shared[name].mean() == pytest.approx(mean, abs=3 * error + 0.01 * mean)


def test_beats_the_mean_score_and_covers_the_truth_when_reviewers_differ():
    scores, quality = simulate(Reviewers(offset_sd=1), 1, (200, 100, 800))
    posterior = calibrated(scores, QUICK)
    true_rank = np.argsort(np.argsort(-quality)) + 1
    low, high = posterior.quantiles([0.05, 0.95]).T

    assert posterior.convergence.reached
    assert kendalltau(-posterior.rank(), quality)[0] > kendalltau(scores.means(), quality)[0] + 0.03
    assert 0.83 < ((low <= true_rank) & (true_rank <= high)).mean() < 0.97


def test_finds_the_lenient_and_the_careless_reviewer():
    scores, _ = simulate(Reviewers(noise_sd=0.4), 2, (100, 12, 400))
    value = np.searchsorted(np.unique(scores.value), scores.value)
    value[scores.reviewer == 4] = np.minimum(value[scores.reviewer == 4] + 2, 5)
    value[scores.reviewer == 7] = np.random.default_rng(0).permutation(value[scores.reviewer == 7])
    reviewers = calibrated(replace(scores, value=value), QUICK).reviewers

    assert reviewers["leniency"].mean.argmax() == 4
    assert 1 < reviewers["leniency"].mean[4] < 2.5
    assert reviewers["leniency"].low[4] > 0
    assert reviewers["precision"].mean.argmin() == 7


def test_a_very_fine_scale_is_merged_into_levels():
    rng = np.random.default_rng(0)
    quality, paper = rng.normal(size=60), np.arange(180) % 60
    scores = Scores(paper, np.full(180, ANONYMOUS), quality[paper] + rng.normal(0, 0.5, 180), cut=0)
    posterior = calibrated(scores, QUICK)

    assert sum(name.startswith("cut_") for name in posterior.shared) == probit.MAX_LEVELS - 1
    assert kendalltau(-posterior.rank(), quality)[0] > 0.7
    assert posterior.shared["borderline"].mean() == pytest.approx((quality > 0).sum(), abs=5)
    assert posterior.reviewers == {}


def test_equal_scores_make_every_paper_as_likely():
    posterior = calibrated(Scores(np.arange(4), np.zeros(4, int), np.full(4, 3.0), cut=2), Plan())
    assert posterior.p_accept(1) == pytest.approx(0.25, abs=0.02)
