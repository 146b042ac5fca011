"""BOPA's posterior again, for very many items with whole pair weights, as graded reviews are.

`mallows` draws a position exactly, which takes a sort and an exponential for each neighbour. Here a position
moves among evenly spaced points that include its present one. Counting the neighbours between the points
needs no sort, and a table gives the densities. Any spacing that is chosen without looking at the position
keeps the posterior (Liu and Sabatti 2000). It changes at each sweep, so that every position can be reached.

The new point tends to lie opposite the old one in the item's distribution. That cancels what one sweep
remembers of the last, so every sweep is worth a draw.
"""

from typing import NamedTuple

import numpy as np

from inference.bopa.compiled import kernel
from inference.bopa.orders import Orders
from inference.bopa.sampling import Draws

# An item has about POINTS × (its neighbours + SPARE_POINTS) points. Fewer would pin the best and worst items.
POINTS, SPARE_POINTS = 1.25, 6
# How far the new quantile may lie from the old one's opposite. With none, the tails would never mix.
JITTER = 0.5
_DENSITY = np.exp(-np.arange(80, dtype=np.float32))
_LAST_POSITION = np.float32(1 - 2**-23)


class Graph(NamedTuple):
    """The edges of `Orders`, in the narrow types that keep a sweep in the cache."""

    edge_start: np.ndarray
    neighbour: np.ndarray
    net: np.ndarray

    @classmethod
    def of(cls, orders: Orders) -> "Graph":
        start, neighbour = (part.astype(np.uint32) for part in (orders.edge_start, orders.neighbour))
        return cls(start, neighbour, np.rint(orders.net_weights()).astype(np.int32))


class LatticeChain:
    def __init__(self, graph: Graph, rng: np.random.Generator) -> None:
        self.graph, self.rng = graph, rng
        self.position = rng.random(len(graph.edge_start) - 1, np.float32)
        room = int(1.25 * POINTS * (np.diff(graph.edge_start).max() + SPARE_POINTS)) + 4
        self.level, self.mass_below = np.zeros(room, np.int32), np.empty(room, np.float32)

    def advance(self, draws: int, thin: int) -> Draws:
        positions = np.empty((draws, len(self.position)), np.float32)
        for draw in range(draws):
            for fineness in POINTS * self.rng.uniform(0.75, 1.25, thin):
                _sweep(*self.graph, self.position, fineness, self.level, self.mass_below, _DENSITY, self.rng)
            positions[draw] = self.position
        return Draws(positions, {}, {})


@kernel
def _sweep(
    edge_start: np.ndarray,
    neighbour: np.ndarray,
    net: np.ndarray,
    position: np.ndarray,
    fineness: float,
    level: np.ndarray,
    mass_below: np.ndarray,
    density: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """`level` is all zeros before and after. Indexes are unsigned, which spares a test for negative ones."""
    one = np.uint32(1)
    for item in range(len(position)):
        first, end = edge_start[item], edge_start[item + 1]
        # Point k lies at (k + offset) / scale.
        scale = np.float32((end - first + SPARE_POINTS) * fineness)
        here = np.uint32(position[item] * scale)
        offset = position[item] * scale - np.float32(here)
        ahead = np.float32(1) - offset
        count = max(np.uint32(scale + ahead), here + one)
        for edge in range(first, end):
            level[np.uint32(position[neighbour[edge]] * scale + ahead)] += net[edge]
        height, peak = 0, level[0]
        for point in range(count):
            height += level[point]
            level[point], peak = height, max(peak, height)
        total = np.float32(0)
        for point in range(count):
            mass_below[point] = total
            total += density[np.uint32(min(peak - level[point], len(density) - 1))]
            level[point] = 0
        mass_below[count], level[count], level[count + one] = total, 0, 0
        within = rng.random() * 2**20
        jitter = within - int(within)  # one random number serves as two
        quantile = (mass_below[here] + (mass_below[here + one] - mass_below[here]) * within / 2**20) / total
        opposite = abs(1 - quantile + JITTER * (2 * jitter - 1))
        target, chosen = np.float32(min(opposite, 2 - opposite) * total), -1
        for point in range(count):
            chosen += mass_below[point] <= target
        position[item] = min(max((np.float32(chosen) + offset) / scale, np.float32(0)), _LAST_POSITION)
