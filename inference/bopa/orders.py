"""What BOPA keeps of the scores: each reviewer's weak order, and from it a sparse graph of ordered pairs."""

from typing import NamedTuple

import numpy as np

from inference.bopa.scores import ANONYMOUS, Scores
from jobs.errors import UserError

MAX_PAIRS = 5_000_000


class Orders(NamedTuple):
    """Items are the papers and then the borderline paper, if any. An anonymous review is its own order."""

    n_papers: int
    n_items: int
    # One entry for each pair that an order ranks strictly.
    above: np.ndarray
    below: np.ndarray
    owner: np.ndarray
    weight: np.ndarray
    # Item i's edges are edge_start[i]:edge_start[i + 1]. Each pair adds to one edge in either direction.
    edge_start: np.ndarray
    neighbour: np.ndarray
    edge_down: np.ndarray
    edge_up: np.ndarray
    # Order g's entries are order_start[g]:order_start[g + 1]. Its i-th entry (from 1) is the power of
    # 1 - exp(-i eta) in the likelihood: the tie groups with i items or more, less one for the normaliser.
    order_start: np.ndarray
    tie_power: np.ndarray
    # Each pair's two reviews, by their place in the scores. The borderline paper's lie past the end.
    review_above: np.ndarray = np.empty(0, np.int32)
    review_below: np.ndarray = np.empty(0, np.int32)

    def net_weights(self) -> np.ndarray:
        """For each edge (i, j), the weight of the orders with i above j less that of the opposite ones."""
        size = len(self.neighbour)
        down, up = (np.bincount(edge, self.weight, size) for edge in (self.edge_down, self.edge_up))
        return (down - up).astype(float)


def weak_orders(scores: Scores) -> Orders:
    item, owner, value, weight, review = _entries(scores)
    order_start = np.concatenate([[0], np.cumsum(np.bincount(owner))])
    opens_tie = np.concatenate([[True], (np.diff(owner) != 0) | (np.diff(value) != 0)])
    tie_start = np.flatnonzero(opens_tie)[np.cumsum(opens_tie) - 1]

    # Entries run from best to worst, so those above an entry lie between its order's start and its tie's.
    n_above = tie_start - order_start[owner]
    if n_above.sum() > MAX_PAIRS:
        raise UserError(
            f"The reviewers' scores order {n_above.sum():,} pairs of papers, and BOPA takes at most "
            f"{MAX_PAIRS:,}. Use the calibrated method."
        )
    worse = np.repeat(np.arange(len(item)), n_above)
    better = np.arange(len(worse)) - np.repeat(np.cumsum(n_above) - tie_start, n_above)
    distinct = item[better] != item[worse]
    better, worse = better[distinct], worse[distinct]

    n_items = scores.n_papers + (scores.cut is not None)
    above, below = item[better], item[worse]
    edges, edge_of = np.unique(
        np.concatenate([above * n_items + below, below * n_items + above]), return_inverse=True
    )
    place_in_tie = np.arange(len(item)) - tie_start
    return Orders(
        n_papers=scores.n_papers,
        n_items=n_items,
        above=above,
        below=below,
        owner=owner[worse],
        weight=np.sqrt(weight[better] * weight[worse]),
        edge_start=np.searchsorted(edges, np.arange(n_items + 1) * n_items),
        neighbour=(edges % n_items).astype(np.int32),
        edge_down=edge_of[: len(above)],
        edge_up=edge_of[len(above) :],
        order_start=order_start,
        tie_power=np.bincount(order_start[owner] + place_in_tie, minlength=len(item)) - 1,
        review_above=review[better],
        review_below=review[worse],
    )


def _entries(scores: Scores) -> tuple[np.ndarray, ...]:
    """Item, owner, value, weight and review of every order's entries, by owner and from best to worst."""
    item, owner = scores.paper.astype(np.int64), scores.reviewer.astype(np.int64)
    value, weight = scores.value.astype(float), scores.weights
    anonymous = owner == ANONYMOUS
    owner[anonymous] = scores.n_reviewers + np.arange(anonymous.sum())
    if scores.cut is not None:
        count = owner.max() + 1
        item = np.concatenate([item, np.full(count, scores.n_papers)])
        owner = np.concatenate([owner, np.arange(count)])
        value = np.concatenate([value, np.full(count, scores.cut)])
        weight = np.concatenate([weight, np.ones(count)])
    order = np.lexsort((item, -value, owner))
    return item[order], owner[order], value[order], weight[order], order.astype(np.int32)
