import numpy as np
import pytest
from scipy.stats import binomtest

from benchmarks.rank_venues import Reviewers, simulate
from inference.bopa.comparison import calibration, compare, mcnemar
from inference.bopa.methods import bopa
from inference.bopa.sampling import Plan
from inference.bopa.standings import Standings, expected_wrong, rank_entropy, share_in_top

SCORES, QUALITY = simulate(Reviewers(offset_sd=1), 3, (200, 100, 600))


@pytest.fixture(scope="module")
def posterior():
    return bopa(SCORES, Plan(draws=500))


@pytest.fixture(scope="module")
def standings(posterior):
    return Standings.of(posterior, SCORES, 40, np.arange(200))


@pytest.mark.parametrize("slots", [1, 25, 199, 200, 70_000])
def test_other_slots_need_no_draws(posterior, standings, slots):
    exact = posterior.p_accept(slots)[standings.paper]
    assert standings.with_slots(slots).p_accept == pytest.approx(exact, abs=0.0026)


def test_hidden_papers_leave_no_trace(posterior, standings):
    hidden = np.isin(np.arange(200), [0, 1, 2, 5, 39, 41, 150])
    seen = standings.without(hidden)
    among_the_rest = posterior.draws[:, seen.paper].argsort(axis=1).argsort(axis=1) + 1

    assert seen.p_accept == pytest.approx((among_the_rest <= 40).mean(axis=0), abs=0.02)
    assert seen.p_accept.sum() == pytest.approx(40, abs=0.1)
    assert seen.with_slots(10).p_accept.sum() == pytest.approx(10, abs=0.1)
    assert seen.mean_rank == pytest.approx(among_the_rest.mean(axis=0), abs=1)
    assert seen.rank_hi.max() <= 193 and seen.rank_quantiles(192).max() == 193
    assert len(standings.without(np.ones(200, bool))) == 0


def test_a_tie_in_the_mean_score_shares_the_last_slots():
    assert share_in_top(np.array([3.0, 5, 3, 1, 3]), 3) == pytest.approx([2 / 3, 1, 2 / 3, 0, 2 / 3])


def test_disagreements_are_on_the_other_side_of_the_mean_scores_line(standings):
    last_in = np.sort(standings.mean_score)[-40]
    marked, above = standings.disagrees_with_mean(), standings.above_line()
    untied = standings.mean_score != last_in
    assert np.array_equal(marked[untied], ((standings.mean_score > last_in) != above)[untied])
    assert marked.any()


def test_entropy_and_expected_errors():
    assert rank_entropy(np.full(200, 7)) == 0
    assert rank_entropy(np.repeat([1, 2, 3, 4], 50)) == pytest.approx(2)
    assert rank_entropy(np.linspace(1, 1024, 200).astype(int)) == pytest.approx(10, abs=0.1)
    assert expected_wrong(np.array([0.1, 0.5, 0.8, 1])) == pytest.approx(0.8)


def test_comparison_counts_only_decided_papers(standings):
    outcome = standings.above_line().astype(float)
    outcome[[0, 100]], outcome[[1, 2, 101]] = [0, 1], np.nan
    result = compare(standings, outcome, standings.mean_score, cut=0)

    assert (result.decided, result.accepted) == (197, 38)
    assert vars(result.ranking) == {
        "true_accept": 37,
        "missed_accept": 1,
        "false_accept": 1,
        "true_reject": 158,
    }
    assert result.mean_score.wrong > 10 and result.mcnemar_p < 0.01
    assert result.equal_mean_auc > 0.6


def test_mcnemar_and_calibration_match_scipy():
    first = np.arange(30) < 20
    assert mcnemar(first, ~first) == pytest.approx(binomtest(10, 30).pvalue)
    assert mcnemar(first, first) == 1
    (only,) = calibration(np.full(30, 1.0), first)
    assert (only.low, only.high) == pytest.approx(binomtest(20, 30).proportion_ci(method="wilson"), abs=1e-4)
