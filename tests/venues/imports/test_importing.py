import pytest
from django.core.management import call_command

from grading.grades import usable_grades
from grading.models import Grade
from jobs.errors import UserError
from tests.support.exports import PLAIN, SECRET, as_csv, load, look, stored
from tests.support.factories import make_grade, make_member, make_venue, viewer_of, why_unused
from tests.support.needs import ROOT
from venues.decisions import confirm_meanings
from venues.imports.reviews import ReviewPlan
from venues.models import Member, Paper, Relation, Review, Role, Venue

pytestmark = pytest.mark.django_db
HEADER, FIRST, SECOND, THIRD = PLAIN
PEOPLE = ["reviewer_id", "email", "name", "role"]
RELATIONS = ["paper_id", "reviewer_id", "relation"]


def scored(*scores):
    return [["paper_id", "score"], *([str(place), score] for place, score in enumerate(scores))]


def sides():
    scale = Venue.objects.get().scale
    return {level.label: scale.side(level.value) for level in scale.levels}


@pytest.mark.parametrize(
    ("scores", "choices", "expected"),
    [
        (["8", "3"], {"accept_from": "6"}, {"3": -1, "6": 1, "8": 1}),
        (["5", "6"], {"accept_from": "5.5"}, {"5": -1, "6": 1}),
        (["-1", "0", "2"], {"borderline": "0"}, {"-1": -1, "0": 0, "2": 1}),
        (["A", "d", "B"], {"accept_from": "b"}, {"D": -1, "B": 1, "A": 1}),
        (["1", "3"], {"levels": ["3", "2", "1"], "accept_from": "2"}, {"3": -1, "2": 1, "1": 1}),
        (
            ["Accept", "Weak reject", "Reject"],
            {"accept_from": "accept"},
            {"Reject": -1, "Weak reject": -1, "Accept": 1},
        ),
        (
            ["meh", "YAY"],
            {"levels": ["boo", "meh", "yay"], "borderline": "meh"},
            {"boo": -1, "meh": 0, "yay": 1},
        ),
        (["1: Reject", "4: Accept"], {"accept_from": "Accept"}, {"1": -1, "4": 1}),
        (["3"], {"preset": "iclr-2020"}, {"1": -1, "3": -1, "6": 1, "8": 1}),
    ],
)
def test_levels_in_order_with_their_side_of_the_cut(scores, choices, expected):
    load(scored(*scores), **choices)
    assert list(sides().items()) == list(expected.items())
    assert not load(scored(*scores))["totals"]
    assert list(sides().items()) == list(expected.items())


@pytest.mark.parametrize(
    ("scores", "choices", "cause"),
    [
        (["3"], {}, "cannot be guessed"),
        (["meh", "yay"], {"accept_from": "yay"}, "order is not known"),
        (["1: Strong accept", "5: Reject"], {"accept_from": "1"}, "--levels=5,1"),
        (["3", "4"], {"preset": "iclr-2020"}, 'row 3: the score "4" is not one of'),
        (["3", "4"], {"accept_from": "B"}, "not one of the levels"),
        (["3"] * 30, {"accept_from": "60"}, "below the accepting score"),
        (["", ""], {"accept_from": "6"}, "no review has"),
    ],
)
def test_a_doubtful_scale_is_refused_and_no_venue_is_made(scores, choices, cause):
    assert cause in look(scored(*scores), **choices)["problem"]
    with pytest.raises(UserError, match=cause):
        load(scored(*scores), **choices)
    assert not Venue.objects.exists()


def test_a_column_called_decision_can_be_the_score():
    load(
        [["paper_id", "decision"], ["1", "Accept"], ["1", "Reject"]], score=["decision"], accept_from="Accept"
    )
    assert [row[2] for _, row in sorted(stored().items())] == ["Accept", "Reject"]


def test_a_new_level_moves_the_reviews_that_stay():
    load(scored("A", "C"), accept_from="A")
    load([["paper_id", "score"], ["7", "B"]], keep_missing=True)
    assert {row[0]: row[2] for row in stored().values()} == {"0": "A", "1": "C", "7": "B"}


def test_unknown_fields_are_hidden_until_ticked_and_the_choice_is_kept():
    files = [
        ["paper_id", "score", "text", "aside", "Confidential comments"],
        ["1", "6", "Fine.", "Aside.", SECRET],
    ]
    load(files, accept_from="6")
    assert stored()["1-1"][4] == "Fine."
    load(files, text=["aside"])
    load(files)
    assert stored()["1-1"][4] == "Aside."


def test_importing_again_changes_nothing():
    load(PLAIN, accept_from="6")
    before = Venue.objects.get().changed_at, list(Review.objects.order_by("pk").values())
    assert not load([HEADER, THIRD, FIRST, SECOND])["totals"]
    assert (Venue.objects.get().changed_at, list(Review.objects.order_by("pk").values())) == before


def test_a_later_export_shows_its_changes_and_keeps_all_grades():
    load(PLAIN, accept_from="6")
    for review in Review.objects.all():
        make_grade(review)
    later = [
        HEADER,
        [*FIRST[:3], "4", *FIRST[4:]],
        [*SECOND[:5], "Edited."],
        ["3", "3A", "R2", "6", "1", "New."],
    ]
    preview = load(later)
    assert {(change["action"], change["key"], change["detail"]) for change in preview["changes"]} == {
        ("changed", "1A", "score 7 → 4"),
        ("changed", "1B", "text"),
        ("removed", "2A", ""),
    }
    assert (preview["totals"]["review"]["added"], preview["stale_grades"]) == (1, 1)
    assert [grade.review.external_id for grade in usable_grades(Venue.objects.get())] == ["1A"]
    assert "Stale" in why_unused(Grade.objects.get(review__external_id="1B"))
    load(PLAIN)
    assert usable_grades(Venue.objects.get()).count() == 3


def test_files_without_a_column_leave_it_alone():
    load(PLAIN, accept_from="6")
    before = stored()
    load([[row[0], row[1], row[3]] for row in PLAIN])
    load({"papers.csv": [["paper_id", "title"], ["1", "One"]]})
    assert stored() == before


def test_reviews_without_ids_keep_theirs_whatever_the_order():
    header, rows = (
        ["paper_id", "score", "text"],
        [["1", "3", "First."], ["1", "6", "Second."], ["1", "8", "Third."]],
    )
    load([header, *rows], accept_from="6")
    load([header, rows[2], ["1", "6", "Second, edited."], rows[0]])
    assert {key: row[4] for key, row in stored().items()} == {
        "1-1": "First.",
        "1-2": "Second, edited.",
        "1-3": "Third.",
    }


def test_ids_that_start_again_with_each_paper():
    load(
        [["paper", "review #", "rating"], *([paper, n, "6"] for paper in "78" for n in "12")], accept_from="6"
    )
    assert stored().keys() == {"7-1", "7-2", "8-1", "8-2"}


def test_a_failure_while_writing_leaves_nothing(monkeypatch):
    monkeypatch.setattr(ReviewPlan, "write", lambda *arguments: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        load(PLAIN, accept_from="6")
    assert not Venue.objects.exists()


def test_decisions_keep_the_meaning_that_the_chair_gave_them():
    papers = {"p.csv": [["paper_id", "decision"], ["1", "Findings"], ["2", "Pulled"], ["3", "Shepherd"]]}
    load(papers | {"r.csv": PLAIN}, accept_from="6", decisions={"pulled": "withdrawn"})
    venue = Venue.objects.get()
    assert not venue.papers.exclude(outcome="").exists()
    confirm_meanings(viewer_of(make_member(venue, Role.CHAIR)), {"Findings": "accept"})
    load(papers, decisions={"Shepherd": "reject"})
    assert list(Paper.objects.order_by("external_id").values_list("status", "decision", "outcome")) == [
        ("active", "Findings", "accept"),
        ("withdrawn", "", ""),
        ("active", "Shepherd", "reject"),
    ]


def test_people_are_matched_by_id_or_email_and_never_by_name():
    chair = make_member(
        make_venue("v", levels=[]), Role.CHAIR, external_id="c@example.org", email="c@example.org"
    )
    load(PLAIN)
    people = [
        PEOPLE,
        ["R1", "C@Example.org", "Same Name", "reviewer"],
        ["R2", "r2@example.org", "Same Name", "AC"],
    ]
    load({"people.csv": people}, viewer=viewer_of(chair))
    assert set(Member.objects.values_list("external_id", "email", "role")) == {
        ("R1", "c@example.org", "chair"),
        ("R2", "r2@example.org", "area_chair"),
    }
    with pytest.raises(UserError, match="another member"):
        load({"people.csv": [PEOPLE, ["R2", "c@example.org", "", ""]]})


def test_access_that_was_withdrawn_stays_withdrawn():
    load(PLAIN, accept_from="6")
    Member.objects.update(role=Role.NONE)
    assert not load(PLAIN)["totals"]


def test_area_chairs_are_replaced_and_conflicts_only_added():
    load(
        {"r.csv": PLAIN, "x.csv": [RELATIONS, ["1", "A1", "area chair"], ["2", "R2", "Conflict"]]},
        accept_from="6",
    )
    load({"x.csv": [RELATIONS, ["1", "A2", "area_chair"], ["2", "A2", "author"]]})
    assert set(Relation.objects.values_list("member__external_id", "kind")) == {
        ("A2", "area_chair"),
        ("R2", "conflict"),
        ("A2", "author"),
    }
    with pytest.raises(UserError, match='row 2: there is no paper "77"'):
        load({"x.csv": [RELATIONS, ["77", "R1", "conflict"]]})


def test_a_chair_cannot_shed_a_conflict_by_importing_people():
    chair = make_member(make_venue("v", levels=[]), Role.CHAIR, external_id="C", email="c@example.org")
    load({"r.csv": PLAIN, "x.csv": [RELATIONS, ["1", "C", "conflict"]]})
    people = [PEOPLE, ["C", "old@example.org", "", ""], ["C2", "c@example.org", "", "chair"]]
    load({"people.csv": people}, viewer=viewer_of(chair))
    assert len(viewer_of(chair).conflicted_paper_ids) == 1


@pytest.mark.parametrize("known_before", [True, False])
def test_a_conflict_binds_the_preview_whether_it_is_stored_or_in_the_files(known_before):
    chair = make_member(make_venue("v", levels=[]), Role.CHAIR)
    hidden = ["MARKED", "MARKED-1", "MARKED-WRITER", "7", "5", "MARKED text"]
    conflict = {"x.csv": [["paper_id", "email", "relation"], ["MARKED", chair.email, "conflict"]]}
    load(
        {"r.csv": [*PLAIN, hidden, [hidden[0], "MARKED-2", *hidden[2:]]]} | (conflict if known_before else {})
    )
    edited = [*hidden[:3], "0", "5", "MARKED again"]
    files = {
        "r.csv": [HEADER, edited, edited, FIRST, SECOND, THIRD],
        "p.csv": [["paper_id", "decision"], ["MARKED", "MARKED out"]],
    }
    preview = look(files | ({} if known_before else conflict), viewer=viewer_of(chair))
    assert "MARKED" not in str(preview)
    assert (preview["counts"]["papers"], preview["counts"]["reviews"], preview["counts"]["reviewers"]) == (
        2,
        3,
        2,
    )
    assert sum(level["reviews"] for level in preview["levels"]) == 3
    assert not preview["totals"]


def test_the_command_previews_and_imports_the_examples(capsys):
    files = [ROOT / "examples" / f"{name}.csv" for name in ("papers", "reviews", "people", "relations")]
    call_command("import", "example", *files, "--accept-from", "6", "--dry-run")
    assert "as a grader would see it" in capsys.readouterr().out
    assert not Venue.objects.exists()
    call_command("import", "example", *files, "--accept-from", "6", "--simulated")
    call_command("import_grades", "example", ROOT / "examples/grades.csv")
    venue = Venue.objects.get(simulated=True)
    assert (venue.papers.count(), venue.grades.count()) == (40, 135)


def test_the_command_takes_negative_levels_and_fails_without_a_traceback(site, tmp_path):
    (tmp_path / "r.csv").write_bytes(as_csv(scored("-2", "5")))
    done = site.run(
        "import", "v", tmp_path / "r.csv", "--levels", "-2,-1,1", "--accept-from", "-1", check=False
    )
    assert done.returncode == 1
    assert 'Error: r.csv, row 3: the score "5"' in done.stderr
    assert "Traceback" not in done.stderr
