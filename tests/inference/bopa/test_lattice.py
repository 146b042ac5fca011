import itertools
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.rank_venues import Reviewers, simulate
from inference.bopa.methods import bopa
from inference.bopa.orders import weak_orders
from inference.bopa.sampling import Draws, Plan, sample
from inference.bopa.scores import Scores
from inference.bopa.standings import Standings
from tests.inference.bopa.test_mallows import SMALL, marginals


def test_marginals_match_enumeration():
    scores, rankings = replace(SMALL, cut=None), np.array(list(itertools.permutations(range(6))))
    orders = weak_orders(scores)
    weight = np.exp(-(rankings[:, orders.above] > rankings[:, orders.below]).sum(axis=1))
    exact = np.array([np.bincount(column, weight) for column in rankings.T]) / weight.sum()
    assert abs(marginals(bopa(scores, Plan(draws=8000)).draws) - exact).max() < 0.012


def test_it_agrees_with_exact_gibbs_steps_where_one_item_has_many_grades():
    scores, _ = simulate(Reviewers(), 0, (80, 30, 240))
    gold = np.full(30, 80), np.arange(30), np.full(30, 2.0)  # in every order
    scores = Scores(*map(np.append, (scores.paper, scores.reviewer, scores.value), gold))
    lattice, gibbs = (
        bopa(each, Plan(draws=800)) for each in (scores, replace(scores, weight=scores.weights))
    )
    assert lattice.convergence.reached and lattice.sweeps < gibbs.sweeps
    assert lattice.mean_rank() == pytest.approx(gibbs.mean_rank(), abs=1.5)
    assert lattice.draws.std(axis=0).mean() == pytest.approx(gibbs.draws.std(axis=0).mean(), rel=0.02)


def test_more_items_than_two_bytes_can_count_are_ranked_in_steps():
    class InOrder:
        def advance(self, draws, thin):
            return Draws(np.tile(-np.arange(size), (draws, 1)), {}, {})

    size = 70_001
    posterior = sample(lambda rng: InOrder(), size, 1, Plan(time_limit=0, draws=4))
    everyone = np.arange(size)
    standings = Standings.of(posterior, Scores(everyone, everyone, everyone), 68_000, everyone)
    assert posterior.ranks.itemsize == 2 and standings.rank_hi.max() == size
    assert abs(standings.mean_rank - (everyone + 1)).max() == 0.5
    assert standings.p_accept.sum() == 68_000 and standings.with_slots(66_000).p_accept.sum() == 66_000
