import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from desk.attention import jobs
from grading.grades import usable_grades
from inference.reading.services import read_venue
from tests.support.factories import (
    client_of,
    make_grade,
    make_member,
    make_paper,
    make_review,
    make_venue,
    relate,
    run_jobs,
)
from venues.models import Relation, Role


@pytest.fixture
def chair(db):
    return make_member(make_venue("conf"), Role.CHAIR)


def url(route, *arguments):
    return reverse(route, args=["conf", *arguments])


def test_an_area_chair_sees_only_their_own_papers_in_lists_and_counts(chair):
    area_chair = make_member(chair.venue, Role.AREA_CHAIR)
    mine, other = (make_review(make_paper(chair.venue, title=title)) for title in ("Mine", "Theirs"))
    relate(area_chair, mine.paper, Relation.Kind.AREA_CHAIR)
    client = client_of(area_chair)
    for route in ("attention:report", "attention:reviews"):
        page = client.get(url(route)).text
        assert "Mine" in page
        assert "Theirs" not in page
    assert client.get(url("attention:report")).context["total"] == 1
    assert client.get(url("attention:review", other.pk)).status_code == 404
    assert client.post(url("attention:flag", other.flags.get().pk)).status_code == 404


def test_a_dismissed_flag_moves_to_its_own_list(chair):
    review, client = make_review(make_paper(chair.venue)), client_of(chair)
    assert client.get(url("attention:report")).context["total"] == 1
    reply = client.post(url("attention:flag", review.flags.get().pk), {"back": "//example.net/"})
    assert reply.url == url("attention:report")
    assert client.get(url("attention:report")).context["total"] == 0
    assert client.get(url("attention:report"), {"state": "dismissed"}).context["total"] == 1


def test_a_large_venue_is_checked_by_a_job(chair, monkeypatch):
    monkeypatch.setattr(jobs, "CHECKED_AT_ONCE", 0)
    make_review(make_paper(chair.venue))
    read_venue(chair.venue)
    assert "being checked" in client_of(chair).get(url("attention:report")).text
    run_jobs()
    assert "Very short" in client_of(chair).get(url("attention:report")).text


def test_seeing_who_wrote_a_review_is_a_logged_step(chair):
    writer = make_member(chair.venue, name="The Writer")
    page = url("attention:review", make_review(make_paper(chair.venue), reviewer=writer).pk)
    assert "The Writer" not in client_of(chair).get(page).text
    assert "The Writer" in client_of(chair).post(page, {"reveal": ""}).text
    assert chair.venue.audit_entries.get().action == "saw_identities"


def test_a_chair_can_exclude_and_restore_a_grade(chair):
    target = url("attention:exclude-grade", make_grade(make_review(make_paper(chair.venue))).pk)
    assert client_of(chair).post(target).status_code == 400
    client_of(chair).post(target, {"reason": "Wrong review"})
    assert not usable_grades(chair.venue).exists()
    client_of(chair).post(target, {"restore": ""})
    assert usable_grades(chair.venue).exists()


def test_markup_in_reviews_titles_and_quotations_stays_text(chair):
    markup = "<script>alert(1)</script> $x<y$"
    review = make_review(make_paper(chair.venue, title=markup), text=markup, remarks=markup)
    for _ in range(2):
        make_grade(review, fairness=1, quotes={"fairness": markup})
    for page in (url("attention:report"), url("attention:reviews"), url("attention:review", review.pk)):
        html = client_of(chair).get(page).text
        assert "&lt;script&gt;alert" in html
        assert "<script>alert" not in html
        assert "x<y" not in html


@pytest.mark.parametrize(
    "route",
    [
        "attention:report",
        "attention:reviews",
        "desk:people",
        "desk:relations",
        "desk:decisions",
        "desk:steps",
    ],
)
def test_queries_do_not_grow_with_the_venue(chair, route):
    client, counts = client_of(chair), []
    for papers in (2, 8):
        for _ in range(papers):
            review = make_review(make_paper(chair.venue), reviewer=make_member(chair.venue))
            relate(review.reviewer, review.paper, Relation.Kind.ASSIGNED)
            make_grade(review)
        client.get(url(route))
        with CaptureQueriesContext(connection) as queries:
            assert client.get(url(route)).status_code == 200
        counts.append(len(queries))
    assert counts[0] == counts[1]
