import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logit

from inference.pgpr import baselines
from inference.pgpr.data import Grades
from inference.pgpr.explain import CAUSES, OWN_TEXT, explain
from inference.pgpr.features import standardised
from inference.pgpr.model import Learner, Model, learn_from_decisions
from inference.pgpr.model_file import Source, TrainedModel
from inference.pgpr.provenance import paper_hashes, same_venue
from inference.pgpr.relevance import LEVELS
from jobs.errors import UserError
from tests.inference.pgpr.editions import accuracy, edition, graded, of_texts, with_telling_text

START = Model.untrained(0)


def test_without_history_the_scores_give_a_sensible_start():
    venue = edition()
    predicted = Learner(venue.undecided(), [], START).before_grades()
    assert accuracy(predicted, venue) > accuracy(baselines.mean_score_rule(venue), venue) - 0.03


def test_history_and_slots_each_teach_where_the_line_falls():
    venue, history = edition(1, line=0.9), [edition(2, line=0.9)]
    untaught = accuracy(Learner(venue.undecided(), [], START).before_grades(), venue)
    assert accuracy(Learner(venue.undecided(), history, START).before_grades(), venue) > untaught + 0.05
    assert accuracy(Learner(venue, [], START).before_grades(), venue) > untaught + 0.05


def test_history_on_another_scale_teaches_the_same():
    venue, earlier = edition(1), edition(2)
    rescaled = replace(earlier, margin=earlier.margin * 10, confidence=earlier.confidence * 20 - 7)
    first, second = (Learner(venue, [history], START).before_grades() for history in (earlier, rescaled))
    assert first == pytest.approx(second, abs=0.01)


def test_a_venues_own_decisions_change_nothing():
    venue = graded(edition(1), np.linspace(1, 4, 450))
    results = [
        Learner(version, [edition(2)], START).with_grades(venue.grades).mean
        for version in (venue, replace(venue, accepted=None), replace(venue, accepted=1 - venue.accepted))
    ]
    assert all(np.array_equal(results[0], other) for other in results[1:])


def test_telling_text_is_learned_and_its_sentence_is_shown():
    venue, earlier = with_telling_text(edition(1), 1), with_telling_text(edition(2, papers=400), 2)
    learner = Learner(venue, [earlier], START)
    without_text = baselines.features_only(venue, [earlier], START)
    assert accuracy(learner.before_grades(), venue) > accuracy(without_text, venue) + 0.05

    shown = explain(learner)
    assert np.mean([np.abs(shown.of_sentences(n)).argmax() == 2 for n in range(len(venue))]) > 0.9
    assert shown.of_sentences(5).sum() == pytest.approx(shown.causes[5, CAUSES.index(OWN_TEXT)])
    assert np.ptp(logit(learner.before_grades()) - shown.causes.sum(axis=1)) < 0.02


def test_grades_that_know_the_outcome_help_and_shuffled_ones_do_not():
    venue = edition(1)
    venue = graded(venue, 1.5 + 2 * venue.labels)
    learner = Learner(venue, [edition(2)], START)
    before = accuracy(learner.before_grades(), venue)
    result = learner.with_grades(venue.grades)
    assert result.converged
    assert accuracy(result.mean, venue) > before + 0.1
    shuffled = venue.grades.shuffled_within_graders(np.random.default_rng(0))
    assert accuracy(baselines.conformity_from(learner, shuffled, 0), venue) < before + 0.04


def test_graded_reviews_teach_the_network_about_ungraded_ones():
    venue = edition(1, line=0.9)
    seen = np.arange(len(venue)) < 300
    venue = graded(venue, np.where(seen, 1 + 3 * venue.labels, np.nan))
    learner = Learner(venue.undecided(), [], START)
    before, after = learner.before_grades(), learner.with_grades(venue.grades).mean
    assert np.mean((after - venue.labels)[~seen] ** 2) < 0.9 * np.mean((before - venue.labels)[~seen] ** 2)


def brier(chance, venue):
    return np.mean((chance - venue.labels) ** 2)


def test_earlier_grades_improve_the_next_first_prediction_through_history_and_a_saved_model():
    venue, earlier = edition(1, line=0.9), edition(2, line=0.9)
    earlier = graded(earlier, 1 + 3 * earlier.labels).undecided()
    untaught = Learner(venue.undecided(), [], START).before_grades()
    from_history = Learner(venue.undecided(), [earlier], START).before_grades()
    assert brier(from_history, venue) < 0.8 * brier(untaught, venue)

    saved = TrainedModel(learn_from_decisions([earlier], START), "none", []).to_bytes()
    model = TrainedModel.from_bytes(saved).model
    assert Learner(venue.undecided(), [], model).before_grades() == pytest.approx(from_history, abs=0.01)
    assert (model.decided_papers, model.graded_papers > 50, model.relevance @ LEVELS > 0.8) == (0, True, True)


def test_earlier_graders_who_do_not_read_teach_nothing():
    venue, earlier = edition(1, line=0.9).undecided(), edition(2, line=0.9)
    earlier = graded(earlier, 1 + 3 * earlier.labels).undecided()
    ignored = Learner(venue, [replace(earlier, p_ignores=np.ones(12))], START).before_grades()
    assert ignored == pytest.approx(Learner(venue, [], START).before_grades(), abs=0.01)

    # Half of the grades now come from graders who always answer 3, and who would look the steadiest of all.
    grades = earlier.grades
    padded = Grades(
        np.tile(grades.review, 2),
        np.r_[grades.grader, grades.grader + 12],
        np.r_[grades.value, 0 * grades.value + 3],
    )
    clean, spoiled = (
        Learner(venue, [replace(earlier, grades=g)], START).before_grades() for g in (grades, padded)
    )
    assert spoiled == pytest.approx(clean, abs=0.05)


def test_grades_that_follow_length_and_not_the_decision_do_not_spoil_its_prediction():
    venue = edition(1, papers=400)
    length = standardised(venue.counts[:, 0])
    venue = graded(venue, 2.6 + 0.7 * length)
    learner = Learner(venue, [], START)
    before, found = learner.before_grades(), learner.with_grades(venue.grades)
    assert found.relevance < 0.15
    assert accuracy(found.mean, venue) > accuracy(before, venue) - 0.01
    assert np.corrcoef(found.mean - before, length)[0, 1] > 0.5

    later = edition(3)
    with_them, without = (
        Learner(later, [each], START).before_grades()
        for each in (venue, replace(venue, grades=Grades.none()))
    )
    assert 1e-3 < np.abs(with_them - without).max() < 0.1


def test_telling_grades_are_recognised_on_the_doubtful_reviews_alone():
    venue = edition(1, papers=400)
    learner = Learner(venue, [edition(2)], START)
    before = learner.before_grades()
    doubtful = np.abs(before - 0.5) < 0.12
    found = learner.with_grades(graded(venue, np.where(doubtful, 1.8 + 1.5 * venue.labels, np.nan)).grades)
    assert np.mean(((found.mean > 0.5) == venue.labels)[doubtful]) > 0.9


@pytest.mark.parametrize("texts", [[""], ["", "", ""], ["word " * 40_000, "论文很好。", "?", "Да."]], ids=len)
def test_odd_venues_give_finite_results(texts):
    venue = of_texts(texts, Grades(np.array([0]), np.array([0]), np.array([3.0])))
    for version in (venue, replace(venue, margin=venue.margin * 0, slots=9)):
        learner = Learner(version, [edition(papers=2)], START)
        result = learner.with_grades(venue.grades)
        assert np.isfinite([learner.before_grades(), result.mean, result.sd]).all()


def test_a_saved_model_predicts_as_its_history_did():
    venue, earlier = with_telling_text(edition(1), 1), with_telling_text(edition(2), 2)
    trained = TrainedModel(
        learn_from_decisions([earlier], START), "e", [Source("a", paper_hashes([("1", 3, "", 0)]))]
    )
    loaded = TrainedModel.from_bytes(trained.to_bytes())
    predicted = Learner(venue, [], loaded.model).before_grades()
    assert np.array_equal(predicted, Learner(venue, [], trained.model).before_grades())
    assert np.corrcoef(predicted, Learner(venue, [earlier], START).before_grades())[0, 1] > 0.99
    assert np.array_equal(loaded.sources[0].marks, trained.sources[0].marks)
    assert loaded.for_encoder("another").model.projection is None


def test_files_that_are_not_models_are_refused():
    good = TrainedModel(START, "none", []).to_bytes()
    misshapen = replace(START, weights=START.weights | {"direct": START.weights["direct"][:3]})
    for data in (b"", pickle.dumps({}), good[:-9], TrainedModel(misshapen, "none", []).to_bytes()):
        with pytest.raises(UserError, match="not a model"):
            TrainedModel.from_bytes(data)


def test_a_venue_is_recognised_under_new_ids_or_edited_text_and_another_is_not():
    def marks(seed, prefix="", wording="A"):
        scores = np.random.default_rng(seed).integers(1, 6, 90)
        return paper_hashes(
            (f"{prefix}{n // 3}", s, f"{wording} {seed} {n}", 500) for n, s in enumerate(scores)
        )

    assert same_venue(marks(0), marks(0, prefix="new"))
    assert same_venue(marks(0), marks(0, wording="B")[:10])
    assert not same_venue(marks(0), marks(1))
