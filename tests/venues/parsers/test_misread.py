"""Files that were once misread, and others of their kinds."""

import pytest

from grading.imports.service import import_grades
from grading.models import Grade
from jobs.errors import UserError
from tests.support.exports import (
    EASYCHAIR_HEADER,
    PLAIN,
    SECRET,
    as_json,
    load,
    look,
    operator,
    sources,
    stored,
)
from venues.models import Member, Paper, Relation
from venues.parsers import fields
from venues.parsers.headers import Reading

pytestmark = pytest.mark.django_db


@pytest.fixture
def case(shared):
    def files(number, *names):
        [folder] = (shared / "samples/misread").glob(f"{number:02}-*")
        return {name: (folder / name).read_bytes() for name in names}

    return files


def scores():
    return " ".join(sorted(f"{row[0]}:{row[2]}" for row in stored().values()))


def related(kind):
    pairs = Relation.objects.filter(kind=kind).values_list("paper__external_id", "member__email")
    return " ".join(sorted(f"{paper}:{email.partition('@')[0]}" for paper, email in pairs))


def titles():
    return dict(Paper.objects.values_list("external_id", "title"))


@pytest.mark.parametrize(
    ("number", "names", "choices", "expected"),
    [
        (3, "venue.json", {"score": ["final_rating"]}, "1:4 1:5 2:2"),
        (5, "notes.json", {}, "1:7 1:7 2:6 2:6"),
        (6, "notes.json", {}, "4:3 4:4"),
        (8, "scores.csv", {}, "1:2 1:5 2:1 2:3"),
        (8, "scores.csv", {"score": ["Score 1", "Score 2"]}, "1:2 1:5 2:1 2:3"),
        (9, "Reviews.xls Papers.xls", {}, "7:4 9:2"),
        (10, "reviews.csv", {}, "7KQ3ZD:0 7KQ3ZD:2 XM9TPA:1"),
        (12, "reviews.json", {}, "1:4 2:2"),
        (12, "pid.json", {}, "1:4 2:2"),
        (12, "nested.json", {}, "1:4"),
    ],
)
def test_scores(case, number, names, choices, expected):
    files = case(number, *names.split())
    load(files, accept_from="3", **choices)
    assert scores() == expected
    assert not load(files)["stored"]
    assert not Member.objects.filter(external_id__contains="Passerby")


def test_preferences_give_conflicts_and_no_reviews(case):
    load(case(1, "conf-reviews.csv"), accept_from="3")
    load(case(1, "conf-allprefs.csv"))
    load({"bids.csv": [["paper_id", "email", "bid", "match_score"], ["2", "cy@example.org", "yes", "0.4"]]})
    assert (scores(), related("conflict")) == ("1:2 1:4 2:3", "1:ann 2:bo")


@pytest.mark.parametrize(
    ("name", "is_sure"),
    [("Rating (1-10)", True), ("Your score", True), ("affinity_score", False), ("Topic rating", False)],
)
def test_a_score_is_never_guessed(name, is_sure):
    problem = look([["paper_id", "reviewer_id", name], ["1", "a", "4"]], accept_from="4")["problem"]
    assert ("--score" not in problem) == is_sure


def test_a_headline_is_not_the_papers_title(case):
    load(case(2, "reviews.csv", "papers.csv"), preset="openreview")
    assert not load(case(2, "reviews.csv"))["totals"]
    assert titles() == {"aB3xK9": "Tidal caches", "Zq81Lm": "Moss routing"}
    assert "A neat idea" in stored()["aB3xK9-2"][4]


def test_a_table_of_papers_has_the_last_word_on_titles():
    reviews = [["paper_id", "title", "score"], ["1", "Dull", "3"], ["2", "Two", "4"]]
    load({"r.csv": reviews, "p.csv": [["paper_id", "title"], ["1", "One"]]}, accept_from="4")
    assert titles() == {"1": "One", "2": "Two"}


def test_of_several_ratings_none_is_taken_unasked(case):
    assert "could be any of" in look(case(3, "venue.json"), accept_from="4")["problem"]


def test_brackets_in_an_easychair_text_are_text(case):
    load(case(4, "review.csv"), preset="easychair")
    assert stored()["1-1"][4].endswith("(SIGIR 2019) on a larger corpus. The paper must compare with it.")
    assert len(stored()["1-2"][4].splitlines()) == 3


def test_an_unknown_heading_that_many_reviews_have_is_a_field():
    texts = [f"(REVIEW) Fine.\n(ASIDE) {SECRET}"] * 3
    texts += [f"(REVIEW) Fine.\n(CRITICAL) Slow.\n(CONFIDENTIAL REMARKS) Hm.\n(NOVELTY) {SECRET}"]
    rows = [["1", n, "1", "M", "1", "1", text, "Score: 1", *[""] * 8] for n, text in enumerate(texts)]
    load([EASYCHAIR_HEADER.split(","), *rows], preset="easychair")
    assert [row[4] for _, row in sorted(stored().items())] == ["Fine."] * 3 + ["Fine.\n(CRITICAL) Slow."]


def test_a_reviewer_who_is_twice_on_a_paper_is_named():
    notes = look([*PLAIN, ["1", "1C", "R1", "8", "", ""]], accept_from="6")["notes"]
    assert any("row 2 and reviews.csv, row 5" in note for note in notes)


def test_cmt_submissions(case):
    load(case(7, "Reviews.xls", "Papers.xls"), accept_from="3")
    assert related("assigned") == "7:cy 7:di 9:di 9:ed"
    Paper.objects.update(decision="", outcome="")
    notes = load(case(9, "Papers.xls"))["notes"]
    assert dict(Paper.objects.values_list("external_id", "outcome")) == {"7": "accept", "9": "reject"}
    assert '"Completed", "% Completed"' in notes[0]


def test_columns_that_differ_by_a_symbol_are_both_kept():
    preview = load([["paper_id", "Score*", "Score", "Score %"], ["1", "9", "4", "80"]], accept_from="4")
    assert (scores(), len(preview["fields"])) == ("1:4", 3)


@pytest.mark.parametrize(
    ("header", "choices"),
    [
        ("id,score_1,score_2,score_3", {}),
        ("Paper,R1 rating,R2 rating,R3 rating", {}),
        ("Paper,Reviewer A Overall,Reviewer B Overall,Reviewer C Overall", {}),
        ("Paper,Reviewer 1,Reviewer 2,Reviewer 3", {"score": ["Reviewer 1", "Reviewer 2", "Reviewer 3"]}),
        ("Paper,Ann,Bo,Cy", {"score": ["Ann", "Bo", "Cy"]}),
    ],
)
def test_a_row_for_each_paper(header, choices):
    rows = [header.split(","), ["1", "2", "5", ""], ["2", "", "0", "1"]]
    load(rows, accept_from="3", **choices)
    assert scores() == "1:2 1:5 2:0 2:1"
    assert not load(rows)["totals"]


def test_numbered_criteria_of_one_review_are_not_reviews():
    load(
        [["paper_id", "reviewer_id", "Score 1", "Score 2", "Overall"], ["1", "a", "1", "2", "4"]],
        accept_from="4",
    )
    assert scores() == "1:4"


def test_any_column_can_be_named_and_is_remembered():
    rows = [["Talk", "paper", "Judge", "Mark"], ["a", "x.pdf", "J", "4"]]
    with pytest.raises(UserError, match='a column "Talks"'):
        load(rows, columns=["paper_id=Talks"], score=["Mark"])
    load(rows, columns=["paper_id=talk", "reviewer=Judge"], score=["Mark"], accept_from="4")
    load([*rows, ["b", "y.pdf", "K", "2"]])
    assert [row[:3] for row in stored().values()] == [("a", "J", "4"), ("b", "K", "2")]


def test_an_id_that_repeats_is_the_papers():
    load([["id", "rating"], ["a", "3"], ["a", "6"], ["b", "7"], ["b", "7"]], accept_from="6")
    assert scores() == "a:3 a:6 b:7 b:7"


def test_a_column_without_a_name_is_not_dropped_in_silence():
    notes = load([["paper_id", "", "score"], ["1", "Fine.", "4"]], accept_from="4")["notes"]
    assert "column 2, which has no name" in notes[0]


def test_papers_that_hold_their_reviews():
    review = {"id": "x", "title": "Neat", "reviewer": {"email": "a@example.org"}, "rating": {"value": 6}}
    meta = {"is_meta_review": True, "rating": 9}
    papers = [{"id": 1, "title": "One", "reviews": [review, meta]}, {"id": 2, "title": "Two", "reviews": []}]
    for content in (as_json(papers), as_json({"papers": papers}), b"\n".join(map(as_json, papers))):
        load({"p.json": content}, accept_from="6")
        assert stored() == {"x": ("1", "a@example.org", "6", None, "Neat")}
        assert titles() == {"1": "One", "2": "Two"}
        Paper.objects.all().delete()


def grades():
    rows = Grade.objects.filter(current=True).order_by("pk")
    return [(grade.review.external_id, grade.overall, bool(grade.excluded_reason)) for grade in rows]


def test_a_marketplaces_results(case):
    load(case(11, "reviews.csv"), accept_from="3")
    import_grades(operator(), sources(case(11, "Batch_1_batch_results.csv")))
    header = ["WorkerId", "AssignmentStatus", "Input.review_id", "Input.grade", "Answer.grade"]
    import_grades(operator(), sources([header, ["W", "Rejected", "2A", "4", "1"]]))
    named = Reading(columns={"grader_id": "Student", "grade": "Mark"})
    import_grades(
        operator(), sources(as_json([{"Student": "s", "review_id": "2A", "Mark": 2}])), reading=named
    )
    assert grades() == [
        ("1A", 4, False),
        ("1A", 3, False),
        ("1B", 2, False),
        ("2A", 1, True),
        ("2A", 2, False),
    ]


def test_text_for_authors_is_shown(case):
    load(case(13, "Reviews.xls"), accept_from="3")
    assert all(text in stored()["7-1"][4] for text in ("It evicts by tide.", "The proof is sound."))
    load(case(13, "notes.json"), "w", preset="iclr-2022")
    assert "The method repeats an earlier paper" in stored("w")["r1"][4]


@pytest.mark.parametrize(
    ("name", "is_public"),
    [
        ("Strengths: what did you like?", True),
        ("Anything else? (visible to authors)", True),
        ("Anything else? (not visible to authors)", False),
        ("Detailed comments (invisible to authors)", False),
        ("Comments (for the jury)", False),
        ("[Summary] For the area chair", False),
    ],
)
def test_a_question_is_judged_by_its_label(name, is_public):
    assert fields.is_public(name) == is_public


def test_old_hotcrp_conflicts(case):
    load(case(14, "conf-reviews.csv", "conf-pcconflicts.csv"), accept_from="3")
    assert related("conflict") == "1:ann 2:di"


@pytest.mark.parametrize("key", ["Ann Lee @ MIT", "@cy_gh", "old@example.org"])
def test_an_id_with_an_at_sign_is_not_the_email(key):
    reviews = [["paper_id", "reviewer_id", "score"], ["1", key, "4"]]
    load({"r.csv": reviews, "p.csv": [["reviewer_id", "email"], [key, "real@example.org"]]}, accept_from="4")
    assert list(Member.objects.values_list("external_id", "email")) == [(key, "real@example.org")]
    assert not load(reviews)["totals"]
