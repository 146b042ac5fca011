"""A paper's chance without each review, from one run, beside real refits, and the time that it adds.

python -m benchmarks.rank_effects [--papers N] [--refits N] [--load N] [--iclr FOLDER]

The reviews are drawn at random from those of papers with a chance of 10 to 90%. Each refit has a seed of its
own, so its sampling error, of about 0.01, is in the figures.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.rank_accuracy import iclr_scores
from benchmarks.rank_venues import MODELS, simulate
from inference.bopa.methods import bopa, calibrated
from inference.bopa.result import Posterior
from inference.bopa.sampling import Plan
from inference.bopa.scores import Scores

Method = Callable[[Scores, Plan], Posterior]
METHODS: dict[str, Method] = {
    "calibrated": calibrated,
    "bopa": bopa,
    "bopa --reliability": partial(bopa, reliability=True),
}


def without(scores: Scores, review: int) -> Scores:
    columns = {name: np.delete(getattr(scores, name), review) for name in ("paper", "reviewer", "value")}
    return replace(
        scores, **columns, weight=None if scores.weight is None else np.delete(scores.weight, review)
    )


def timed(method: Method, scores: Scores, plan: Plan) -> tuple[Posterior, float]:
    start = time.process_time()
    return method(scores, plan), time.process_time() - start


def measure(label: str, method: Method, scores: Scores, slots: int, refits: int) -> None:
    method(scores, Plan(time_limit=0, review_effects=True))  # compile
    _, plain = timed(method, scores, Plan())
    posterior, seconds = timed(method, scores, Plan(review_effects=True))
    assert posterior.review_effects
    print(
        f"{label}: {plain:.1f} CPU s, and {seconds / plain - 1:+.0%} with the reviews' effects.", flush=True
    )
    chance = posterior.p_accept(slots)[scores.paper]
    estimate = (chance + posterior.review_effects.shift_at(slots)).clip(0, 1)
    near = np.flatnonzero((abs(chance - 0.5) < 0.4) & (scores.review_counts()[scores.paper] > 1))
    if len(chosen := np.random.default_rng(0).permutation(near)[:refits]):
        refitted = [method(without(scores, r), Plan(r + 1)).p_accept(slots)[scores.paper[r]] for r in chosen]
        error = abs(estimate[chosen] - refitted)
        print(
            f"  Off {len(chosen)} refits by {error.mean():.3f} on average and {error.max():.3f} at most. "
            f"The chance itself moves by {abs(chance[chosen] - refitted).mean():.3f}.",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--papers", type=int, default=752, help="of a simulated venue, with 4 reviews each")
    parser.add_argument("--load", type=int, default=5, help="reviews by each simulated reviewer")
    parser.add_argument("--iclr", type=Path, help="a year's folder, in place of the simulated venue")
    parser.add_argument("--refits", type=int, default=20)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    args = parser.parse_args()
    if args.iclr:
        venue, outcome = iclr_scores(args.iclr)
        places = int(np.nansum(outcome))
    else:
        size = args.papers, 4 * args.papers // args.load, 4 * args.papers
        venue, places = simulate(MODELS["NeurIPS 2014's variances"], 15, size)[0], args.papers // 4
    for name in args.methods:
        measure(name, METHODS[name], venue, places, args.refits)
