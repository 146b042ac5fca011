"""Pages, commands and the API agree on a figure, and refuse the same things."""

import pytest
from django.urls import reverse

from inference.ranking.evaluation import ranking_evaluation
from jobs.errors import UserError
from tests.support.factories import client_of


def test_the_mean_score_baseline_is_the_same_beside_either_method(example):
    found = []
    for method in ("calibrated", "bopa"):
        example.run("rank", "--slots", "12", "--method", method)
        found.append(ranking_evaluation(example.viewer).found)
        assert found[-1].differing == example.get("ranking:table").context["counts"]["disagrees"]
    assert found[0].mean_score == found[1].mean_score
    assert found[0].mean_score.wrong == found[0].mean_score_wrong
    means = [float(row["mean_score"]) for row in example.table("ranking")]
    assert any(5.5 <= mean < 6 for mean in means)
    assert found[0].above_cut_by_mean == sum(mean >= 6 for mean in means)


def test_an_evaluation_without_rejections_warns(ranked):
    assert "No paper is recorded" not in ranked.page("evaluation:report")
    ranked.venue.papers.filter(outcome="reject").update(decision="", outcome="")
    warning = "No paper is recorded as rejected"
    assert warning in ranked.page("evaluation:report")
    assert warning in ranked.run("evaluate")[1]
    assert warning in ranked.api("get", "evaluation/").json()["warnings"][0]


def test_too_many_slots_are_refused_everywhere(ranked):
    refusal, chair = "500 places are more than there are papers", client_of(ranked.chair)
    for route, form in {
        "ranking:slots": {},
        "desk:settings": {"action": "save", "name": "conf"},
        "ranking:start": {"method": "calibrated", "seed": 0, "time_limit": 60},
    }.items():
        assert refusal in chair.post(reverse(route, args=["conf"]), form | {"slots": 500}).text
    assert refusal in ranked.get("ranking:what_if", slots=500).text
    assert refusal in ranked.api("patch", "", {"slots": 500}).text
    assert refusal in ranked.api("post", "ranking/", {"slots": 500}).text
    for command in ("rank", "what_if"):
        with pytest.raises(UserError, match=refusal):
            ranked.run(command, "--slots", "500")
    assert ranked.venue.slots == 12


def test_assessment_attention_and_the_api_call_the_same_reviews_weak(example):
    example.import_grades()
    example.assess()
    flagged = {item.review for item in example.get("attention:report", kind="weak").context["chosen"].items}
    listed = example.api("get", "reviews/?page_size=1000").json()["results"]
    assert {row["id"] for row in listed if row["figures"]["weak"]} == flagged
    lowest = example.get("assessment:overview").context["lowest_graded"]
    assert len(flagged) == 7
    assert {row.pk for row, figures, _ in lowest if figures.weak} == flagged & {row.pk for row, *_ in lowest}
