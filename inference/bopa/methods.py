"""The two ranking methods. Given a cut, both count the papers above it in shared["borderline"]."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from inference.bopa.effects import Tally, review_effects
from inference.bopa.lattice import Graph, LatticeChain
from inference.bopa.mallows import MallowsChain
from inference.bopa.mallows_effects import ReviewPairs
from inference.bopa.orders import weak_orders
from inference.bopa.probit import ProbitChain, ratings, shared_names
from inference.bopa.result import Interval, Posterior
from inference.bopa.sampling import CHAINS, Chain, Plan, sample
from inference.bopa.scores import Scores


def bopa(scores: Scores, plan: Plan, reliability: bool = False) -> Posterior:
    """Rank by each reviewer's order alone."""
    if reliability and scores.weight is not None:
        raise ValueError("The Mallows normaliser does not hold for weighted pairs.")
    plan = replace(plan, start=None)  # it has nothing shared to carry over
    if scores.cut is None and scores.weight is None and not (reliability or plan.review_effects):
        graph = Graph.of(weak_orders(scores))
        return sample(lambda rng: LatticeChain(graph, rng), scores.n_papers, 1, plan)
    orders = weak_orders(scores)
    reported = scores.n_reviewers if reliability else None
    pairs = ReviewPairs(orders, scores) if plan.review_effects else None
    return _sample(
        lambda rng, tally: MallowsChain(orders, reported, rng, (pairs, tally) if pairs and tally else None),
        scores,
        3,
        plan,
    )


def calibrated(scores: Scores, plan: Plan) -> Posterior:
    """Rank by the levels, allowing for each reviewer's leniency and precision."""
    if np.ptp(scores.value) == 0:  # one level has no cut point to learn, and makes every ranking as likely
        return bopa(replace(scores, cut=None), plan)
    data = ratings(scores)
    if plan.start and plan.start.keys() - {"borderline"} != shared_names(data):
        plan = replace(plan, start=None)  # the levels or the reviewers' ids are no longer the same
    thin = 1 if plan.start else 4
    posterior = _sample(
        lambda rng, tally: ProbitChain(data, scores.n_papers, rng, tally, plan.start), scores, thin, plan
    )
    if "leniency" not in posterior.reviewers:
        return posterior
    variance = 1 + np.mean(posterior.shared["quality_sd"] ** 2 + posterior.shared["leniency_sd"] ** 2)
    points = scores.value.std() / np.sqrt(variance)
    leniency = Interval(*(part * points for part in posterior.reviewers["leniency"]))
    return replace(posterior, reviewers=posterior.reviewers | {"leniency": leniency})


def _sample(
    start_chain: Callable[[np.random.Generator, Tally | None], Chain], scores: Scores, thin: int, plan: Plan
) -> Posterior:
    if not plan.review_effects:
        return sample(lambda rng: start_chain(rng, None), scores.n_papers, thin, plan)
    tallies = [Tally(scores) for _ in range(CHAINS)]
    unused = iter(tallies)
    posterior = sample(lambda rng: start_chain(rng, next(unused)), scores.n_papers, thin, plan)
    return replace(posterior, review_effects=review_effects(tallies))
