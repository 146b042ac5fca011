import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from desk.exports.catalog import write_export
from grading.grades import exclude_grade, grader_for, usable_grades
from grading.imports.service import import_grades
from grading.models import Grade, Grader
from grading.rubric import CRITERIA
from jobs.errors import UserError
from jobs.models import Job
from tests.support.exports import PLAIN, as_csv, as_xlsx, load, operator, sources
from tests.support.factories import client_of, make_member, relate, run_jobs
from venues.models import Member, Paper, Role, Venue

HEADER = ["grader_id", "review_id", "grade"]
GRADES = [HEADER, ["7", "1A", "2.5"], ["7", "2A", "4"]]


@pytest.fixture(autouse=True)
def venue(db):
    load(PLAIN, accept_from="6")
    return Venue.objects.get()


def grade(content, slug="v", **options):
    return str(import_grades(operator(slug), sources({"g.csv": content}), **options))


def current(slug="v"):
    grades = Grade.objects.filter(current=True, venue__slug=slug)
    return set(grades.values_list("grader__external_id", "review__external_id", "overall"))


@pytest.mark.parametrize(
    "content",
    [
        GRADES,
        "Grades\n\nWorker ID;Review;Overall\n7.0;1A;2,5\n;;\n7;2A;4\n8;2A;\n".encode("utf-16"),
        as_xlsx(Grades=GRADES),
        [["grader_id", "review_id", "score"], *GRADES[1:]],
    ],
    ids=["plain", "saved in Excel", "xlsx", "called score"],
)
def test_however_it_was_saved(content):
    grade(content)
    assert current() == {("7", "1A", 2.5), ("7", "2A", 4)}


def test_the_last_of_a_repeated_pair_counts_and_importing_again_changes_nothing():
    rows = [*GRADES, ["7", "1A", "1"]]
    assert "pairs: 1. The last row" in grade(rows)
    before = list(Grade.objects.order_by("pk").values())
    assert "0 added, 0 revised, 2 unchanged" in grade(rows)
    assert list(Grade.objects.order_by("pk").values()) == before
    assert ("7", "1A", 1) in current()


def test_a_changed_grade_is_a_new_version_and_stays_excluded():
    grade(GRADES)
    exclude_grade(Grade.objects.get(overall=4), "Careless")
    grade([HEADER, ["7", "2A", "3"]])
    versions = Grade.objects.filter(review__external_id="2A").order_by("version")
    assert list(versions.values_list("overall", "current", "excluded_reason")) == [
        (4, False, "Careless"),
        (3, True, "Careless"),
    ]


def test_a_stale_grade_is_not_revived_by_importing_it_again(venue):
    grade(GRADES)
    load([*PLAIN[:3], [*PLAIN[3][:5], "Edited."]])
    grade(GRADES)
    assert usable_grades(venue).count() == 1


def test_eight_criteria_weigh_each_group_the_same():
    grade([[*HEADER[:2], *CRITERIA], ["7", "1A", *"11122244"]])
    assert Grade.objects.get().overall == pytest.approx(7 / 3)


def test_a_grade_of_ones_own_review_is_kept_but_excluded(venue):
    Member.objects.filter(external_id="R1").update(email="r1@example.org")
    grade([HEADER, ["R1@example.org", "1A", "4"], ["R1@example.org", "1B", "4"]])
    assert [each.review.external_id for each in usable_grades(venue)] == ["1B"]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([*GRADES, ["7", "9Z", "3"]], 'row 4: v has no review "9Z"'),
        ([*GRADES, ["8", "1A", "0"]], "row 4.*from 1 to 4"),
        ([*GRADES, ["8", "1A", "good"]], "row 4.*from 1 to 4"),
        ([*GRADES, ["", "1A", "3"]], 'row 4: "grader_id" is empty'),
        ([[*HEADER[:2], *CRITERIA], ["7", "1A", *"1112224", ""]], "row 2: offensiveness is empty"),
        ([[*HEADER[:2], *CRITERIA[:7]], ["7", "1A", *"1112224"]], "no column for offensiveness"),
        ([[*HEADER, *CRITERIA], ["7", "1A", "4", *"11111111"]], "row 2.*average 1.00"),
        (PLAIN, "Grades need"),
    ],
)
def test_a_bad_file_stores_nothing(rows, cause):
    with pytest.raises(UserError, match=cause):
        grade(rows)
    assert not Grader.objects.exists()


def test_a_dry_run_stores_nothing():
    assert "2 added" in grade(GRADES, dry_run=True)
    assert not Grader.objects.exists()


def test_a_chair_cannot_upload_grades_of_their_conflicts_or_their_own_reviews(venue):
    chair = make_member(venue, Role.CHAIR)
    relate(chair, Paper.objects.get(external_id="2"))
    venue.reviews.filter(external_id="1B").update(reviewer=chair)
    file = SimpleUploadedFile("g.csv", as_csv([*GRADES, ["7", "1B", "4"]]))
    client_of(chair).post(reverse("grade-imports:upload", args=["v"]), {"files": [file]})
    run_jobs()
    assert Job.objects.get(kind="grade-import").message.startswith("Grades: 1 added")
    assert current() == {("7", "1A", 2.5)}


def test_a_file_cannot_grade_for_someone_who_grades_here(venue):
    grader_for(venue, "7", "prolific")
    with pytest.raises(UserError, match="grades on this site"):
        grade(GRADES)


IDS = st.text('abXY09-_=+@,;"é', min_size=1, max_size=6).filter(
    lambda key: not key[0].isdigit() and key != "-"
)


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    grades=st.dictionaries(
        st.tuples(IDS, IDS), st.floats(1, 4).map(lambda value: round(value, 9)), min_size=1, max_size=5
    ),
    format=st.sampled_from(["csv", "xlsx"]),
)
def test_exported_grades_import_again_as_they_were(grades, format):
    Venue.objects.exclude(slug="v").delete()
    for slug in ("from", "to"):
        load(
            [[*PLAIN[0][:2], "score"], *(["1", review, "6"] for review in {key for _, key in grades})],
            slug,
            accept_from="6",
        )
    grade([HEADER, *([*pair, value] for pair, value in grades.items())], "from")
    write_export(operator("from"), "grades", format, file := io.BytesIO())
    grade(file.getvalue(), "to")
    assert current("to") == {(*pair, value) for pair, value in grades.items()}
