"""On simulated reviews and graders."""

import numpy as np
import pytest

from benchmarks.concern_data import OVERALL, simulated_ratings, weigh
from grading.rubric import CRITERIA
from inference.concern.evidence import GradeLevels, Tally, posterior
from inference.concern.faults import SPECIFIC_KINDS, Opinion
from inference.concern.share import likeliest_share, share_interval
from inference.pgpr.data import Grades
from inference.pgpr.quality import GraderTraits


def opinion_of(concern, **strengths):
    specific = [[strengths.get(kind, 0.0) for kind in SPECIFIC_KINDS]] * len(concern)
    return Opinion(np.array(concern, float), np.array(specific))


def weighed(opinion, *ratings):
    """Each of `ratings` is one stranger's grade of one review: overall, or as the criteria that are not 4."""
    rows = [[r.get(key, 4) if isinstance(r, dict) else np.nan for key in CRITERIA] for r in ratings]
    criteria = np.array(rows, float).reshape(-1, len(CRITERIA))
    overall = [row @ OVERALL if isinstance(r, dict) else r for r, row in zip(ratings, criteria, strict=True)]
    grades = Grades(np.zeros(len(rows), int), np.arange(len(rows)), np.array(overall, float), criteria)
    return GradeLevels().weigh(Tally.of(grades, GraderTraits.of_strangers(len(rows)), 1), opinion)


def concern_after(opinion, *ratings):
    return posterior(opinion.prior, weighed(opinion, *ratings).log_ratio)[0]


def test_good_grades_clear_a_finding_and_poor_ones_confirm_it():
    rude, sound = opinion_of([0.8], tone=0.79), opinion_of([0.02])
    assert concern_after(rude) == 0.8
    assert concern_after(rude, {}, {}, {}) < 0.05 > concern_after(rude, 4, 3.5)
    assert concern_after(rude, {"offensiveness": 1}) > 0.95 < concern_after(rude, 1.5)
    assert concern_after(sound, *[{"offensiveness": 1}] * 3) > 0.9 < concern_after(sound, 1, 1.5)
    assert concern_after(sound, 1, 4, 4) < 0.05


def test_a_three_among_fours_is_no_fault():
    decent = {"length": 3, "justification": 3, "claims": 3}
    assert weighed(opinion_of([0.3]), decent, decent, decent).log_ratio[0] < -2.5


def test_a_finding_is_a_prior_on_its_own_criterion():
    complaint, place = {"offensiveness": 2}, CRITERIA.index("offensiveness")
    rude, mismatched = (opinion_of([0.5], **{kind: 0.49}) for kind in ("tone", "mismatch"))
    assert weighed(rude).criteria_before[0].argmax() == place
    assert weighed(mismatched).criteria_before[0].argmax() == CRITERIA.index("score")
    assert concern_after(rude, complaint) > concern_after(mismatched, complaint) + 0.2
    assert weighed(mismatched, complaint, complaint).criteria_after[0].argmax() == place


@pytest.mark.parametrize(("sound", "poor"), [(3.4, 1.8), (3.8, 2.2)], ids=["usual", "lenient"])
def test_the_share_of_poor_reviews_is_recovered_whatever_the_reader_thinks(sound, poor):
    rng = np.random.default_rng(0)
    is_poor = rng.random(400) < 0.2
    grades = simulated_ratings(np.tile(np.where(is_poor, poor, sound)[:, None], len(CRITERIA)), rng)
    opinion = opinion_of(rng.uniform(0.02, 0.1, 400))
    log_ratio = weigh(grades, opinion)
    low, high = share_interval(log_ratio)
    assert low < is_poor.mean() < high < low + 0.1
    assert likeliest_share(log_ratio) == pytest.approx(is_poor.mean(), abs=0.03)
    assert np.mean((posterior(opinion.prior, log_ratio) > 0.5) == is_poor) > 0.93


@pytest.mark.parametrize("usual", [2.9, 3.2])
def test_where_quality_is_a_matter_of_degree_poor_means_below_the_middle_of_the_scale(usual):
    rng = np.random.default_rng(0)
    merit = rng.normal(usual, 0.5, 500)
    grades = simulated_ratings(np.tile(merit[:, None], len(CRITERIA)), rng)
    share = likeliest_share(weigh(grades, opinion_of([0.1] * 500)))
    assert share == pytest.approx(np.mean(merit < 2.5), abs=0.05)


def test_a_grader_of_everything_counts_by_their_bias_and_reliability_against_the_others():
    rng = np.random.default_rng(1)
    merit, opinion = np.where(np.arange(200) % 5, 3.2, 1.7), opinion_of([0.2] * 200)
    people = simulated_ratings(np.tile(merit[:100, None], len(CRITERIA)), rng, n_graders=9)

    def evidence_on_the_rest(values):
        review, grader = np.r_[people.review, np.arange(200)], np.r_[people.grader, [9] * 200]
        return weigh(Grades(review, grader, np.r_[people.value, values.clip(1, 4)]), opinion)[100:]

    harsh = evidence_on_the_rest(merit - 0.7 + rng.normal(0, 0.2, 200))
    assert np.mean((harsh > 0) == (merit[100:] < 2)) > 0.95
    assert np.abs(evidence_on_the_rest(rng.uniform(1, 4, 200))).max() < 0.5
