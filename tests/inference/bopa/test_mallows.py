import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import gamma

from benchmarks.rank_venues import Reviewers, simulate
from inference.bopa import algorithm1, orders
from inference.bopa.methods import bopa
from inference.bopa.sampling import Plan
from inference.bopa.scores import ANONYMOUS, Scores
from jobs.errors import UserError

# Six papers and the borderline one: ties, a score on the cut, opposed reviewers and an anonymous review.
REVIEWS = [
    *[(0, 0, 5), (1, 0, 5), (2, 0, 3), (3, 0, 1)],
    *[(0, 1, 1), (2, 1, 4), (3, 1, 5), (4, 1, 2)],
    *[(1, 2, 4), (4, 2, 4), (5, 2, 4), (2, 2, 2)],
    (5, ANONYMOUS, 1),
]
SMALL = Scores(*np.array(REVIEWS).T, cut=3)
RANKINGS = np.array(list(itertools.permutations(range(7))))  # each row: every item's rank
ETAS = np.linspace(0.01, 4, 400)


def entries(scores, reviewer):
    mine = scores.reviewer == reviewer
    return [
        *zip(scores.paper[mine], scores.value[mine], scores.weights[mine], strict=True),
        (6, scores.cut, 1),
    ]


def weighted_likelihood(scores, reviewer):
    pairs = itertools.permutations(entries(scores, reviewer), 2)
    cost = sum(np.sqrt(v * w) * (RANKINGS[:, i] > RANKINGS[:, j]) for (i, a, v), (j, b, w) in pairs if a > b)
    return np.exp(-cost)


def likelihood_by_eta(scores, reviewer):
    """Equation 3 as it is written, with no closed form: rankings × ETAS."""
    items, values, _ = np.array(entries(scores, reviewer)).T
    pairs = list(itertools.combinations(range(len(items)), 2))
    agreeing, every = 0, 0
    for order in itertools.permutations(range(len(items))):
        ranks = RANKINGS[:, items[list(order)].astype(int)]
        distance = sum((ranks[:, i] > ranks[:, j]).astype(int) for i, j in pairs)
        counts = np.eye(len(pairs) + 1)[distance]
        every = every + counts
        agreeing = agreeing + counts * (np.diff(values[list(order)]) <= 0).all()
    terms = np.exp(-np.outer(np.arange(len(pairs) + 1), ETAS))
    return (agreeing @ terms) / (every @ terms)


def exact_marginals(likelihoods):
    weight = np.prod(likelihoods, axis=0)
    ranks = RANKINGS[:, :6] - (RANKINGS[:, :6] > RANKINGS[:, 6:])
    return np.array([np.bincount(column, weight) for column in ranks.T]) / weight.sum()


def marginals(draws):
    return np.array([np.bincount(column - 1, minlength=6) for column in draws.T]) / len(draws)


@pytest.mark.parametrize("weight", [None, np.linspace(0.3, 2, len(REVIEWS))], ids=["plain", "weighted"])
def test_marginals_match_enumeration(weight):
    scores = replace(SMALL, weight=weight)
    likelihoods = [weighted_likelihood(scores, reviewer) for reviewer in (0, 1, 2, ANONYMOUS)]
    posterior = bopa(scores, Plan(draws=12_000))

    assert abs(marginals(posterior.draws) - exact_marginals(likelihoods)).max() < 0.01
    above_borderline = np.average(RANKINGS[:, 6], weights=np.prod(likelihoods, axis=0))
    assert posterior.shared["borderline"].mean() == pytest.approx(above_borderline, abs=0.03)


def test_marginals_and_reliabilities_match_enumeration():
    prior = gamma.pdf(ETAS, 10, scale=0.1)
    joint = [likelihood_by_eta(SMALL, reviewer) * prior for reviewer in (0, 1, 2, ANONYMOUS)]
    likelihoods = [table.sum(axis=1) for table in joint]
    posterior = bopa(SMALL, Plan(draws=12_000), reliability=True)

    assert abs(marginals(posterior.draws) - exact_marginals(likelihoods)).max() < 0.01
    weight = np.prod(likelihoods, axis=0)
    etas = [np.average(table @ ETAS / table.sum(axis=1), weights=weight) for table in joint[:3]]
    assert posterior.reviewers["reliability"].mean == pytest.approx(etas, abs=0.01)


def test_algorithm_1_has_the_same_posterior():
    exact = exact_marginals([weighted_likelihood(SMALL, reviewer) for reviewer in (0, 1, 2, ANONYMOUS)])
    draws = algorithm1.sample(orders.weak_orders(SMALL), np.random.default_rng(0), thin=40)
    assert abs(marginals(draws) - exact).max() < 0.01


def test_approximate_mle_is_near_the_best_ranking():
    log_likelihood = np.log(np.prod([weighted_likelihood(SMALL, g) for g in (0, 1, 2, ANONYMOUS)], axis=0))
    found = np.argsort(algorithm1.approximate_mle(orders.weak_orders(SMALL)))
    assert log_likelihood[(found == RANKINGS).all(axis=1)] >= log_likelihood.max() - 1


def test_a_long_order_is_sampled_like_a_mallows_model():
    size = 70  # more neighbours than the short sort takes
    posterior = bopa(Scores(np.arange(size), np.zeros(size, int), -np.arange(size)), Plan(draws=400))
    draws = posterior.draws.astype(int)
    reversed_pairs = np.triu(draws[:, :, None] > draws[:, None, :]).sum(axis=(1, 2)).mean()
    expected = sum(np.average(np.arange(k), weights=np.exp(-np.arange(k))) for k in range(1, size + 1))
    assert reversed_pairs == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize("reliability", [False, True])
def test_relabelling_one_reviewers_scores_changes_nothing(reliability):
    scores, _ = simulate(Reviewers(), 1, (30, 12, 100))
    stretched = np.where(
        scores.reviewer == 3, np.sign(scores.value) * np.exp(abs(scores.value)), scores.value
    )
    shifted = np.where(scores.reviewer == 3, scores.value + 20, scores.value)
    first, same, other = (
        bopa(replace(scores, value=value), Plan(draws=400), reliability).ranks
        for value in (scores.value, stretched, shifted)
    )
    assert np.array_equal(first, same)
    assert not np.array_equal(first, other)


def test_weights_are_refused_with_reliabilities():
    with pytest.raises(ValueError, match="weighted"):
        bopa(replace(SMALL, weight=np.ones(len(REVIEWS))), Plan(), reliability=True)


def test_too_many_pairs_are_refused_before_they_are_built():
    size = 50_000
    with pytest.raises(UserError, match="calibrated"):
        orders.weak_orders(Scores(np.arange(size), np.zeros(size, int), np.arange(size)))
