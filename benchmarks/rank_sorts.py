"""BOPA's sweep with its own sorts, beside the same sweep with numba's `np.argsort`, on a simulated venue."""

import time
from unittest.mock import patch

import numba
import numpy as np

from benchmarks.rank_venues import MODELS, simulate
from inference.bopa import mallows
from inference.bopa.compiled import _OPTIONS, helper
from inference.bopa.orders import weak_orders

SWEEPS = 1000


@helper
def library_argsort(values: np.ndarray, count: int, order: np.ndarray) -> None:
    order[:count] = np.argsort(values[:count])


@helper
def library_bucket_argsort(position: np.ndarray, order: np.ndarray, end: np.ndarray) -> None:
    order[: len(position)] = np.argsort(position)


def cpu_seconds(**sorts: object) -> float:
    orders = weak_orders(simulate(MODELS["NeurIPS 2014's variances"], seed=2015)[0])
    rng = np.random.default_rng(0)
    state = (
        orders.n_papers,
        orders.edge_start,
        orders.neighbour,
        orders.net_weights(),
        rng.random(orders.n_items),
    )
    # Compiled afresh, since numba fixes a function's callees when it compiles it.
    with patch.multiple(mallows, _respace=helper(mallows._respace.py_func), **sorts):
        sweep = numba.njit(**_OPTIONS)(mallows._sweep.py_func)
        sweep(*state, 10, rng)
    start = time.process_time()
    sweep(*state, SWEEPS, rng)
    return time.process_time() - start


def main() -> None:
    own = cpu_seconds()
    print(f"Own sorts: {own:.2f} CPU s for {SWEEPS:,} sweeps")
    for name, sort in {"_argsort": library_argsort, "_bucket_argsort": library_bucket_argsort}.items():
        print(f"np.argsort in place of {name}: {cpu_seconds(**{name: sort}) / own:.2f} times as long")


if __name__ == "__main__":
    main()
