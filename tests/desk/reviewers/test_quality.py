import numpy as np
import pytest

from desk.reviewers.grading_done import in_bands
from desk.reviewers.quality import fit_prior


@pytest.mark.parametrize("between", [0.15, 0.6])
def test_intervals_cover_and_beat_the_plain_mean_on_simulated_reviewers(between):
    rng, variance, noise = np.random.default_rng(0), 0.16, 0.3**2
    truth = rng.normal(2.6, np.sqrt(between * variance), 800)
    people, plain = [], []
    for usual in truth:
        grades = rng.normal(usual, np.sqrt((1 - between) * variance + noise), rng.integers(1, 6))
        posterior = 1 / (1 / variance + 1 / noise)
        people.append([(2.6 + (grade - 2.6) * posterior / noise, posterior**0.5) for grade in grades])
        plain.append(grades.mean())
    prior = fit_prior(people)
    mean, low, high = np.array([prior.quality(person) for person in people]).T
    assert 0.85 < np.mean((low <= truth) & (truth <= high)) < 0.95
    assert np.std(mean - truth) < 0.9 * np.std(plain - truth)


def test_nothing_is_said_of_the_ungraded_and_one_review_is_enough_to_fit():
    prior = fit_prior([[], [(3.0, 0.3)]])
    assert fit_prior([[]]) is None and prior.quality([]) is None
    assert prior.quality([(3.0, 0.3)]).low < 3 < prior.quality([(3.0, 0.3)]).high


def test_no_band_of_grading_singles_anyone_out():
    assert set(in_bands({1: 2, 2: 7, 3: 60}).values()) == {"1 or more"}
    bands = in_bands(dict(enumerate([3] * 5 + [7] + [12] * 4 + [60])))
    assert (bands[0], bands[5], bands[10]) == ("1 to 4", "5 or more", "5 or more")
