from dataclasses import replace

import numpy as np
import pytest

from benchmarks.rank_effects import METHODS, without
from benchmarks.rank_venues import Reviewers, simulate
from inference.bopa.sampling import Plan
from inference.bopa.scores import ANONYMOUS, Scores

SCORES, _ = simulate(Reviewers(offset_sd=0.5), 1, (40, 30, 120))
CASES = {
    "plain": SCORES,
    "anonymous": replace(SCORES, reviewer=np.full(120, ANONYMOUS)),
    "weighted": replace(SCORES, weight=np.random.default_rng(0).uniform(0.4, 1.6, 120)),
}


@pytest.mark.parametrize(
    ("name", "case"),
    [
        ("calibrated", "anonymous"),
        ("calibrated", "weighted"),
        ("bopa", "weighted"),
        ("bopa --reliability", "plain"),
    ],
)
def test_the_largest_effects_are_those_of_real_refits(name, case):
    method, scores = METHODS[name], CASES[case]
    posterior = method(scores, Plan(draws=600, review_effects=True))
    errors = []
    for slots, pick in ((10, np.argmax), (21, np.argmin)):
        shift = posterior.review_effects.shift_at(slots)
        review = pick(shift)
        paper = scores.paper[review]
        refitted = method(without(scores, review), Plan(1, draws=600)).p_accept(slots)[paper]
        assert abs(shift[review]) > 0.15
        errors.append(posterior.p_accept(slots)[paper] + shift[review] - refitted)
    assert np.mean(np.abs(errors)) < 0.06  # the extremes of short runs; `rank_effects` measures the mean


@pytest.mark.parametrize("name", ["calibrated", "bopa"])
def test_asking_for_the_effects_changes_no_draw(name):
    plain, asked = (METHODS[name](SCORES, Plan(draws=400, review_effects=wanted)) for wanted in (False, True))
    assert np.array_equal(plain.ranks, asked.ranks) and plain.review_effects is None
    assert not asked.review_effects.shift_at(0).any() and not asked.review_effects.shift_at(40).any()


@pytest.mark.parametrize("name", ["calibrated", "bopa"])
@pytest.mark.parametrize(
    ("paper", "value"), [([0], [5]), ([0, 0], [1, 9]), ([0, 1], [5, 5]), ([0, 1], [1, 9])]
)
def test_the_smallest_venues(name, paper, value):
    scores = Scores(np.array(paper), np.full(len(paper), ANONYMOUS), np.array(value, float), 5.0)
    posterior = METHODS[name](scores, Plan(time_limit=0, draws=40, review_effects=True))
    assert np.isfinite(posterior.review_effects.shift_at(1)).all()


def test_a_score_far_from_others_that_agree_closely_has_a_steady_effect():
    agreeing = [(7, 7, 8), (6, 7, 7), (6, 6, 6), (5, 6, 6), (4, 5, 5), (3, 4, 5)]
    papers = [(5, 5, 9)] * 3 + [(2, 2, 2), (1, 1, 2), (5, 6, 7)] + agreeing * 2
    scores = Scores(np.repeat(np.arange(18), 3), np.full(54, ANONYMOUS), np.ravel(papers).astype(float))
    refitted = METHODS["calibrated"](without(scores, 2), Plan(draws=600)).p_accept(9)[0]
    for seed in range(3):
        posterior = METHODS["calibrated"](scores, Plan(seed, draws=600, review_effects=True))
        found = posterior.p_accept(9)[:3] + posterior.review_effects.shift_at(9)[[2, 5, 8]]
        assert found == pytest.approx(refitted, abs=0.06)
