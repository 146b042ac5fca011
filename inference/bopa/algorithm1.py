"""Algorithm 1 of Joachims and Raman: Metropolis-Hastings with a Mallows jump over the whole ranking.

It has the same posterior as `mallows`, and is the reference that tests and benchmarks compare with. A jump
only swaps close ranks, so at a conference's size it does not converge.
"""

import math

import numpy as np

from inference.bopa.compiled import helper, kernel
from inference.bopa.orders import Orders

# At 752 papers, the paper's jump, exp(-distance), is never accepted. It also asks for a moderate acceptance
# rate, so the burn-in shortens the jump to exp(-jump * distance) until there is one.
TARGET_ACCEPTANCE, TUNING_STEPS = 0.25, 200


def approximate_mle(orders: Orders) -> np.ndarray:
    """The items from best to worst: sorted by net wins, then moved one by one while the likelihood rises."""
    net = orders.net_weights()
    source = np.repeat(np.arange(orders.n_items), np.diff(orders.edge_start))
    wins = np.bincount(source, net, orders.n_items) / (np.bincount(source, abs(net), orders.n_items) + 1)
    rank = np.argsort(np.argsort(-wins, kind="stable"))
    improved = True
    while improved:
        improved = False
        for item in range(orders.n_items):
            edges = slice(*orders.edge_start[item : item + 2])
            theirs = rank[orders.neighbour[edges]]
            by_rank = np.argsort(theirs)
            cost = np.concatenate([[0], np.cumsum(net[edges][by_rank])])  # of going below the first k
            now, best = int((theirs < rank[item]).sum()), int(cost.argmin())
            if cost[best] < cost[now] - 1e-9:
                target = theirs[by_rank[best - (best > now)]]
                rank[rank > rank[item]] -= 1
                rank[rank >= target] += 1
                rank[item] = target
                improved = True
    return np.argsort(rank)


def sample(
    orders: Orders,
    rng: np.random.Generator,
    draws: int = 50_000,
    thin: int = 10,
    burn_in: int = 10_000,
) -> np.ndarray:
    """Draws × papers of ranks from 1. The defaults are the paper's."""
    ranking = approximate_mle(orders)
    graph = orders.edge_start, orders.neighbour, orders.net_weights()
    jump = 1.0
    for _ in range(burn_in // TUNING_STEPS):
        accepted = _walk(*graph, ranking, TUNING_STEPS, jump, rng) / TUNING_STEPS
        jump = max(1.0, jump + (TARGET_ACCEPTANCE - accepted))
    ranks = np.empty((draws, orders.n_papers), np.min_scalar_type(orders.n_papers))
    places = np.arange(1, orders.n_papers + 1)
    for row in ranks:
        _walk(*graph, ranking, thin, jump, rng)
        row[ranking[ranking < orders.n_papers]] = places
    return ranks


@kernel
def _walk(
    edge_start: np.ndarray,
    neighbour: np.ndarray,
    net: np.ndarray,
    ranking: np.ndarray,
    steps: int,
    jump: float,
    rng: np.random.Generator,
) -> int:
    """Returns how many jumps were accepted."""
    proposal, accepted = np.empty_like(ranking), 0
    stay = 1 - math.exp(-jump)
    for _ in range(steps):
        # Repeated insertion draws from the Mallows distribution, and meets each flipped pair once.
        log_ratio = 0.0
        for k in range(len(ranking)):
            item, passed = ranking[k], 0
            while rng.random() > stay:
                passed = (passed + 1) % (k + 1)  # a geometric draw, wrapped, is a truncated one
            for place in range(k, k - passed, -1):
                proposal[place] = proposal[place - 1]
                log_ratio += _net_weight(edge_start, neighbour, net, item, proposal[place])
            proposal[k - passed] = item
        if rng.random() < math.exp(log_ratio):
            accepted += 1
            for k in range(len(ranking)):
                ranking[k] = proposal[k]
    return accepted


@helper
def _net_weight(edge_start: np.ndarray, neighbour: np.ndarray, net: np.ndarray, i: int, j: int) -> float:
    low, high = edge_start[i], edge_start[i + 1]
    while low < high:
        middle = (low + high) // 2
        if neighbour[middle] == j:
            return net[middle]
        low, high = (middle + 1, high) if neighbour[middle] < j else (low, middle)
    return 0.0
