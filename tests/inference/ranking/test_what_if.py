import pytest

from inference.models.runs import Run
from inference.ranking.options import Options
from inference.ranking.services import rank
from inference.ranking.what_if import Exclusion
from jobs.errors import UserError
from tests.inference.ranking.test_pages import url
from tests.inference.ranking.test_services import command
from tests.peerlens.api.caller import Caller
from tests.support.factories import (
    client_of,
    make_member,
    make_paper,
    make_review,
    relate,
    run_jobs,
    viewer_of,
)
from venues.models import Relation, Role


def test_the_paper_in_question_leads_and_swaps_by_chance_are_folded_away(venue, chair):
    for _ in range(30):  # alike, so that chance alone says which of them have a place
        paper = make_paper(venue)
        make_review(paper, 7), make_review(paper, 6)
    rank(venue, Options(18))

    heading, own, others, noise = command("what_if", "conf", "--without-review=P7-0").splitlines()[-4:]
    assert "in question" in heading and own.split()[0] == "P7:" and others.endswith(": 0.")
    assert "sampling noise alone" in noise
    assert "\nin  p" in command("what_if", "conf", "--without-review=P7-0", "--all")

    client = client_of(chair)
    client.post(url("what_if"), {"reviews": "P7-0"})
    run_jobs()
    page = client.get(url("what_if_result", Run.objects.latest("pk").pk))
    assert page.context["lead"][0].external_id == "P7" and page.context["noise"]
    assert not [change for _, change in page.context["entries"] if change.crossing]
    assert "swap sides by chance" in page.text


def test_reviewers_are_found_by_the_names_that_pages_show(venue, chair):
    viewer, first = viewer_of(chair), venue.members.get(external_id="rev1")
    venue.members.filter(pk=first.pk).update(name="Émile  de la Fontaine")
    for name in ("émile de la fontaine", "rev1", first.email.upper()):
        assert Exclusion.named(viewer, [], [name]).reviewers == [first.pk]
    venue.members.filter(external_id="rev2").update(name="Reviewer 0")
    with pytest.raises(UserError, match=r"Several reviewers.*rev0, rev2"):
        Exclusion.named(viewer, [], ["Reviewer 0"])


def test_an_area_chair_asks_about_their_own_papers_only(venue, papers, run):
    area_chair = make_member(venue, Role.AREA_CHAIR)
    relate(area_chair, papers[2], Relation.Kind.AREA_CHAIR)
    client, api, review = client_of(area_chair), Caller(area_chair), venue.reviews.get(external_id="P2-0")
    asked = client.get(url("what_if"), {"review": review.pk, "reviewer": review.reviewer_id, "slots": 5})
    assert "goes from" in asked.text and "rev2" not in asked.text and "places" not in asked.text
    assert "uses no review" in client.post(url("what_if"), {"reviews": "P3-0"}).text
    assert "Only a chair" in api.call("post", "what-ifs/", {"reviewers": ["rev0"]}, status=409)["message"]
    assert api.rows(f"ranking/papers/{papers[2].pk}/reviews/")[0]["review_id"] == "P2-0"

    client.post(url("what_if"), {"reviews": "P2-0\nP2-1\nP2-2"})
    run_jobs()

    result = Run.objects.get(kind=Run.Kind.WHAT_IF).pk
    page = client.get(url("what_if_result", result))
    assert "Title 2" in page.text and "Drops out" in page.text and "Title 3" not in page.text
    assert [(row["paper_id"], row["in_question"]) for row in api.rows(f"what-ifs/{result}/")] == [
        ("P2", True)
    ]
