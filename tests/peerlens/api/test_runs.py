import csv
import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from grading.grades import grader_for
from tests.peerlens.api.caller import Caller
from tests.support.factories import make_grade, make_member, make_paper, make_review, make_venue, relate
from venues.models import Role


@pytest.fixture
def papers(venue):
    """Best first."""
    made = [make_paper(venue, outcome="accept" if n < 3 else "reject") for n in range(6)]
    reviewers = [make_member(venue) for _ in range(3)]
    for place, paper in enumerate(made):
        for number, reviewer in enumerate(reviewers):
            review = make_review(paper, 10 - place - number, reviewer=reviewer)
            make_grade(review, 1 + (place + number) % 4, grader_for(venue, f"g{number}", "import"))
    return made


def test_an_assessment_gives_figures_but_none_from_grades_of_ones_own_review(chair, venue, papers):
    chair.call("get", "assessment/", status=404)
    own = papers[0].reviews.earliest("pk")
    papers[0].reviews.filter(pk=own.pk).update(reviewer=chair.member)
    assessment = chair.get(chair.finish(chair.post("assessment/", encoder="none", seed=4)))
    assert (assessment["run"]["seed"], assessment["stale"]) == (4, "")
    first, second, *_ = (review["figures"] for review in chair.rows("reviews/"))
    assert first.pop("stale") == ""
    assert {name for name, value in first.items() if value is not None} == {"p_agrees", "entropy"}
    assert second["n_grades"] == 1 and 1 <= second["quality"] <= 4
    assert chair.rows("graders/")[0]["figures"]["reliability"] > 0
    assert chair.get(chair.finish(chair.post("evaluation/")))["assessment"]["reviews"]["all"]["reviews"] == 18


def test_a_model_trained_at_one_venue_starts_the_next(chair, papers):
    chair.finish(chair.post("assessment/", encoder="none"))
    chair.finish(chair.post("trained-model/"))
    file = SimpleUploadedFile("last.safetensors", chair.client.get(chair.url("trained-model/")).getvalue())

    later = make_venue("later")
    successor = Caller(make_member(later, Role.CHAIR))
    for score in (3, 7):
        make_review(make_paper(later), score)
    model = successor.call("post", "models/", {"file": file}, files=True)
    for chosen, digest in [(model["id"], model["digest"]), (None, "")]:
        job = successor.post("assessment/", encoder="none", model=chosen)
        assert successor.get(successor.finish(job))["run"]["settings"]["model_file"] == digest


def test_history_is_only_what_the_caller_chairs(chair):
    make_venue("theirs")
    assert list(chair.call("post", "assessment/", {"history": ["theirs"]}, status=400)["fields"]) == [
        "history"
    ]
    make_member(make_venue("mine"), Role.CHAIR, email=chair.member.email)
    chair.call("post", "assessment/", {"history": ["mine", "theirs"]}, status=400)
    chair.post("assessment/", history=["mine"], encoder="none")


def test_the_ranking_closes_over_conflicts_and_matches_its_export(chair, venue, papers):
    conflicted = Caller(make_member(venue, Role.CHAIR))
    relate(conflicted.member, papers[1])
    assert chair.get(chair.finish(chair.post("ranking/", slots=3)))["size"] == 6
    rows = conflicted.rows("ranking/papers/")
    assert [(row["rank"], row["paper_id"]) for row in rows] == [
        (rank, paper.external_id) for rank, paper in enumerate(papers[:1] + papers[2:], 1)
    ]
    exported = csv.DictReader(io.StringIO(conflicted.get("exports/ranking.csv")))
    assert [float(row["p_accept"]) for row in exported] == pytest.approx(
        [row["p_accept"] for row in rows], abs=1e-5
    )
    assert chair.rows("ranking/papers/", slots=6, sort="-rank")[0]["p_accept"] == 1
    assert len(chair.rows("ranking/reviewers/")) == 3
    assert [run["kind"] for run in chair.rows("runs/")] == ["ranking"]

    without = [review.external_id for review in papers[0].reviews.all()]
    changes = chair.rows(chair.finish(chair.post("what-ifs/", reviews=without)))
    assert (changes[0]["paper_id"], changes[0]["crossing"], changes[0]["rank_after"]) == (
        papers[0].external_id,
        "out",
        None,
    )
    assert len(chair.rows(chair.finish(chair.post("ranking/reviews/")))) == 18
