import numpy as np
import pytest
from arviz_stats.base import array_stats

from benchmarks.rank_venues import Reviewers, simulate
from inference.bopa.diagnostics import rhat_and_ess
from inference.bopa.methods import bopa, calibrated
from inference.bopa.sampling import Draws, Plan, sample

SCORES, _ = simulate(Reviewers(), 0, (20, 10, 60))


@pytest.mark.parametrize("method", [bopa, calibrated])
def test_the_seed_alone_decides_the_output(method, monkeypatch):
    first, other = (method(SCORES, Plan(seed, draws=400)).ranks for seed in (1, 2))
    monkeypatch.setattr("os.cpu_count", lambda: 1)
    assert np.array_equal(first, method(SCORES, Plan(1, draws=400)).ranks)
    assert not np.array_equal(first, other)


def test_diagnostics_agree_with_arviz():
    rng = np.random.default_rng(0)
    draws = rng.normal(size=(4, 600, 6))
    for step in range(1, 600):
        draws[:, step] += [0, 0.5, 0.9, -0.3, 0.5, 0] * draws[:, step - 1]
    draws[:, :, 4] = draws[:, :, 4].round()  # ties, as ranks have
    draws[0, :, 5] *= 3  # only the folded R-hat sees this
    draws = draws.astype(np.float32)
    rhat, ess = rhat_and_ess(draws)

    assert rhat == pytest.approx(array_stats.rhat(draws, chain_axis=0, draw_axis=1), abs=1e-4)
    assert ess == pytest.approx(array_stats.ess(draws, chain_axis=0, draw_axis=1), rel=0.01)
    assert rhat[5] > 1.1


class SlowVariance:
    """Its papers mix at once, and its one shared quantity only over `memory` sweeps."""

    def __init__(self, rng, memory):
        self.rng, self.memory, self.value = rng, memory, rng.normal()

    def advance(self, draws, thin):
        kept, values = np.exp(-thin / self.memory), []
        for _ in range(draws):
            self.value = kept * self.value + np.sqrt(1 - kept**2) * self.rng.normal()
            values.append(self.value)
        return Draws(self.rng.random((draws, 5)), {"variance": np.array(values)}, {})


def test_samples_on_in_the_same_memory_until_the_shared_quantities_converge_too():
    quick, slow = (sample(lambda rng, m=m: SlowVariance(rng, m), 5, 1, Plan(draws=400)) for m in (0.1, 50))
    assert quick.convergence.reached and slow.convergence.reached
    assert slow.sweeps > 10 * quick.sweeps
    assert slow.ranks.shape == quick.ranks.shape


def test_stops_at_the_time_limit_and_says_that_it_did_not_converge():
    posterior = sample(lambda rng: SlowVariance(rng, np.inf), 5, 1, Plan(time_limit=0.2))
    assert not posterior.convergence.reached
    assert posterior.p_accept(2).sum() == pytest.approx(2)
