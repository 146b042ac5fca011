import numpy as np
import pytest

from inference.metrics import calibration_bins
from inference.pgpr import baselines
from inference.pgpr.data import Edition
from inference.pgpr.metrics import Bootstrap


def test_scores_match_a_case_worked_by_hand():
    label = np.array([1, 1, 1, 0, 0], bool)
    probability = np.array([0.95, 0.65, 0.25, 0.65, 0.75])
    scores = Bootstrap(np.arange(5), label).scores(probability)
    expected = {"accuracy": 2 / 5, "precision": 2 / 4, "recall": 2 / 3, "f1": 4 / 7, "auc": 2.5 / 6}
    expected["calibration"] = (0.05 + 0.3 + 0.75 + 0.75) / 5
    assert {name: score.value for name, score in scores.items()} == pytest.approx(expected)
    assert calibration_bins(probability, label)[1] == (0.65, 0.5, 2)


def test_intervals_count_papers_not_reviews():
    label = np.repeat(np.arange(400) % 2 == 0, 3)
    accuracy = Bootstrap(np.arange(1200) // 3, label).scores(np.ones(1200))["accuracy"]
    assert accuracy.high - accuracy.low == pytest.approx(2 * 1.96 * 0.5 / 400**0.5, rel=0.1)


def test_undefined_scores_are_left_out():
    scores = Bootstrap(np.arange(2), np.array([True, True])).scores(np.array([0.1, 0.2]))
    assert (scores["auc"], scores["precision"], scores["recall"].value) == (None, None, 0)


def test_weighted_means_give_a_missing_weight_the_venues_mean():
    venue = Edition(np.array([0, 0, 1]), np.array([2.0, -1, 1]), np.array([np.nan, 5, 1]), np.zeros((3, 4)))
    found = baselines.weighted_means(venue, quality=np.full(3, np.nan))
    assert {name: values[0] for name, values in found.items()} == {"plain": 0.5, "confidence": 1 / 8}
