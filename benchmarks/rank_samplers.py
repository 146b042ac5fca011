"""Effective samples per CPU second at KDD 2015's size, on a simulated venue.

python -m benchmarks.rank_samplers bopa              beside the paper's Algorithm 1
python -m benchmarks.rank_samplers calibrated [N]    beside N chains of it in NumPyro (pip install numpyro)
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from arviz_stats.base import array_stats

from benchmarks.rank_venues import MODELS, simulate
from inference.bopa import algorithm1, probit
from inference.bopa.methods import bopa, calibrated
from inference.bopa.orders import weak_orders
from inference.bopa.sampling import CHAINS, Plan

SCORES, _ = simulate(MODELS["NeurIPS 2014's variances"], seed=2015)


def measure(label: str, run: Callable[[], np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """ArviZ's ESS per CPU second, and the draws, of a run that returns chains × draws × quantities."""
    start = time.process_time()
    draws = run()
    seconds = time.process_time() - start
    ess = array_stats.ess(draws, chain_axis=0, draw_axis=1)
    rhat = array_stats.rhat(draws, chain_axis=0, draw_axis=1)
    if np.isnan(rhat).any():  # ArviZ would credit such a chain with every one of its draws
        sys.exit(f"{label} never moved.")
    print(
        f"{label}: {seconds:.1f} CPU s, ESS median {np.median(ess):.1f} and least {ess.min():.1f}, "
        f"worst R-hat {rhat.max():.3f}",
        flush=True,
    )
    return ess / seconds, draws


def beside_algorithm_1() -> None:
    orders, rng = weak_orders(SCORES), np.random.default_rng(0)
    bopa(SCORES, Plan(time_limit=0))  # compile both
    algorithm1.sample(orders, rng, draws=1, burn_in=1)
    ours, _ = measure("BOPA", lambda: bopa(SCORES, Plan()).ranks)
    # The paper's 510,000 steps a chain. Keeping one in 100 loses nothing, as they are so alike.
    theirs, _ = measure(
        "Algorithm 1",
        lambda: np.stack([algorithm1.sample(orders, rng, draws=5000, thin=100) for _ in range(2)]),
    )
    print(f"Median ESS per CPU second: {np.median(ours) / np.median(theirs):,.0f} times Algorithm 1's")


def numpyro_model(data: probit.Ratings) -> None:
    import jax.numpy as jnp
    import numpyro
    import numpyro.distributions as dist
    from jax.scipy.special import ndtr

    def normal(name: str, size: int) -> Any:  # non-centred, as NUTS likes it
        sd = numpyro.sample(f"{name}_sd", dist.HalfNormal(probit.SD_PRIOR))
        return sd, numpyro.deterministic(name, sd * numpyro.sample(f"{name}_z", dist.Normal().expand([size])))

    (quality_sd, quality), (_, leniency) = (
        normal("quality", SCORES.n_papers),
        normal("leniency", len(data.load)),
    )
    spread = numpyro.sample("precision_sd", dist.TruncatedNormal(0, probit.PRECISION_SD_PRIOR, low=0, high=1))
    shape = 1 / (spread**2 + probit.MIN_PRECISION_SD**2)
    # A Gamma on a standardised log scale, which spares NUTS the funnel.
    z = numpyro.sample("precision_z", dist.ImproperUniform(dist.constraints.real, (), (len(data.load),)))
    precision = jnp.exp(z / jnp.sqrt(shape))
    log_jacobian = jnp.log(precision) - jnp.log(shape) / 2
    numpyro.factor("precision", dist.Gamma(shape, shape).log_prob(precision) + log_jacobian)
    ordered = dist.ImproperUniform(dist.constraints.ordered_vector, (), (len(data.level_count) - 1,))
    cuts = numpyro.sample("cuts", ordered)
    numpyro.factor("cut_prior", dist.Normal(0, probit.CUT_PRIOR * jnp.sqrt(1 + quality_sd**2)).log_prob(cuts))
    edges = jnp.concatenate([jnp.array([-1e3]), cuts, jnp.array([1e3])])
    mean, root = quality[data.paper] + leniency[data.reviewer], jnp.sqrt(precision)[data.reviewer]
    low, high = (edges[data.level] - mean) * root, (edges[data.level + 1] - mean) * root
    flip = jnp.where(low + high > 0, -1.0, 1.0)  # take the difference in the accurate tail
    numpyro.factor("scores", jnp.log(jnp.abs(ndtr(flip * high) - ndtr(flip * low)) + 1e-300))


def beside_numpyro(chains: int = CHAINS) -> None:
    import jax
    from numpyro.infer import MCMC, NUTS

    jax.config.update("jax_enable_x64", True)
    data = probit.ratings(SCORES)
    names = [*(f"cut_{k}" for k in range(1, len(data.level_count))), *probit.SPREADS]

    def ours() -> np.ndarray:
        posterior = calibrated(SCORES, Plan())
        return np.dstack([posterior.ranks, *(posterior.shared[name] for name in names)])

    def one_chain(key: Any) -> dict[str, Any]:
        mcmc = MCMC(NUTS(lambda: numpyro_model(data)), num_warmup=500, num_samples=1000, progress_bar=False)
        mcmc.run(key)
        return mcmc.get_samples()

    keys, start = jax.random.split(jax.random.key(0), chains), time.process_time()
    compiled = jax.jit(one_chain).lower(keys[0]).compile()
    print(f"NumPyro compiles in {time.process_time() - start:.1f} CPU s, which no figure below counts")

    def theirs() -> np.ndarray:
        runs = [compiled(key) for key in keys]
        draws = {name: np.stack([run[name] for run in runs]) for name in runs[0]}
        ranks = np.argsort(np.argsort(-draws["quality"])) + 1
        return np.dstack([ranks, draws["cuts"], *(draws[name] for name in probit.SPREADS)])

    calibrated(SCORES, Plan(time_limit=0))  # compile ours too
    (our_rate, our_draws), (their_rate, their_draws) = measure("Calibrated", ours), measure("NumPyro", theirs)
    print(f"Least ESS per CPU second: {our_rate.min() / their_rate.min():.1f} times NumPyro's")
    gap = abs(our_draws.mean(axis=(0, 1)) - their_draws.mean(axis=(0, 1))) / their_draws.std(axis=(0, 1))
    print(f"Posterior means differ by at most {gap.max():.2f} sd")


if __name__ == "__main__":
    {"bopa": beside_algorithm_1, "calibrated": beside_numpyro}[sys.argv[1]](*map(int, sys.argv[2:]))
