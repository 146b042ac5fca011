import gzip
import json

import pytest

from tests.support.exports import (
    SECRET,
    VENUE_ID,
    as_csv,
    as_json,
    as_spreadsheet_xml,
    as_xlsx,
    as_zip,
    cmt_tracks,
    easychair_tables,
    hotcrp_json,
    load,
    look,
    openreview_groups,
    openreview_notes,
    stored,
)
from venues.models import Member, Paper, Relation, Review

pytestmark = pytest.mark.django_db


def relations():
    return set(Relation.objects.values_list("paper__external_id", "member__external_id", "kind"))


def papers():
    return {
        key: tuple(rest)
        for key, *rest in Paper.objects.values_list("external_id", "status", "decision", "outcome")
    }


@pytest.mark.parametrize("meta", [b"5", b'"5"'])
def test_hotcrp_json(meta):
    content = as_json(hotcrp_json()).replace(b'"rtype": 5', b'"rtype": ' + meta)
    preview = load({"rqc.json": content}, accept_from="B")
    assert stored() == {
        "1A": ("1", "r1@example.org", "A", 2, "Report 1A."),
        "1B": ("1", "r2@example.org", "C", None, "Report 1B."),
        "2A": ("2", "r1@example.org", None, 2, "Report 2A."),
    }
    assert [level["symbol"] for level in preview["levels"]] == ["C", "B", "A"]
    assert papers() == {"1": ("active", "Long talk", "accept"), "2": ("withdrawn", "", "")}
    assert relations() == {
        ("2", "r2@example.org", "conflict"),
        ("2", "r3@example.org", "area_chair"),
        ("2", "r4@example.org", "assigned"),
    }
    review = Review.objects.get(external_id="1A")
    assert (review.ratings, review.reviewer.name) == (["good", "short"], "Reviewer 1")
    assert SECRET in review.remarks.body


def test_hotcrp_csvs_join_and_a_field_stays_private_once_the_form_said_so():
    load({"rqc.json": as_json(hotcrp_json())}, accept_from="B")
    who = ["paper", "title", "review", "reviewername", "email"]
    row = ["1", "One", "1A", "Reviewer 1", "r1@example.org"]
    load(
        {
            "reviews.csv": [[*who, "Overall merit", "Strengths", "Weaknesses"], [*row, "B", SECRET, "Slow."]],
            "scores.csv": [[*who, "decision", "OveMer", "RevExp"], [*row, "Rejected", "B", "1"]],
            "c.csv": [
                ["paper", "first", "last", "email", "conflicttype"],
                ["1", "R", "9", "r9@example.org", "Author"],
            ],
            "a.csv": [
                ["paper", "action", "email"],
                ["1", "clearreview", "#pc"],
                ["1", "primary", "r8@example.org"],
            ],
        }
    )
    assert stored() == {"1A": ("1", "r1@example.org", "B", 1, "Slow.")}
    assert papers()["1"] == ("active", "Rejected", "reject")
    assert relations() > {("1", "r9@example.org", "author"), ("1", "r8@example.org", "assigned")}


@pytest.mark.parametrize("packing", ["files", "zip", "workbook", "headerless"])
def test_easychair(packing):
    tables = easychair_tables()
    files = {f"{name}.csv": as_csv(rows) for name, rows in tables.items()}
    junk = {"__MACOSX/._review.csv": b"\0\5", "topics.csv": b"topic,weight\na,1\n", "logo.png": b"\x89PNG"}
    packed = {
        "files": files,
        "zip": {"data.zip": as_zip(files | junk)},
        "workbook": {"data.xlsx": as_xlsx(Notes=[["read me"]], **tables)},
        "headerless": files | {"review.csv": as_csv(tables["review"][1:])},
    }
    preview = load(packed[packing], preset="easychair")
    assert stored() == {
        "1-1": ("1", "member-5", "-2", 3, "Uses an\n(SVM) baseline."),
        "1-2": ("1", "person-5", "0", 3, "Fine."),
        "2-1": ("2", "member-6", "3", 3, "Good."),
    }
    assert Review.objects.get(external_id="1-2").delegated_by.email == "m6@example.org"
    assert Member.objects.get(external_id="member-5").email == "m5@example.org"
    assert relations() == {("2", "member-5", "author"), ("1", "member-6", "assigned")}
    assert papers() == {"1": ("active", "ACCEPT", "accept"), "2": ("withdrawn", "", "")}
    assert ["later version" in group["reason"] for group in preview["skipped"]] == [True]


@pytest.mark.parametrize("pack", [as_spreadsheet_xml, as_xlsx])
def test_cmt_with_tracks_that_number_their_questions_differently(pack):
    load({"Reviews.xls": pack(**cmt_tracks())}, accept_from="1")
    assert stored() == {
        "1-1": ("1", "r1@example.org", "2", None, "Holds if a < b."),
        "1-4": ("1", "r2@example.org", "-5", None, ""),
        "2-1": ("2", "r1@example.org", "-1", None, "Thin."),
    }
    ratings = [
        ["Reviewer Email", "Rating", "# Paper ID", "Meta-Reviewer Email"],
        ["R2@example.org", "Met", "1", "m@example.org"],
    ]
    submissions = [
        ["Paper ID", "Paper Title", "Author Emails", "Status"],
        ["2", "Two", "a@example.org*; b@example.org", "Desk Reject"],
    ]
    load({"r.txt": as_csv(ratings, "\t"), "Papers.xls": pack(Demo=submissions)})
    assert Review.objects.get(external_id="1-4").ratings == ["Met"]
    assert relations() == {("2", "a@example.org", "author"), ("2", "b@example.org", "author")}
    assert Paper.objects.values_list("track", "status").get(external_id="2") == ("Demo", "desk_rejected")


def flat(submissions):
    return [*(reply for each in submissions for reply in each.pop("details")["replies"]), *submissions]


SHAPES = {
    "nested": as_json,
    "array": lambda notes: as_json(flat(notes)),
    "object": lambda notes: as_json({"notes": flat(notes), "count": 9}),
    "lines": lambda notes: "\n".join(map(json.dumps, flat(notes))).encode(),
    "utf-16": lambda notes: json.dumps(notes).encode("utf-16"),
    "gzip": lambda notes: gzip.compress(as_json(notes)),
}


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("shape", SHAPES)
def test_openreview(shape, version):
    load(
        {"notes": SHAPES[shape](openreview_notes(version)), "map": as_json(openreview_groups(version))},
        accept_from="6",
    )
    assert stored() == {
        "ra": ("1", "~Reviewer_One1", "10", 3, "Report ra."),
        "rb": ("1", "~Reviewer_Two1", "0", 3, "Report rb."),
        "rc": ("2", "~Reviewer_One1", "6", 3, "Report rc."),
    }
    assert papers() == {"1": ("active", "Accept (Oral)", "accept"), "2": ("active", "", "")}
    assert relations() == {
        ("1", "~Author_Number1", "author"),
        ("2", "~Author_Number2", "author"),
        ("1", "~Area_Chair1", "area_chair"),
    }
    assert Review.objects.get(external_id="ra").ratings == ["review quality: 2"]


@pytest.mark.parametrize("kind", ["csv", "mapping"])
def test_openreviews_map_may_come_later_and_is_not_undone(kind):
    notes = {"notes.json": as_json(openreview_notes())}
    load(notes, accept_from="6")
    assert stored()["rc"][1] == f"{VENUE_ID}/Submission2/Reviewer_bbbb"
    pairs = [[group["id"], *group["members"]] for group in openreview_groups()[:2] + openreview_groups()[4:5]]
    load({"map": [["anon_id", "profile_id"], *pairs] if kind == "csv" else as_json(dict(pairs))})
    assert not load(notes)["totals"]
    assert [row[1] for _, row in sorted(stored().items())] == [
        "~Reviewer_One1",
        "~Reviewer_Two1",
        "~Reviewer_One1",
    ]
    assert not Member.objects.filter(external_id__startswith=VENUE_ID).exists()


@pytest.mark.parametrize(
    ("name", "cut", "papers", "reviewers", "scores"),
    [
        ("cmt/Reviews.xls", "3", 3, 4, "7:4 7:2 9:1 9:3 21:3 21:4"),
        ("easychair/constructed/review.csv", "1", 3, 4, "3:2 3:-1 4:0 4:-3 5:3"),
        ("hotcrp/constructed/conf-reviews.csv", "B", 3, 4, "1:A 1:B 1:D 2:C 2:D 3:B 3:B"),
        ("hotcrp/constructed/conf-scores.csv", "B", 3, 4, "1:A 1:B 1:D 2:C 2:D 3:B 3:B"),
        ("hotcrp/constructed/conf-rqc.json", "B", 4, 4, "1:A 1:B 1:D 2:C 2:D 3:B 3:B"),
        ("hotcrp/peercheck-reviews.csv", "3", 1, 2, "12:3 12:2"),
        ("openreview/v1-neurips2018-workshop.json", "4", 2, 4, "36:4 49:4 49:4 49:4"),
        ("openreview/v2-iclr2025-replies.json", "6", 1, 2, "14090:3 14090:1"),
        ("openreview/v2-docs-submission-with-replies.json", "6", 1, 1, "1:10"),
        ("openreview/v2-mixed-shapes-fixture.json", "4", 1, 2, "1:5 1:4"),
    ],
)
def test_outside_samples(shared, name, cut, papers, reviewers, scores):
    counts = load({"file": (shared / "samples" / name).read_bytes()}, accept_from=cut)["counts"]
    assert (counts["papers"], counts["reviewers"]) == (papers, reviewers)
    assert sorted(f"{row[0]}:{row[2]}" for row in stored().values()) == sorted(scores.split())
    assert not any(
        secret in row[4] for row in stored().values() for secret in ("SECRET", "I may know", "unsure")
    )


def test_outside_samples_of_easychairs_companion_files(shared):
    files = {path.name: path.read_bytes() for path in (shared / "samples/easychair").glob("*.csv")}
    preview = look(files, borderline="0")
    decisions = {each["label"]: each["papers"] for each in preview["decisions"]}
    assert decisions == {"accept": 5, "reject": 9, "withdrawn": 1, "desk reject": 1}
    assert (preview["counts"]["papers"], preview["counts"]["people"], preview["counts"]["reviews"]) == (
        20,
        12,
        0,
    )
