import pytest

from grading.grades import (
    Answers,
    exclude_grade,
    record_grade,
    restore_grade,
    usable_grades,
    visible_grades,
    withdraw_grade,
)
from grading.rubric import CRITERIA
from grading.shown_review import show_review
from tests.support.factories import (
    make_grade,
    make_member,
    make_paper,
    make_review,
    make_venue,
    store_text,
    viewer_of,
    why_unused,
)
from venues.models import Role


@pytest.fixture
def review(db):
    return make_review(make_paper(make_venue()))


def test_a_revision_is_a_new_version_and_the_old_one_stays(review):
    first = make_grade(review, 2)
    second = make_grade(review, 4, first.grader)
    assert list(review.grades.order_by("version").values_list("version", "overall")) == [(1, 2), (2, 4)]
    assert list(usable_grades(review.venue)) == [second]


def test_exclusion_is_reversible_and_withdrawal_keeps_the_row(review):
    grade = make_grade(review)
    exclude_grade(grade, "Too fast")
    assert (usable_grades(review.venue).count(), why_unused(grade)) == (0, "Too fast")
    restore_grade(grade)
    assert (usable_grades(review.venue).count(), why_unused(grade)) == (1, "")
    withdraw_grade(grade)
    assert (usable_grades(review.venue).count(), review.grades.count()) == (0, 1)


def test_a_failed_attention_check_cannot_be_retried(review):
    grader = make_grade(review).grader
    for passed in (False, True):
        record_grade(review, grader, Answers(dict.fromkeys(CRITERIA, 3), attention_passed=passed))
        assert not usable_grades(review.venue).exists()


def test_a_grade_keeps_its_text_and_goes_stale_when_the_review_is_edited(review):
    grade, original = make_grade(review), review.text.body
    review.text = store_text(review.venue, "Rewritten.")
    review.save()
    assert not usable_grades(review.venue).exists()
    assert grade.text.body == original
    assert why_unused(grade).startswith("Stale")


def test_a_chair_never_sees_the_grades_of_their_own_review(review):
    chair = make_member(review.venue, Role.CHAIR)
    for own in ({"reviewer": chair}, {"delegated_by": chair}):
        make_grade(make_review(review.paper, **own))
    other = make_grade(review)
    assert list(visible_grades(viewer_of(chair))) == [other]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Ask a.b+c@mail.example.org.", "Ask [email]."),
        ("As ALPHA  BETA showed; see Beta, Alpha.", "As [name] showed; see [name]."),
        ("Regards, Gamma", "Regards, [name]"),
        ("Signed ~Given_Family1", "Signed [name]"),
        ("The gamma and alpha rates; a beta test.", "The gamma and alpha rates; a beta test."),
    ],
)
def test_graders_see_no_known_name_or_email(review, written, shown):
    make_member(review.venue, name="Alpha Beta")
    writer = make_member(review.venue, name="Gamma Delta")
    seen = show_review(make_review(review.paper, text=written, remarks="For the chairs", reviewer=writer))
    assert seen.text == shown
    assert "For the chairs" not in str(seen)
    assert not seen.title
