from dataclasses import replace

import numpy as np
import pytest

from benchmarks.reader_data import iclr_venue
from inference.reader.judging import ReviewToJudge, judge, judge_alone
from inference.reader.reading import Reader
from inference.reader.results import Levels
from tests.inference.reader.reviews import (
    DAMNING,
    GLOWING,
    SOUND,
    SUBJECTS,
    SUMMARY,
    TEN,
    kinds,
    review_on,
    title_on,
)
from tests.support.needs import SHARED, missing

TITLES = dict(enumerate(map(title_on, SUBJECTS)))
SCALES = [
    TEN,
    Levels((1.0, 2.0, 3.0, 4.0), ("D", "C", "B", "A"), 2.5),
    Levels(tuple(map(float, range(-3, 4))), tuple(map(str, range(-3, 4))), 0.0),
    Levels((1.0, 3.0, 6.0, 8.0), ("Reject", "Weak reject", "Weak accept", "Accept"), 4.5),
]


@pytest.fixture
def workshop(read):
    """Thirty sound reviews of ten papers."""

    def make(form="{}", levels=TEN):
        middle = len(levels.values) // 2
        return [
            ReviewToJudge(read(form.format(review_on(subject, n))), levels.values[middle - n % 2], paper)
            for paper, subject in enumerate(SUBJECTS)
            for n in range(3)
        ]

    return make


def test_sound_reviews_have_no_findings(workshop):
    judged = judge(workshop(), TITLES, TEN)
    assert not any(each.findings for each in judged)
    assert all(
        0 < each.concern < 0.3 and each.text_low <= each.text_score <= each.text_high for each in judged
    )
    assert judged == judge(workshop(), TITLES, TEN)


def test_generalities_are_thin_at_any_length(read):
    padded = (
        f"{GLOWING} The topic will appeal to many people at the conference. Earlier work is covered well. "
        "The structure is logical and each part leads to the next. More experiments might make it stronger "
        "still. The authors could also polish the language here and there."
    )
    for text in (SUMMARY, GLOWING, padded):
        (finding,) = judge_alone(read(text), 7, TEN).findings
        assert (finding.kind, finding.span) == ("thin", None)
        assert "no specific point" in finding.reason


def test_summary_and_repetition_do_not_lower_concern(read):
    text = "The comparison omits LRU-K, which handles scans without any training."
    concern = judge_alone(read(text), None, None).concern
    for padded in (f"{SUMMARY} {text}", f"{text} " * 8):
        assert judge_alone(read(padded), None, None).concern >= concern - 0.01


def test_a_sweeping_claim_is_unsupported_only_in_a_rejection_that_names_no_work(read):
    claim = "The idea is not novel and the contribution is incremental."
    text = f"{SUMMARY} {claim}"
    (finding,) = [each for each in judge_alone(read(text), 3, TEN).findings if each.kind == "unsupported"]
    assert text[slice(*finding.span)] == claim
    assert "unsupported" not in kinds(judge_alone(read(text), 6, TEN))
    named = f"{text} Velmont et al. (2018) already use the same predictor for eviction."
    assert "unsupported" not in kinds(judge_alone(read(named), 3, TEN))


@pytest.mark.parametrize("levels", SCALES, ids=lambda levels: levels.labels[0])
def test_a_score_at_odds_with_its_text_is_found_on_any_scale(read, workshop, levels):
    worst, best = levels.values[0], levels.values[-1]
    cases = [(GLOWING, worst), (DAMNING, best), (GLOWING, best), (DAMNING, worst)]
    extra = [ReviewToJudge(read(text), score, 0) for text, score in cases]
    judged = judge(extra + workshop(levels=levels), TITLES, levels)
    assert ["mismatch" in kinds(each) for each in judged[:4]] == [True, True, False, False]
    assert judged[0].text_score > levels.boundary > judged[1].text_score
    assert {judged[0].text_low, judged[0].text_high} <= set(levels.values)


@pytest.mark.parametrize(
    ("sentence", "score", "is_mismatch"),
    [
        ("All told, I strongly recommend that it be accepted.", 2, True),
        ("All told, I recommend that it be rejected.", 8, True),
        ("All told, I recommend that it be rejected.", 4, False),
        ("I am changing my rating from 4 to 6.", 4, True),
        ("I am changing my rating from 4 to 6.", 6, False),
        ("I give this paper a 3.", 5, True),
        ("Overall score: 7/10", 4, True),
        ("If this is fixed, I will raise my score to 7.", 4, False),
        ("An inception score of 8 is not impressive.", 4, False),
        ("My confidence score is 2.", 4, False),
        ("I would rate the clarity as 3 out of 5.", 4, False),
    ],
)
def test_a_verdict_or_a_score_in_the_text_is_held_against_the_score(read, sentence, score, is_mismatch):
    text = f"{SOUND}\n{sentence}"
    found = [each for each in judge_alone(read(text), score, TEN).findings if each.kind == "mismatch"]
    assert [text[slice(*each.span)] for each in found] == [sentence] * is_mismatch


@pytest.mark.parametrize("titles", [TITLES, {}], ids=["titles", "no titles"])
def test_a_review_of_another_paper_is_off_topic(workshop, titles):
    reviews = workshop()
    reviews[0], reviews[3] = replace(reviews[0], paper=1), replace(reviews[3], paper=0)
    judged = judge(reviews, titles, TEN)
    assert [index for index, each in enumerate(judged) if "off_topic" in kinds(each)] == [0, 3]
    assert judged[0].concern > 0.5


def test_titles_that_say_nothing_raise_no_alarm(workshop):
    alone = [replace(review, paper=index) for index, review in enumerate(workshop())]
    titles = {index: f"Anonymous withheld manuscript {index}" for index in range(30)}
    assert not any(each.findings for each in judge(alone, titles, TEN))


def test_a_forms_fixed_text_neither_raises_findings_nor_hides_thinness(read, workshop):
    form = (
        "Delete these instructions before you submit your review.\n\n"
        "Does the proof of Theorem 1 hold when the inputs are not independent?\n\n"
        "Does Table 1 compare with the strongest published baseline on the same split?\n\n"
        "Is the variance over random seeds reported for each data set?\n\n{}"
    )
    lazy = ReviewToJudge(read(form.format("A nice paper on cache eviction.")), 6, 0)
    assert kinds(judge_alone(lazy.reading, 6, TEN)) == {"broken"}
    judged = judge([lazy, *workshop(form)], TITLES, TEN)
    assert [kinds(each) for each in judged] == [{"thin"}] + [set()] * 30


def test_dissent_and_an_allegation_do_not_raise_concern(read, workshop):
    reviews = workshop()
    before = judge(reviews, TITLES, TEN)[1].concern
    reviews[0], reviews[2] = replace(reviews[0], score=10), replace(reviews[2], score=10)
    alleging = read(f"{review_on(SUBJECTS[0], 1)} I believe that the data were fabricated.")
    reviews[1] = replace(reviews[1], reading=alleging)
    after = judge(reviews, TITLES, TEN)[1]
    assert kinds(after) == {"escalate"}
    assert after.concern <= before + 0.01


def test_venues_with_little_in_them(read):
    unread, unscored = ReviewToJudge(read(""), 5, 1), ReviewToJudge(read(SOUND), None, 1)
    assert judge([], {}, TEN) == []
    assert judge([unread], {}, TEN)[0].concern is None
    assert [each.concern is None for each in judge([unread, unscored], {}, TEN)] == [True, False]
    (judged,) = judge([replace(unscored, score=2.5)], {}, Levels((), (), 3))
    assert np.isfinite([judged.concern, judged.text_score]).all()
    assert judge_alone(read(SOUND), 9, None).text_score is None


def test_a_papers_own_scores_do_not_move_its_text_scores_and_a_venue_teaches_its_own():
    if not SHARED.exists():
        missing("../shared is not here")
    venue = iclr_venue(2019).part(np.arange(300))
    readings = Reader(encoder=False).read(venue.texts)

    def text_scores(scores):
        return np.array([each.text_score for each in replace(venue, scores=scores).judge(readings)])

    usual, own = text_scores(venue.scores), venue.papers == venue.papers[0]
    assert np.corrcoef(usual, venue.scores)[0, 1] > 0.55
    assert np.array_equal(text_scores(np.where(own, 10, venue.scores))[own], usual[own])
    assert (usual - text_scores(venue.scores - 1)).mean() == pytest.approx(1, abs=0.1)
