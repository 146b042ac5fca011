import pytest

from desk.meeting.recommendations import recommendation_of, version_of
from desk.models import Recommendation
from tests.peerlens.api.caller import Caller
from tests.support.factories import make_paper, relate
from venues.models import Role


@pytest.fixture
def paper(venue):
    return make_paper(venue)


@pytest.fixture
def area_chair(join, paper):
    person = join(Role.AREA_CHAIR, name="Area One")
    relate(person.member, paper, "area_chair")
    return person


def stored():
    return list(Recommendation.objects.values_list("verdict", "note"))


def test_an_area_chair_recommends_only_their_own_papers(area_chair, paper, venue):
    conflict = make_paper(venue)
    for kind in ("area_chair", "conflict"):
        relate(area_chair.member, conflict, kind)
    for other in (conflict, make_paper(venue)):
        assert area_chair.post("meeting:recommend", other.pk, verdict="accept").status_code == 404
    reply = area_chair.post(
        "meeting:recommend", paper.pk, htmx=True, verdict="reject", note="Thin.\r\nSorry."
    )
    assert "Saved." in reply.text
    assert stored() == [("reject", "Thin.\nSorry.")]
    paper.refresh_from_db()
    assert paper.decision == ""
    assert venue.audit_entries.get(paper=paper).detail.endswith(": reject")
    area_chair.post("meeting:recommend", paper.pk, htmx=True, verdict="", note=" ")
    assert stored() == []


@pytest.mark.parametrize("bad", [{"verdict": "maybe"}, {"note": "x" * 5001}, {"note": "a\0b"}])
def test_a_bad_recommendation_is_refused(area_chair, paper, bad):
    assert "Not saved." in area_chair.post("meeting:recommend", paper.pk, htmx=True, **bad).text
    assert stored() == []


def test_a_recommendation_that_changed_meanwhile_is_shown_before_it_is_replaced(area_chair, chair, paper):
    blank = version_of(recommendation_of(paper))
    area_chair.post("meeting:recommend", paper.pk, htmx=True, verdict="accept", note="Novel.", version=blank)
    mine = {"htmx": True, "verdict": "discuss", "note": "Unsure."}
    told = chair.post("meeting:recommend", paper.pk, version=blank, **mine)
    assert "Area One changed this recommendation meanwhile" in told.text
    assert "Novel." in told.text
    assert told.context["version"] == blank  # or the form's next save of its own would overrule them
    assert stored() == [("accept", "Novel.")]
    chair.post("meeting:recommend", paper.pk, version=[blank, told.context["theirs"]], **mine)
    assert stored() == [("discuss", "Unsure.")]


def test_recommendations_through_the_api(area_chair, paper):
    caller, path = Caller(area_chair.member), f"papers/{paper.pk}/recommendation/"
    blank = caller.get(path)
    assert (blank["verdict"], blank["at"]) == ("", None)
    caller.call("put", path, {"verdict": "accept", "note": "Good.", "version": blank["version"]}, status=200)
    caller.call("put", path, {"verdict": "reject", "version": blank["version"]}, status=409)
    [row] = caller.rows("recommendations/", verdict="accept")
    assert (row["paper_id"], row["note"], row["author"]) == (paper.external_id, "Good.", "Area One")
