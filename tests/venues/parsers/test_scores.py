import pytest
from hypothesis import given
from hypothesis import strategies as st

from venues.parsers.decisions import guess_meaning
from venues.parsers.fields import is_public
from venues.parsers.scores import Score, parse_score

NUMBERS = {
    "10: Top 5% of accepted papers: seminal": 10, "-2 (reject)": -2, "0": 0, "-0": 0, "3.5": 3.5, "3,5": 3.5,
    "+2": 2, "−1": -1, "2. Weak reject": 2, "3 - Good": 3, "4 = Accept": 4, "６": 6, "7/10": 7, "3½": 3.5,
    "6.0": 6, "6e0": 6, "Accept (2)": 2, "'-3": -3, "3 (4)": 3, "1 weak accept": 1, "5: 1 in 5": 5,
}  # fmt: skip


@pytest.mark.parametrize(("cell", "number"), NUMBERS.items())
def test_numbers_as_they_are_written(cell, number):
    assert parse_score(cell).number == number


@pytest.mark.parametrize("cell", ["", " ", "N/A", "undefined", "No entry", "NaN", "-"])
def test_missing_is_not_zero(cell):
    assert parse_score(cell) is None


@pytest.mark.parametrize(
    "cell",
    ["3-4", "3 or 4", "3 1/2", "2-", "(2)", "3-May", "2026-03-05", "3.5.2026", "#N/A", "1e999", "5%", "3:30"],
)
def test_what_is_ambiguous_is_not_guessed(cell):
    with pytest.raises(ValueError):
        parse_score(cell)


def test_letters_and_labels():
    assert parse_score("b") == Score("B")
    assert parse_score("A. Good paper") == Score("A", None, "Good paper")
    assert parse_score("A good  paper") == Score("A good paper", None, "A good paper")


@given(
    halves=st.integers(-200, 200),
    point=st.sampled_from(".,"),
    shape=st.sampled_from(["{}", " {} ", "{}: {}", "{} ({})", "{} - {}", "{}. {}"]),
    label=st.from_regex(r"(Weak|Top|Clear) [a-z0-9%:, ]{1,30}[a-z]", fullmatch=True),
)
def test_any_number_survives_any_label(halves, point, shape, label):
    written = f"{halves / 2:g}".replace(".", point)
    score = parse_score(shape.format(written, label))
    assert score.number == halves / 2
    assert parse_score(score.symbol).number == halves / 2


@given(st.text(max_size=30) | st.text("0123456789.,-+:()/ eE½", max_size=8))
def test_any_cell_is_read_for_good_or_refused(cell):
    try:
        score = parse_score(cell)
    except ValueError:
        return
    assert score is None or parse_score(score.symbol).symbol == score.symbol


@pytest.mark.parametrize(
    ("meaning", "labels"),
    {
        "accept": ["Accept (Oral)", "ACCEPTED", "Accept: poster", "Spotlight"],
        "reject": ["Reject", "rejected", "Not accepted"],
        "withdrawn": ["Withdrawn"],
        "desk_rejected": ["Desk Reject", "desk-rejected"],
        "none": ["Invite to Workshop Track", "Conditional accept", "Revision", "Unacceptable"],
    }.items(),
)
def test_decisions_are_guessed_only_where_obvious(meaning, labels):
    assert {guess_meaning(label) for label in labels} == {meaning}


def test_only_fields_known_to_be_for_authors_are_public():
    assert all(
        map(is_public, ["Comments for authors", "summary_of_weaknesses", "Questions for authors’ response"])
    )
    private = [
        "Comments for PC",
        "Comments to the meta-reviewer",
        "Comments for reviewers",
        "Notes",
        "Authors",
    ]
    assert not any(map(is_public, private))
