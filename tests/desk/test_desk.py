import sqlite3

import pytest
from django.apps import apps
from django.db import connection
from django.urls import reverse

from desk.editions import delete_venue
from grading.models import Grade
from grading.rubric import DEFAULT_RUBRIC
from grading.wording import rubric_for
from tests.support.factories import (
    client_of,
    grader_for_member,
    make_grade,
    make_member,
    make_paper,
    make_review,
    make_venue,
    relate,
    run_jobs,
)
from venues.models import Account, Role, Venue
from venues.services import merge_members


@pytest.fixture
def chair(db):
    return make_member(make_venue("conf"), Role.CHAIR)


def url(route, *arguments):
    return reverse(f"desk:{route}", args=["conf", *arguments])


def test_only_an_allowed_account_creates_venues(chair):
    make_member(make_venue(), email=chair.email)
    client, new = client_of(chair), {"name": "New", "slug": "new"}
    assert "cannot create venues" in client.post("/", new).context["form"].non_field_errors()[0]
    Account.objects.update(creates_venues=True)
    assert "cannot be a venue" in client.post("/", new | {"slug": "a/b"}).text
    assert "Import the reviews" in client.post("/", new, follow=True).text
    assert "is taken" in client.post("/", new).text


def test_an_invitation_is_mailed_and_logged(chair, mailoutbox):
    person = {"email": "AC@example.org", "role": "area_chair", "invite": "on"}
    assert "Mail is not set up" in client_of(chair).post(url("people"), person, follow=True).text
    run_jobs()
    assert mailoutbox[0].to == ["ac@example.org"]
    assert "Added ac@example.org as area chair" in client_of(chair).get(url("audit")).text


def test_withdrawing_access_takes_effect_at_once(chair):
    other = make_member(chair.venue, Role.CHAIR)
    theirs = client_of(other)
    assert theirs.get(url("people")).status_code == 200
    client_of(chair).post(url("person", other.pk), {"email": other.email, "role": "none"})
    assert theirs.get(url("people")).status_code == 404


def test_a_chair_cannot_demote_themselves_or_shed_a_conflict(chair):
    client, conflict = client_of(chair), relate(chair, make_paper(chair.venue))
    assert (
        "cannot change your own"
        in client.post(url("people"), {"email": chair.email, "role": "reviewer"}).text
    )
    assert client.post(url("remove-relation", conflict.pk)).status_code == 404
    co_chair = client_of(make_member(chair.venue, Role.CHAIR))
    assert co_chair.post(url("remove-relation", conflict.pk)).status_code == 302


def test_a_conflicted_paper_answers_like_one_that_does_not_exist(chair):
    paper = make_paper(chair.venue, external_id="HIDDEN")
    relate(chair, paper)
    relate(make_member(chair.venue, Role.NONE, name="Its Author"), paper, "author")
    relation = {"paper": "HIDDEN", "person": chair.email, "kind": "area_chair"}
    client_of(make_member(chair.venue, Role.CHAIR)).post(url("relations"), relation)
    client = client_of(chair)
    for paper_id in ("HIDDEN", "absent"):
        assert (
            "You have no paper with that id"
            in client.post(url("relations"), relation | {"paper": paper_id}).text
        )
    for route in ("relations", "audit", "decisions", "people"):
        page = client.get(url(route)).text
        assert "HIDDEN" not in page
        assert "Its Author" not in page


def test_a_chair_confirms_labels_and_records_decisions(chair):
    workshop, open_paper = make_paper(chair.venue, decision="Workshop"), make_paper(chair.venue)
    client = client_of(chair)
    assert "Please confirm" in client.get(url("decisions")).text
    reply = client.post(
        url("decisions"), {"meanings": "", "label": "Workshop", "outcome": "reject"}, follow=True
    )
    assert "Please confirm" not in reply.text
    untouched = {f"paper-{workshop.pk}": "", f"was-{workshop.pk}": ""}
    client.post(url("decisions"), untouched | {f"paper-{open_paper.pk}": "Accept"})
    decided = chair.venue.papers.order_by("pk").values_list("decision", "outcome")
    assert list(decided) == [("Workshop", "reject"), ("Accept", "accept")]


def test_the_rubric_can_be_reworded_until_grading_starts(chair):
    client_of(chair).post(url("rubric"), {"fairness_question": "Is it just?"})
    assert (
        rubric_for(chair.venue)
        == DEFAULT_RUBRIC.reworded({"fairness_question": "Is it just?"})
        != DEFAULT_RUBRIC
    )
    make_grade(make_review(make_paper(chair.venue)), grader=grader_for_member(make_member(chair.venue)))
    assert "Grading has started" in client_of(chair).post(url("rubric"), {"fairness_question": "Other"}).text
    assert rubric_for(chair.venue).wording()["fairness_question"] == "Is it just?"


def test_the_next_edition_carries_over_rubric_settings_and_chairs(chair):
    Venue.objects.update(import_settings={"score": "merit"})
    make_member(chair.venue)
    client_of(chair).post(url("rubric"), {"instructions": "Be kind."})
    client_of(chair).post(url("settings"), {"action": "next", "next-name": "Next", "next-slug": "next"})
    edition = Venue.objects.get(slug="next")
    assert (edition.previous, edition.import_settings, edition.cut) == (chair.venue, {"score": "merit"}, 6)
    assert rubric_for(edition).instructions == "Be kind."
    assert [member.email for member in edition.members.all()] == [chair.email]


def test_deleting_a_venue_leaves_nothing_of_it(chair):
    make_grade(make_review(make_paper(chair.venue), remarks="Private", reviewer=make_member(chair.venue)))
    client = client_of(chair)
    client.get(reverse("attention:report", args=["conf"]))
    assert "Nothing was deleted" in client.post(url("settings"), {"action": "delete", "confirm": "no"}).text
    client.post(url("settings"), {"action": "delete", "confirm": "conf"})
    assert client.get(url("steps")).status_code == 404
    run_jobs()
    ours = [
        model
        for model in apps.get_models()
        if model._meta.app_label in ("venues", "grading", "inference", "crowd")
    ]
    assert [model for model in ours if model._default_manager.exists()] == []


def test_merging_two_records_of_one_person_keeps_their_work_and_conflicts(chair):
    twin, paper = make_member(chair.venue, email=""), make_paper(chair.venue)
    review = make_review(make_paper(chair.venue), delegated_by=chair)
    for member in (chair, twin):
        relate(member, paper)
    email = chair.email
    merge_members(twin, chair)
    review.refresh_from_db()
    assert (twin.role, twin.email, twin.relations.count(), review.delegated_by) == ("chair", email, 1, twin)


@pytest.mark.skipif(connection.vendor != "sqlite", reason="the limit is SQLite's")
def test_a_venue_with_more_grades_than_one_statement_can_name_is_deleted(chair):
    grade = make_grade(make_review(make_paper(chair.venue)))
    earlier = {"venue": grade.venue, "review": grade.review, "grader": grade.grader, "text": grade.text}
    Grade.objects.bulk_create(Grade(current=False, overall=2, **earlier) for _ in range(1500))
    usual = connection.connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 999)
    try:
        delete_venue(chair.venue)
    finally:
        connection.connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, usual)
    assert not Grade.objects.exists()
