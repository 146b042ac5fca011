"""Files that a real HotCRP wrote."""

import pytest

from jobs.errors import UserError
from tests.support.exports import load, look, stored
from tests.support.factories import make_grade
from venues.models import Member, Paper, Relation, Review

pytestmark = pytest.mark.django_db
JSON_OF_SUBMITTED = "stock/hc-rqc.json"


@pytest.fixture
def files(shared):
    folder = shared / "samples/hotcrp/genuine"
    return lambda *names: {name: (folder / name).read_bytes() for name in names}


def area_chairs():
    chairs = Relation.objects.filter(kind="area_chair")
    return set(chairs.values_list("paper__external_id", "member__email"))


def shown(preview):
    return {field["name"] for field in preview["fields"] if field["use"] == "shown"}


@pytest.mark.parametrize(
    ("name", "papers", "reviews", "people", "conflicts"),
    [
        ("hc-rqc.json", 11, 36, 23, 17),
        ("hc-rqc-all.json", 13, 39, 25, 19),
        ("api-reviews.json", 13, 39, 12, 0),
        ("batch-paperjson-r.json", 13, 39, 27, 19),
        ("api-papers.json", 13, 0, 16, 19),
        ("hc-data.json", 13, 0, 16, 19),
        ("hc-data.csv", 11, 0, 0, 0),
        ("hc-reviews.csv", 11, 37, 9, 0),
        ("hc-scores.csv", 11, 37, 9, 0),
        ("hc-aureviews.csv", 11, 37, 0, 0),
        ("batch-reviewcsv.csv", 11, 37, 9, 0),
        ("hc-authors.csv", 11, 0, 12, 13),
        ("hc-pcconflicts.csv", 6, 0, 3, 6),
        ("hc-pcassignments.csv", 11, 0, 7, 0),
        ("hc-leads.csv", 1, 0, 1, 0),
        ("hc-pcinfo.csv", 0, 0, 11, 0),
        ("hc-users.csv", 0, 0, 11, 0),
    ],
)
def test_each_download_is_read(files, name, papers, reviews, people, conflicts):
    preview = look(files(f"stock/{name}"), accept_from="3")
    counts = [preview["counts"][what] for what in ("papers", "reviews", "people", "conflicts")]
    assert (counts, preview["problem"]) == ([papers, reviews, people, conflicts], "")
    assert shown(preview) <= {"Paper summary", "Comments for authors"}
    assert any("cannot say which reviews are metareviews" in note for note in preview["notes"]) == (
        reviews == 37
    )


@pytest.mark.parametrize("name", ["hc-reviewforms.txt", "hc-reviews.txt", "hc-shepherds.csv"])
def test_the_others_are_refused_with_the_export_to_use(files, name):
    with pytest.raises(UserError, match=r'Search "All".*JSON for reviewqualitycollector'):
        look(files(f"stock/{name}"))


def test_a_later_export_leaves_a_hidden_paper_alone_and_lists_those_that_dropped_out(files):
    assert not load(files("stock/hc-rqc-all.json"), accept_from="3")["notes"][1:]
    preview = load(files("later/hc-rqc.json"))
    assert {"3A", "3B", "3C"} < stored().keys()
    assert [paper["key"] for paper in preview["possibly_withdrawn"]] == ["10", "11"]
    assert any('search "All"' in note for note in preview["notes"])
    assert Paper.objects.get(external_id="7").outcome == "reject"
    assert Review.objects.get(external_id="1A").source_id == "4"


@pytest.mark.parametrize("teller", [JSON_OF_SUBMITTED, "stock/hc-pcassignments.csv"])
@pytest.mark.parametrize("order", ["together", "before", "after"])
def test_a_metareview_in_the_csv_is_no_review(files, teller, order):
    csv = "stock/hc-reviews.csv"
    for names in {"together": [(csv, teller)], "before": [(teller,), (csv,)], "after": [(csv,), (teller,)]}[
        order
    ]:
        load(files(*names), accept_from="3")
    assert (len(stored()), "1D" in stored()) == (36, False)
    assert not load(files("stock/hc-scores.csv"))["totals"].get("review")


def test_leads_join_the_metareviewers_as_area_chairs(files):
    load(files(JSON_OF_SUBMITTED, "stock/hc-leads.csv", "stock/hc-pcinfo.csv"), accept_from="3")
    assert area_chairs() == {("1", "meta@demo.test"), ("4", "zoe@demo.test")}
    roles = dict(Member.objects.values_list("email", "role"))
    assert [roles[f"{name}@demo.test"] for name in ("zoe", "cora", "idle")] == [
        "area_chair",
        "chair",
        "reviewer",
    ]
    load({"leads.csv": [["paper", "leademail"], ["1", "ada@demo.test"]]})
    load(files(JSON_OF_SUBMITTED))
    assert area_chairs() == {("1", "meta@demo.test"), ("1", "ada@demo.test"), ("4", "zoe@demo.test")}
    assert "4B" in stored()  # the lead's own review


def test_the_papers_csv_has_decisions_but_hides_that_of_a_conflict(files):
    load(files("stock/hc-data.csv"), accept_from="3")
    decisions = dict(Paper.objects.values_list("external_id", "decision"))
    assert [decisions[key] for key in "1239"] == ["Accepted", "Rejected", "", ""]
    load(files(JSON_OF_SUBMITTED))
    assert not load(files("stock/hc-data.csv"))["totals"]


@pytest.mark.parametrize("name", ["hc-reviews.csv", "api-reviews.json"])
def test_a_field_for_administrators_reaches_no_grader(files, name):
    sure = {
        "Paper summary",
        "Comments for authors",
        "Strengths",
        "Weaknesses",
        "Questions for authors’ response",
    }
    alone = load(files(f"custom-form/{name}"), accept_from="C")
    assert shown(alone) == sure
    assert any(note.startswith('Do authors see "Add') for note in alone["notes"])
    assert [stored()[key][2:4] for key in ("1A", "1B", "2A")] == [("D", 3), ("E", 4), ("E", 1)]
    assert "ADMIN-ONLY" in Review.objects.get(external_id="1A").remarks.body
    for names in [(name, "hc-scores.csv", "hc-rqc.json"), ("hc-rqc.json", name), (name,)]:
        preview = load(files(*(f"custom-form/{each}" for each in names)))
        assert shown(preview) == sure | {"Post-rebuttal comments"}
        assert not any("ADMIN-ONLY" in row[4] or "SECRET" in row[4] for row in stored().values())


def test_the_form_decides_whatever_a_field_is_called(files):
    def renamed(old, new):
        both = files("custom-form/hc-rqc.json", "custom-form/hc-reviews.csv")
        return {name: content.replace(old, new) for name, content in both.items()}

    assert "Ethics" in shown(look(renamed(b"Strengths", b"Ethics"), accept_from="C"))
    assert "Summary" not in shown(look(renamed(b"Additional comments", b"Summary"), accept_from="C"))


def test_a_field_that_turns_out_to_be_for_authors_ends_no_grades(files):
    load(files("custom-form/hc-reviews.csv"), accept_from="C")
    make_grade(Review.objects.get(external_id="1A"))
    preview = load(files("custom-form/hc-rqc.json", "custom-form/hc-reviews.csv"))
    assert preview["stale_grades"] == 0
    assert any('could also be shown "Post-rebuttal comments"' in note for note in preview["notes"])


@pytest.mark.parametrize("name", ["hc-reviews.csv", "hc-rqc.json"])
def test_a_field_called_review_on_a_scale_where_1_is_best(files, name):
    load(files(f"field-named-review/{name}"), levels=list("54321"), accept_from="3")
    assert stored()["1A"][2] == "4"
    assert "Review:\nSmall sample." in stored()["1A"][4]
