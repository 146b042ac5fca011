import pytest
from hypothesis import given
from hypothesis import strategies as st

from grading.forms import GradeForm
from grading.rubric import CRITERIA, DEFAULT_RUBRIC, QUOTED, overall
from grading.shown_review import ShownReview
from grading.snippets import find_passage

TEXT = "Nice 🙂 idea.  The proof of Lemma 2\r\nisn’t complete. Naïve baselines."


def filled(full=True, side=-1, **changes):
    data = dict.fromkeys(CRITERIA, "3") | {f"{key}_no_quote": "on" for key in QUOTED if full}
    shown = ShownReview(TEXT, "4", "3", "", side, digest="now")
    return GradeForm(
        data | {"recommendation": "reject"} | changes, shown=shown, rubric=DEFAULT_RUBRIC, full=full
    )


def test_each_group_counts_the_same_in_the_overall_grade():
    assert overall(dict.fromkeys(CRITERIA, 4) | {"fairness": 1, "offensiveness": 1}) == 3


@pytest.mark.parametrize(
    ("quote", "passage"),
    [
        ("idea. The proof", "idea.  The proof"),
        ("Lemma 2 isn't complete", "Lemma 2\r\nisn’t complete"),
        ("“nice 🙂 idea”", "Nice 🙂 idea"),
        ("Nai\u0308ve", "Naïve"),
        ("The proof is complete", None),
        (".", None),
    ],
)
def test_a_quotation_must_occur_in_the_review(quote, passage):
    assert find_passage(TEXT, quote) == passage


@given(
    st.text(max_size=40),
    st.text(st.characters(categories=["L"]), min_size=1, max_size=9),
    st.text(max_size=40),
)
def test_whatever_is_found_is_the_reviews_own_text(before, word, after):
    text = f"{before} a{word} {after}"
    assert find_passage(text, f"a{word}") in text


def test_the_full_form_needs_a_passage_or_a_denial_for_each_quotation():
    form = filled(justification_no_quote="", fairness_quote="made up")
    assert set(form.errors) == {"justification_quote", "fairness_quote"}


def test_the_short_form_asks_for_a_passage_only_to_back_a_complaint():
    assert filled(full=False).is_valid()
    assert set(filled(full=False, fairness="2", justification="1").errors) == {"fairness_quote"}


@pytest.mark.parametrize(
    ("side", "answer", "passed"),
    [(-1, "reject", True), (-1, "accept", False), (1, "borderline", False), (0, "accept", True)],
)
def test_the_attention_check_is_recorded_but_never_blocks(side, answer, passed):
    form = filled(side=side, recommendation=answer)
    assert form.is_valid()
    assert form.answers().attention_passed is passed


@pytest.mark.parametrize("rating", ["", "0", "5", "2.5", "x"])
def test_ratings_run_from_1_to_4(rating):
    assert set(filled(claims=rating).errors) == {"claims"}


def test_answers_about_an_earlier_text_are_sent_back():
    assert "edited while you worked" in filled(text_digest="before").non_field_errors()[0]
