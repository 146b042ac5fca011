"""BOPA's part in `effects`. Leaving a review out takes its pairs' steps out of its paper's density."""

import math

import numpy as np

from inference.bopa.compiled import kernel
from inference.bopa.effects import Tally
from inference.bopa.orders import Orders
from inference.bopa.scores import Scores

# With more pairs than this, a review's weights would leave a single draw to speak for all, so they are
# flattened. Little is lost: the more neighbours a paper has, the less each of them feels it.
FULLY_WEIGHTED_PAIRS = 6


class ReviewPairs:
    """Each review's pairs, as edges of its own paper. The chains share it."""

    def __init__(self, orders: Orders, scores: Scores) -> None:
        self.orders, row_paper = orders, np.concatenate([scores.paper, np.arange(scores.n_papers)])
        self.rows = np.argsort(row_paper, kind="stable")[::-1].copy()  # a paper's own row comes first
        self.reverse = np.empty(len(orders.neighbour), np.int32)
        self.reverse[orders.edge_down], self.reverse[orders.edge_up] = orders.edge_up, orders.edge_down
        review = np.concatenate([orders.review_above, orders.review_below])
        ends = np.flatnonzero(review < len(scores.paper))  # the others are the borderline paper's
        ends = ends[np.argsort(review[ends], kind="stable")]
        self.start = np.searchsorted(review[ends], np.arange(len(row_paper) + 1))
        self.edge = np.concatenate([orders.edge_down, orders.edge_up])[ends].astype(np.int32)
        is_below, pair = np.divmod(ends, max(len(orders.above), 1))
        self.owner = orders.owner[pair].astype(np.int32)
        self.signed_weight = ((1 - 2 * is_below) * orders.weight[pair]).astype(np.float32)

    def tally_positions(self, tally: Tally, position: np.ndarray, net: np.ndarray, eta: np.ndarray) -> None:
        """Count one draw."""
        orders, rising = self.orders, np.argsort(position)
        graph = orders.edge_start, orders.neighbour, self.reverse, net
        pairs = self.start, self.edge, self.owner, self.signed_weight, eta
        thresholds = tally.thresholds(position[: orders.n_papers])
        _add_chances(
            position, rising, *graph, self.rows, tally.paper, *pairs, *thresholds, tally.weight, tally.inside
        )


@kernel
def _add_chances(
    position: np.ndarray,
    rising: np.ndarray,
    edge_start: np.ndarray,
    neighbour: np.ndarray,
    reverse: np.ndarray,
    net: np.ndarray,
    rows: np.ndarray,
    row_paper: np.ndarray,
    pair_start: np.ndarray,
    pair_edge: np.ndarray,
    pair_owner: np.ndarray,
    signed_weight: np.ndarray,
    eta: np.ndarray,
    last_in: np.ndarray,
    first_out: np.ndarray,
    weight: np.ndarray,
    inside: np.ndarray,
) -> None:
    # Going through the items from the lowest up numbers every paper's edges in order, without a sort.
    piece_above, seen = np.empty(len(net), np.int32), np.zeros(len(position), np.int32)
    for item in rising:
        for edge in range(edge_start[item], edge_start[item + 1]):
            seen[neighbour[edge]] += 1
            piece_above[reverse[edge]] = seen[neighbour[edge]]
    room, n_knots = len(position) + 2, len(last_in)
    bound, whole, step, density, mass = (
        np.empty(room),
        np.empty(room),
        np.empty(room),
        np.empty(room),
        np.empty(room),
    )
    knot_piece, knot_width = np.empty(n_knots, np.int32), np.empty(n_knots)
    paper, degree, log_whole = -1, 0, 0.0
    for row in rows:
        is_whole = row_paper[row] != paper
        if is_whole:
            paper = row_paper[row]
            degree = edge_start[paper + 1] - edge_start[paper]
            bound[0], bound[degree + 1], whole[0] = 0.0, 1.0, 0.0
            for edge in range(edge_start[paper], edge_start[paper + 1]):
                bound[piece_above[edge]], whole[piece_above[edge]] = position[neighbour[edge]], net[edge]
            piece = degree
            for knot in range(n_knots):
                threshold = first_out[knot] if position[paper] >= last_in[knot] else last_in[knot]
                while bound[piece] > threshold:
                    piece -= 1
                knot_piece[knot], knot_width[knot] = piece, bound[piece + 1] - threshold
        for piece in range(degree + 1):
            step[piece] = whole[piece]
        for pair in range(pair_start[row], pair_start[row + 1]):
            removed = signed_weight[pair] * eta[pair_owner[pair]]
            step[piece_above[pair_edge[pair]]] -= removed
            step[0] += max(removed, 0.0)
        peak = step[0]
        for piece in range(degree):
            step[piece + 1] += step[piece]
            peak = max(peak, step[piece + 1])
        total = 0.0
        for piece in range(degree, -1, -1):
            density[piece], mass[piece] = math.exp(step[piece] - peak), total
            total += density[piece] * (bound[piece + 1] - bound[piece])
        if is_whole:
            log_whole = peak + math.log(total)
        power = FULLY_WEIGHTED_PAIRS / max(pair_start[row + 1] - pair_start[row], FULLY_WEIGHTED_PAIRS)
        importance = math.exp(power * (peak + math.log(total) - log_whole))
        weight[row] += importance
        for knot in range(n_knots):
            piece = knot_piece[knot]
            inside[row, knot] += importance / total * (mass[piece] + density[piece] * knot_width[knot])
