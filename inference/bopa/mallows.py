"""BOPA's posterior (Joachims and Raman), sampled by Gibbs steps on hidden positions.

Each item has a position, uniform on (0, 1) a priori, and the ranking is their order, highest first. That
leaves the prior over rankings uniform. Given the rest, a paper's density is constant between one neighbour
and the next, so it can be drawn exactly and may cross the whole ranking in one step.

The sorts are written out because they are most of a sweep's work: `benchmarks.rank_sorts` times them.
"""

import math

import numpy as np

from inference.bopa.compiled import helper, kernel
from inference.bopa.effects import Tally
from inference.bopa.mallows_effects import ReviewPairs
from inference.bopa.orders import Orders
from inference.bopa.sampling import Draws

RELIABILITY_SHAPE = 10.0  # of a Gamma prior with mean 1
_SHORT_LIST = 48


class MallowsChain:
    def __init__(
        self,
        orders: Orders,
        n_reliabilities: int | None,
        rng: np.random.Generator,
        effects: tuple[ReviewPairs, Tally] | None = None,
    ) -> None:
        """With `n_reliabilities`, sample every order's reliability and report that many of them."""
        self.effects = effects
        self.orders, self.n_reliabilities, self.rng = orders, n_reliabilities, rng
        self.position = rng.random(orders.n_items)
        self.net = orders.net_weights()
        self.eta = np.ones(len(orders.order_start) - 1)

    def advance(self, draws: int, thin: int) -> Draws:
        orders, papers = self.orders, self.orders.n_papers
        positions = np.empty((draws, orders.n_items))
        etas = np.empty((draws, self.n_reliabilities or 0))
        for draw in range(draws):
            if self.n_reliabilities is None:
                self._move_papers(thin)
            else:
                for _ in range(thin):
                    self._move_papers(1)
                    self._move_reliabilities()
            positions[draw], etas[draw] = self.position, self.eta[: etas.shape[1]]
            if self.effects and Tally.is_due(draw, draws):
                pairs, tally = self.effects
                pairs.tally_positions(tally, self.position, self.net, self.eta)
        shared = {}
        if orders.n_items > papers:
            shared["borderline"] = (positions[:, :papers] > positions[:, papers:]).sum(axis=1)
        return Draws(positions[:, :papers], shared, {"reliability": etas} if etas.size else {})

    def _move_papers(self, sweeps: int) -> None:
        orders = self.orders
        _sweep(
            orders.n_papers, orders.edge_start, orders.neighbour, self.net, self.position, sweeps, self.rng
        )

    def _move_reliabilities(self) -> None:
        o = self.orders
        pairs = o.above, o.below, o.owner, o.edge_down, o.edge_up, o.order_start, o.tie_power
        _update_reliabilities(*pairs, self.position, self.eta, self.net, self.rng)


@kernel
def _sweep(
    n_papers: int,
    edge_start: np.ndarray,
    neighbour: np.ndarray,
    net: np.ndarray,
    position: np.ndarray,
    sweeps: int,
    rng: np.random.Generator,
) -> None:
    room = len(position) + 2
    bound, step, mass = np.empty(room), np.empty(room), np.empty(room)
    order, bucket_end = np.empty(room, np.int64), np.empty(room, np.int64)
    for _ in range(sweeps):
        for paper in range(n_papers):
            first = edge_start[paper]
            degree = edge_start[paper + 1] - first
            for k in range(degree):
                mass[k] = position[neighbour[first + k]]
            _argsort(mass, degree, order)
            bound[0], bound[degree + 1], step[0] = 0.0, 1.0, 0.0
            peak = 0.0
            for k in range(degree):
                bound[k + 1] = mass[order[k]]
                step[k + 1] = step[k] + net[first + order[k]]
                peak = max(peak, step[k + 1])
            total = 0.0
            for k in range(degree + 1):
                total += (bound[k + 1] - bound[k]) * math.exp(step[k] - peak)
                mass[k] = total
            target, piece = rng.random() * total, 0
            for k in range(degree):
                piece += mass[k] <= target
            position[paper] = bound[piece] + rng.random() * (bound[piece + 1] - bound[piece])
        _respace(position, order, bucket_end, mass, rng)


@helper
def _argsort(values: np.ndarray, count: int, order: np.ndarray) -> None:
    """Write the order of values[:count]. Short lists are ranked by counting, which has no branch to miss."""
    if count <= _SHORT_LIST:
        checksum = 0
        for k in range(count):
            lower = 0
            for other in range(count):
                lower += values[other] < values[k]
            order[lower] = k
            checksum += lower
        if checksum == count * (count - 1) // 2:  # it falls short if two values are equal
            return
    for k in range(count):
        order[k] = k
    gap = count
    while gap > 1:
        gap = max(gap * 5 // 11, 1)
        _insertion_pass(values, count, order, gap)


@helper
def _insertion_pass(values: np.ndarray, count: int, order: np.ndarray, gap: int) -> None:
    for k in range(gap, count):
        moved, place = order[k], k
        while place >= gap and values[order[place - gap]] > values[moved]:
            order[place] = order[place - gap]
            place -= gap
        order[place] = moved


@helper
def _bucket_argsort(position: np.ndarray, order: np.ndarray, end: np.ndarray) -> None:
    """Write the order of the positions. They are near uniform, so this takes linear time."""
    count = len(position)
    for k in range(count + 1):
        end[k] = 0
    for item in range(count):
        end[int(position[item] * count)] += 1
    for k in range(count):
        end[k + 1] += end[k]
    for item in range(count):
        bucket = int(position[item] * count)
        end[bucket] -= 1
        order[end[bucket]] = item
    _insertion_pass(position, count, order, np.int64(1))  # type: ignore[arg-type]


@helper
def _respace(
    position: np.ndarray, order: np.ndarray, end: np.ndarray, spacing: np.ndarray, rng: np.random.Generator
) -> None:
    """Redraw the positions as sorted uniforms, keeping their order. The borderline paper moves only here."""
    count = len(position)
    _bucket_argsort(position, order, end)
    total = 0.0
    for k in range(count + 1):
        total -= math.log(1.0 - rng.random())
        spacing[k] = total
    for k in range(count):
        position[order[k]] = spacing[k] / total


@kernel
def _update_reliabilities(
    above: np.ndarray,
    below: np.ndarray,
    owner: np.ndarray,
    edge_down: np.ndarray,
    edge_up: np.ndarray,
    order_start: np.ndarray,
    tie_power: np.ndarray,
    position: np.ndarray,
    eta: np.ndarray,
    net: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """One Metropolis step on each log reliability, then the net weights that follow from them."""
    pair = 0
    for g in range(len(eta)):
        reversed_pairs = 0
        while pair < len(owner) and owner[pair] == g:
            reversed_pairs += position[above[pair]] < position[below[pair]]
            pair += 1
        size = order_start[g + 1] - order_start[g]
        log_step = (rng.random() - 0.5) * 7 / math.sqrt(RELIABILITY_SHAPE + size)
        old, new = eta[g], eta[g] * math.exp(log_step)
        log_ratio = RELIABILITY_SHAPE * log_step - (RELIABILITY_SHAPE + reversed_pairs) * (new - old)
        old_base, new_base = math.exp(-old), math.exp(-new)
        old_power, new_power = 1.0, 1.0
        for entry in range(order_start[g], order_start[g + 1]):
            old_power, new_power = old_power * old_base, new_power * new_base
            log_ratio += tie_power[entry] * math.log((1 - new_power) / (1 - old_power))
        if rng.random() < math.exp(log_ratio):
            eta[g] = new
    for edge in range(len(net)):
        net[edge] = 0.0
    for pair in range(len(owner)):
        net[edge_down[pair]] += eta[owner[pair]]
        net[edge_up[pair]] -= eta[owner[pair]]
