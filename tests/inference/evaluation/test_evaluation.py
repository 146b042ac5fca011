from io import StringIO

import numpy as np
import pytest
from django.core.management import call_command
from django.urls import reverse

from inference.assessment.loading import load_venue
from inference.assessment.options import Options
from inference.assessment.services import assess
from inference.evaluation.display import METHODS
from inference.evaluation.report import score_decisions
from inference.evaluation.services import evaluate
from inference.pgpr.baselines import mean_score_rule
from inference.pgpr.data import Edition
from jobs.errors import UserError
from tests.inference.assessment.venues import simulated_venue
from tests.support.factories import (
    client_of,
    make_member,
    make_paper,
    make_review,
    make_venue,
    relate,
    run_jobs,
)

pytestmark = pytest.mark.django_db


def test_every_method_is_scored_and_pgpr_is_the_stored_run(tiny_encoder):
    simulated_venue("then", 0, papers=10)
    venue = simulated_venue("now", 1, papers=14, graded=9)
    assess(venue, Options(["then"], encoder="fast:" + tiny_encoder))
    output = StringIO()
    call_command("evaluate", "now", stdout=output, stderr=StringIO())
    assert all(name in output.getvalue() for name in METHODS.values())

    report = venue.runs.get(kind="evaluation").diagnostics["reviews"]
    rows = venue.reviews.values_list("score", "paper__outcome", "assessment__conformity")
    right = [
        (conformity > 0.5) == ((score >= 6) == (outcome == "accept")) for score, outcome, conformity in rows
    ]
    assert report["all"]["methods"]["pgpr"]["accuracy"]["value"] == pytest.approx(np.mean(right))
    assert report["all"]["curve"][-1]["accuracy"]["value"] == pytest.approx(np.mean(right))
    assert (report["graded"]["reviews"], report["ungraded"]["reviews"]) == (9, len(rows) - 9)


@pytest.mark.parametrize(
    ("scale", "mean_accepts"), [({"cut": 6}, False), ({"cut": 5, "cut_is_borderline": True}, True)]
)
def test_the_rule_accepts_a_mean_that_is_itself_an_accepting_score(scale, mean_accepts):
    paper = make_paper(make_venue(**scale))
    for score in (7, 6, 4):
        make_review(paper, score)
    agrees = mean_score_rule(load_venue(paper.venue).edition)
    assert sorted(agrees) == [0, mean_accepts, 1]


def test_weighting_by_grades_can_turn_a_decision():
    edition = Edition(
        paper=np.array([0, 0, 1, 1]),
        margin=np.array([1.5, -1.5, 1.5, -1.5]),
        confidence=np.full(4, np.nan),
        counts=np.zeros((4, 4)),
        accepted=np.array([1.0, 0.0]),
    )
    weights = score_decisions(edition, np.ones(4, bool), np.array([4.0, 1, 1, 4]))["all"]["weights"]
    found = {name: [ways[way]["value"] for way in ("cut", "slots")] for name, ways in weights.items()}
    assert found == {"plain": [0.5, 0.5], "quality": [1, 1]}


def test_it_needs_decisions_and_an_assessment_and_no_more_than_one_review():
    paper = make_review(make_paper(make_venue())).paper
    with pytest.raises(UserError, match="no decisions"):
        evaluate(paper.venue)
    paper.outcome = "accept"
    paper.save()
    with pytest.raises(UserError, match="not been assessed"):
        evaluate(paper.venue)
    assess(paper.venue, Options(encoder="none"))
    evaluate(paper.venue)
    page = client_of(make_member(paper.venue, "chair")).get(
        reverse("evaluation:report", args=[paper.venue.slug])
    )
    assert "The model called 100.0%" in page.text


def test_a_conflicted_chair_gets_an_evaluation_without_their_conflicts():
    venue = simulated_venue("now", 1, papers=6)
    assess(venue, Options(encoder="none"))
    evaluate(venue)
    chair, paper = make_member(venue, "chair"), venue.papers.earliest("pk")
    relate(chair, paper)
    client, address = client_of(chair), reverse("evaluation:report", args=[venue.slug])
    assert "Not evaluated yet" in client.get(address).text
    client.post(address)
    run_jobs()
    assert client.get(address).context["subsets"]["all"][1] == venue.reviews.exclude(paper=paper).count()
    assess(venue, Options(encoder="none"))
    assert "assessed again" in client.get(address).text
