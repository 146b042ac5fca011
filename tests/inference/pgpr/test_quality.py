from dataclasses import replace

import numpy as np
import pytest

from benchmarks.pgpr_data import simulated_grades
from benchmarks.pgpr_quality import held_out_graders, public
from inference.metrics import krippendorff_alpha
from inference.pgpr.agreement import measure_agreement
from inference.pgpr.data import Gold, Grades, means
from inference.pgpr.quality import estimate_quality
from inference.pgpr.text_quality import learn_text_quality
from tests.inference.pgpr.editions import edition


def rmse(estimate, truth):
    return np.sqrt(np.mean((estimate - truth) ** 2))


@pytest.mark.parametrize(
    ("kind", "share"), [("random overall grade", 0.75), ("random criteria", 0.85), ("always 3", 1.0)]
)
def test_graders_who_ignore_the_review_are_seen_through(kind, share):
    grades, truth, bad = simulated_grades(kind, seed=0)
    found = estimate_quality(grades, len(truth))
    assert rmse(found.overall.mean, truth) < share * rmse(
        means(grades.review, grades.value, len(truth)), truth
    )
    assert 0.84 < np.mean((found.overall.low <= truth) & (truth <= found.overall.high)) < 0.95
    assert found.graders.p_ignores[bad].mean() > 0.7
    assert found.graders.p_ignores[~bad].mean() < 0.05
    assert found.graders.reliability[bad].mean() < found.graders.reliability[~bad].mean() / 3


def test_a_harsh_grader_is_corrected_for():
    grades, truth, _ = simulated_grades("none", seed=1, n_reviews=200)
    harsh = replace(grades, value=(grades.value - 0.7 * (grades.grader == 0)).clip(1, 4))
    before, after = (estimate_quality(g, len(truth)) for g in (grades, harsh))
    assert after.graders.bias[0] - before.graders.bias[0] == pytest.approx(-0.7, abs=0.2)
    assert rmse(after.overall.mean, before.overall.mean) < 0.06


def test_one_grade_never_makes_a_review_weak():
    grades, truth, _ = simulated_grades("none", seed=2, n_reviews=200, centre=2.2)
    once, twice, ungraded = 200, 201, 202
    more = Grades(
        np.r_[grades.review, once, twice, twice], np.r_[grades.grader, 0, 0, 1], np.r_[grades.value, 1, 1, 1]
    )
    found = estimate_quality(more, len(truth) + 3).overall
    assert found.high[once] < 2.5
    assert found.weak[[once, twice, ungraded]].tolist() == [False, True, False]
    assert np.isnan(found.mean[ungraded])


def test_one_rude_review_stands_out_on_a_criterion_where_the_rest_are_perfect():
    grades, truth, _ = simulated_grades("none", seed=3, n_reviews=100)
    unrated = np.full(len(grades), np.nan)
    criteria = np.column_stack([np.where(grades.review == 7, 1.0, 4.0), unrated])
    offensiveness, other = estimate_quality(replace(grades, criteria=criteria), len(truth)).criteria
    assert np.flatnonzero(offensiveness.weak).tolist() == [7]
    assert np.isnan(other.mean).all()


@pytest.mark.parametrize(
    ("review", "grader", "value"),
    [
        ([0], [0], [4]),
        (range(9), [0] * 9, [1, 2, 3] * 3),
        ([0, 1, 2] * 4, sorted([0, 1, 2, 3] * 3), [4] * 12),
    ],
    ids=["one grade", "one grader", "identical grades"],
)
def test_degenerate_grades_give_finite_results_near_the_grades(review, grader, value):
    grades = Grades(np.array(review), np.array(grader), np.array(value, float))
    found = estimate_quality(grades, max(review) + 1)
    assert all(
        np.isfinite(values).all() for part in (found.overall, found.graders) for values in vars(part).values()
    )
    assert found.overall.mean.mean() == pytest.approx(np.mean(value), abs=0.2)


def test_graders_who_use_the_scale_are_not_distrusted_beside_those_who_give_the_top_grade():
    rng = np.random.default_rng(0)
    opinion, bias = rng.normal(4.3, 1, 100), np.linspace(-0.8, 0.8, 10)
    review, grader = np.divmod(np.arange(1000), 10)
    value = (opinion[review] + bias[grader] + rng.normal(0, 0.6, 1000)).clip(1, 4)
    truth = (opinion[:, None, None] + bias[:, None] + rng.normal(0, 0.6, 500)).clip(1, 4).mean(axis=(1, 2))
    found = estimate_quality(Grades(review, grader, value), 100)
    assert rmse(found.overall.mean, truth) < 1.05 * rmse(means(review, value, 100), truth)
    assert found.graders.p_ignores[:5].max() < 0.1
    assert found.graders.bias == pytest.approx(means(grader, value - truth[review], 10), abs=0.12)


def test_gold_reviews_correct_what_the_whole_crowd_gets_wrong():
    grades, truth, _ = simulated_grades("none", seed=5, n_reviews=200, centre=2.4)
    kind = replace(grades, value=(grades.value + 0.5).clip(1, 4))
    gold = Gold(truth[:12], kind.where(kind.review < 12))
    blind, told = (estimate_quality(kind.where(kind.review >= 12), 200, gold=each) for each in (None, gold))
    covered = [np.mean(((q.low <= truth) & (truth <= q.high))[12:]) for q in (blind.overall, told.overall)]
    assert covered[0] < 0.5 < 0.85 < covered[1]
    assert told.gold.summary()["shift"] == pytest.approx(-0.5, abs=0.15)
    assert told.overall.weak.sum() > 2 * blind.overall.weak.sum()
    assert np.isnan(told.overall.mean[:12]).all()


def test_real_graders_who_were_held_out_fall_in_their_intervals(shared):
    assert 0.85 <= held_out_graders(*public("snow_affect", 0, 100, "sadness")[:1], 100, seed=0) <= 0.95


def test_alpha_follows_its_definition_by_pairs():
    rng = np.random.default_rng(0)
    review, value = rng.integers(15, size=40), rng.random(40)
    units = [value[review == n] for n in range(15) if (review == n).sum() > 1]
    paired = np.concatenate(units)
    within = sum(np.sum(np.subtract.outer(u, u) ** 2) / (len(u) - 1) for u in units) / len(paired)
    between = np.sum(np.subtract.outer(paired, paired) ** 2) / (len(paired) * (len(paired) - 1))
    assert krippendorff_alpha(review, value) == pytest.approx(1 - within / between)


def test_grades_without_signal_are_told_from_grades_with_it():
    grades, truth, _ = simulated_grades("none", seed=4, n_reviews=200)
    real = measure_agreement(grades, np.exp(truth))
    assert real.signal is True
    assert real.length_correlation > 0.7
    assert measure_agreement(grades.shuffled_within_graders(np.random.default_rng(0)), truth).signal is False
    assert measure_agreement(replace(grades, value=np.full(len(grades), 3.0)), truth).signal is False
    assert measure_agreement(replace(grades, grader=np.arange(len(grades))), truth).signal is True
    assert measure_agreement(grades.where(grades.grader == 0), truth).signal is None


def test_text_estimates_quality_only_where_it_beats_the_constant():
    venue, rng = edition(), np.random.default_rng(0)
    truth, hidden = 2.5 + (venue.counts[:, 0] - 900) / 80, np.arange(len(venue)) >= 120
    learned = learn_text_quality(
        [(venue, np.where(hidden, np.nan, truth + rng.normal(0, 0.2, len(venue))))], None
    )
    assert rmse(learned.predict(venue, None)[hidden], truth[hidden]) < 0.12
    noise = learn_text_quality([(venue, np.where(hidden, np.nan, rng.permutation(truth)))], None)
    assert not noise.useful
    assert np.isnan(noise.predict(venue, None)).all()


def test_an_earlier_editions_grades_serve_a_venue_without_any():
    earlier, venue = edition(1), edition(2)
    ungraded = (venue, np.full(len(venue), np.nan))
    learned = learn_text_quality([ungraded, (earlier, 2.5 + (earlier.counts[:, 0] - 900) / 80)], None)
    assert np.corrcoef(learned.predict(venue, None), venue.counts[:, 0])[0, 1] > 0.95
    assert learn_text_quality([ungraded], None) is None
