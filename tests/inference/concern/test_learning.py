"""On simulated reviews, which are bags of made-up words."""

import numpy as np
import pytest

from inference.concern.faults import SPECIFIC_KINDS, Opinion
from inference.concern.features import feature_matrix, passage_matrix
from inference.concern.learning import Examples, learn_standards
from inference.concern.standards import Standards
from inference.metrics import auc
from inference.reader.results import Reading
from inference.reader.terms import count_terms

WORDS = [a + b + c for a in "bdfgklmnprt" for b in "aeiou" for c in "bdklmnprtz"]
TONE = SPECIFIC_KINDS.index("tone")


def examples(seed, size, poor_if, evidence=5.0, quoted=()):
    rng = np.random.default_rng(seed)
    texts = [" ".join(rng.choice(WORDS, 40)) + rng.choice([".", "?"]) for _ in range(size)]
    features = feature_matrix(texts, [Reading(**terms._asdict()) for terms in count_terms(texts)])
    opinion = Opinion(rng.uniform(0.02, 0.3, size), np.zeros((size, len(SPECIFIC_KINDS))))
    poor = np.array([poor_if(text) for text in texts])
    passages = passage_matrix([" ".join(word for word in quoted if word in text) for text in texts])
    return Examples(
        opinion, features, passages, np.where(poor, evidence, -evidence), np.arange(size) // 3
    ), poor


def test_a_standard_of_form_is_learned_named_and_kept_in_a_file():
    def asks_nothing(text):
        return "?" not in text

    learned = learn_standards(examples(0, 60, asks_nothing)[0], Standards())
    later, poor = examples(1, 100, asks_nothing)
    kept = Standards.from_arrays(learned.standards.to_arrays())
    assert np.mean((kept.prior(later.opinion, later.features) > 0.5) == poor) > 0.95
    assert kept.in_words()[0] == "fewer questions"

    # Graders who met no rude review have not taught it to overlook one.
    later.opinion.specific[:, TONE], later.opinion.concern[:] = 0.9, 0.91
    assert kept.prior(later.opinion, later.features).min() > 0.85


def test_quoted_passages_teach_what_the_grades_alone_are_too_few_for():
    def grumbles(text):
        return any(word in text for word in WORDS[:6])

    later, poor = examples(1, 200, grumbles)
    alone, with_quotes = (
        learn_standards(examples(0, 45, grumbles, quoted=quoted)[0], Standards()).standards
        for quoted in ((), WORDS[:6])
    )
    aucs = [auc(each.prior(later.opinion, later.features), poor) for each in (alone, with_quotes)]
    assert aucs[1] > max(aucs[0] + 0.1, 0.85)


@pytest.mark.parametrize("seed", range(3))
def test_the_shipped_reader_stays_where_it_was_right_all_along(seed):
    given, _ = examples(seed, 150, lambda text: False)
    given.log_ratio[np.random.default_rng(seed + 9).random(150) < given.opinion.concern] = 5
    learned = learn_standards(given, Standards())
    assert learned.held_out is None
    assert np.array_equal(learned.standards.prior(given.opinion), given.opinion.concern)


def test_a_kind_of_finding_that_is_always_dismissed_loses_its_force():
    given, _ = examples(0, 30, lambda text: False, evidence=2.5)
    given.opinion.specific[:, TONE], given.opinion.concern[:] = 0.8, 0.81
    standards = learn_standards(given, Standards()).standards
    assert standards.prior(given.opinion, given.features).max() < 0.3


@pytest.mark.parametrize(
    "damage", [{"columns": np.array([-1])}, {"calibration": np.full(8, np.nan)}, {"sizes": np.array([3, 1])}]
)
def test_damaged_standards_are_refused(damage):
    with pytest.raises(ValueError, match="standards"):
        Standards.from_arrays(
            Standards().to_arrays() | {"columns": np.array([0]), "weights": np.ones(1)} | damage
        )
