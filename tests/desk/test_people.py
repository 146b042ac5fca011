"""Changes to people and venues that would surprise a chair are said, or asked about, first."""

import io

import pytest
from django.core.management import call_command
from django.urls import reverse

from desk.editions import start_next_edition
from jobs.errors import UserError
from tests.peerlens.api.caller import Caller
from tests.support.factories import client_of, make_member, make_paper, make_venue, relate, viewer_of
from venues import people
from venues.access import Viewer
from venues.models import Role


@pytest.fixture
def chair(db):
    return make_member(make_venue("conf"), Role.CHAIR)


def post(chair, route, **sent):
    return client_of(chair).post(reverse(f"desk:{route}", args=["conf"]), sent, follow=True)


def test_adding_a_known_address_asks_before_it_changes_a_role(chair):
    known, other = (make_member(chair.venue, Role.CHAIR) for _ in range(2))
    asked = post(chair, "people", email=known.email.upper(), role="reviewer")
    assert "is here already, with the role “Chair”" in asked.text
    confirmed = asked.context["to_confirm"]["value"]
    assert (
        "is here already"
        in post(chair, "people", email=other.email, role="reviewer", confirmed=confirmed).text
    )
    refused = {"email": known.email, "role": "none", "change_role": False}
    Caller(chair).call("post", "people/", refused, status=409)
    assert chair.venue.members.filter(role=Role.CHAIR).count() == 3
    post(chair, "people", email=known.email.upper(), role="reviewer", confirmed=confirmed)
    assert chair.venue.members.get(role=Role.REVIEWER) == known


def test_the_question_does_not_give_away_the_author_of_a_conflict(chair):
    paper, author = make_paper(chair.venue), make_member(chair.venue, Role.NONE)
    relate(chair, paper)
    relate(author, paper, "author")
    assert "is here already" not in post(chair, "people", email=author.email, role="reviewer").text


@pytest.mark.parametrize("corrected", ["right@example.org", ""])
def test_an_address_that_someone_once_had_makes_a_new_person(chair, corrected):
    viewer, paper = viewer_of(chair), make_paper(chair.venue)
    first = make_member(chair.venue, external_id="old@example.org", email="old@example.org", name="First")
    people.change_person(viewer, first, email=corrected, role=Role.REVIEWER, name="First")
    second = people.add_person(viewer, "old@example.org", Role.AREA_CHAIR)
    first.refresh_from_db()
    assert (first.email, first.role, second.name) == (corrected, Role.REVIEWER, "")
    assert people.add_relation(viewer, paper.external_id, "old@example.org", "area_chair").member == second


def test_someone_whom_the_source_knows_only_by_an_address_keeps_their_record(chair):
    known = make_member(chair.venue, external_id="id@example.org", email="")
    assert people.add_person(viewer_of(chair), "id@example.org", Role.REVIEWER) == known


def test_giving_a_paper_to_someone_who_cannot_open_it_says_why(chair):
    paper, venue = make_paper(chair.venue), chair.venue
    conflicted = make_member(venue, Role.AREA_CHAIR)
    relate(conflicted, paper)
    for member, said in [
        (make_member(venue, Role.NONE), "has no access to this venue"),
        (make_member(venue, email=""), "has no email"),
        (conflicted, "has a conflict with this paper"),
        (make_member(venue), "Added."),
    ]:
        sent = {"paper": paper.external_id, "person": member.external_id, "kind": "area_chair"}
        assert said in post(chair, "relations", **sent).text


def test_deleting_a_venue_warns_of_the_editions_that_learn_from_it(chair):
    assert Caller(chair).get("delete/") == {"warning": ""}
    following = start_next_edition(viewer_of(chair), "next", "Conf Next")
    start_next_edition(Viewer.operator(following), "last", "Conf Last").members.all().delete()
    page = client_of(chair).get(reverse("desk:settings", args=["conf"])).text
    assert "teach the models of Conf Next and another venue on this site." in page
    warned = io.StringIO()
    with pytest.raises(UserError):
        call_command("delete_venue", "conf", stderr=warned)
    assert "Conf Next and Conf Last" in warned.getvalue()
