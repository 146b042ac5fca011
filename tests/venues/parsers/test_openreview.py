"""Venues that name things their own way."""

import json

import pytest

from tests.support.exports import SECRET, as_json, load, stored
from venues.models import Member, Relation

pytestmark = pytest.mark.django_db


@pytest.fixture
def venue(shared):
    return lambda name: json.loads((shared / f"samples/openreview/constructed/{name}.json").read_text())


def related(kind):
    return sorted(Relation.objects.filter(kind=kind).values_list("paper__external_id", "member__external_id"))


@pytest.mark.parametrize("name", ["Plain", "Unified", "AAAI", "AE", "Roles"])
def test_reviews_authors_and_area_chairs(venue, name):
    content = venue(name)
    content["groups"] = [group for group in content["groups"] if not group["id"].endswith("/Authors")]
    load({"venue.json": as_json(content)}, accept_from="5")
    assert (len(stored()), {row[1] for row in stored().values()}) == (12, {f"~Rev_Iewer{n}" for n in "123"})
    assert related("author") == [(paper, "~Quentin_Authorman1") for paper in "1234"]
    assert related("area_chair") == [(paper, "~Area_Chair1") for paper in "1234"]
    assert Member.objects.get(role="none").name == "Quentin Authorman"
    assert Member.objects.count() == 5


def test_a_venues_area_chairs_may_be_its_senior_ones_and_its_group_may_come_last(venue):
    content = venue("AAAI")
    content["venue_group"]["content"]["senior_area_chairs_name"] = {"value": "Area_Chairs"}
    content["groups"].append({"id": "AAAI/2027/Submission1/Area_Chairs", "members": ["~Senior1"]})
    content["edges"] = [
        {"invitation": f"AAAI/2027/{role}/-/{kind}", "head": head, "tail": tail}
        for role, kind, head, tail in [
            ("Area_Chairs", "Assignment", "~Area_Chair1", "~Senior1"),
            ("Area_Chairs", "Conflict", "forum3", "~Senior1"),
            ("Senior_Program_Committee", "Assignment", "forum2", "~Second1"),
        ]
    ]
    load({"venue.json": json.dumps(content, sort_keys=True).encode()}, accept_from="5")
    assert [pair for pair in related("area_chair") if pair[1] != "~Area_Chair1"] == [("2", "~Second1")]
    assert related("conflict") == [("3", "~Senior1")]


@pytest.mark.parametrize(("readers", "is_shown"), [("V/Submission1/Authors", True), ("V/Chairs", False)])
def test_a_field_of_any_name_is_shown_if_authors_read_it(readers, is_shown):
    content = {"rating": 5, "hunch": "Too good.", "aside": {"value": SECRET, "readers": ["V/Chairs"]}}
    note = {"id": "r", "forum": "f", "invitation": "V/-/Official_Review", "readers": [readers]}
    load({"n.json": as_json([note | {"content": content | {"code_of_conduct": "Yes"}}])}, accept_from="5")
    assert stored()["r"][4] == ("Too good." if is_shown else "")
