from dataclasses import replace

import numpy as np
import pytest
from django.utils import timezone

from benchmarks.rank_accuracy import iclr_scores
from benchmarks.rank_venues import Reviewers, simulate
from inference.bopa.decisions import Year, decision_features, learn_committee, p_decision
from inference.metrics import brier_score, calibration_error
from inference.models.runs import Run
from inference.ranking.evaluation import ranking_evaluation
from inference.ranking.services import set_slots
from tests.inference.ranking.test_pages import url
from tests.inference.ranking.test_services import exported
from tests.support.factories import (
    client_of,
    make_member,
    make_paper,
    make_review,
    make_venue,
    relate,
    viewer_of,
)
from venues.models import Paper, Relation, Role
from venues.services import mark_changed


def decided_venue(outcomes):
    """Its papers score 1, 2, 3 and so on."""
    venue = make_venue()
    for score, outcome in enumerate(outcomes, 1):
        make_review(make_paper(venue, outcome={"+": "accept", "-": "reject", " ": ""}[outcome]), score)
    return venue


def chances(venue):
    venue.refresh_from_db()
    return [row["p_decision"] for row in exported(venue)]


def test_it_is_learned_from_the_assessments_history_or_else_from_earlier_editions(venue, papers, run, chair):
    venue.papers.update(outcome="reject")
    venue.papers.filter(external_id="P7").update(outcome="accept")
    assert chances(venue) == [None] * 8
    assert "Chance of acceptance" not in client_of(chair).get(url("table")).text

    venue.previous = decided_venue("-----+++++")
    venue.save()
    strict = chances(venue)
    assert sum(strict) == pytest.approx(3, abs=1e-4) and strict == sorted(strict, reverse=True)
    page = client_of(chair).get(url("table"), {"sort": "p_decision"})
    assert "Chance of acceptance" in page.text and page.context["entries"][0]["paper"] == papers[7]
    assert [each.name for each in ranking_evaluation(viewer_of(chair)).forecasts][1] == "Chance of acceptance"

    history = decided_venue("    ++++++")
    fields = {"kind": Run.Kind.ASSESSMENT, "seed": 0, "started_at": timezone.now()}
    Run.objects.create(venue=venue, settings={"history": [history.slug]}, **fields)
    assert chances(venue) == strict  # it has no rejections to learn from
    history.papers.filter(reviews__score__in=[1, 3, 6, 8]).update(outcome="reject")
    mark_changed(history)
    assert chances(venue)[0] < strict[0] - 0.1


def test_it_fills_the_places_with_the_papers_that_remain(venue, papers, run):
    venue.previous = decided_venue("---+-+++++")
    venue.save()
    set_slots(venue, 5)
    venue.papers.filter(pk=papers[0].pk).update(status=Paper.Status.WITHDRAWN)
    assert chances(venue)[0] == 0 and sum(chances(venue)) == pytest.approx(5, abs=1e-4)


def test_the_export_has_titles_area_chairs_and_scores(venue, papers, run):
    for key in ("ac1", "ac2"):
        relate(make_member(venue, Role.AREA_CHAIR, external_id=key), papers[0], Relation.Kind.AREA_CHAIR)
    first, second, *_ = ((row["title"], row["area_chair"], row["scores"]) for row in exported(venue))
    assert (first, second) == (("Title 0", "ac1;ac2", "10;9;9"), ("Title 1", "", "9;8;8"))


def test_it_learns_whether_the_committee_allows_for_leniency():
    scores, quality = simulate(Reviewers(offset_sd=1.0), 0)
    features = decision_features(scores)
    by_merit, by_mean = (
        learn_committee([Year(features, key > np.quantile(key, 0.7))]).weights
        for key in (quality, scores.means())
    )
    assert by_merit[1] > 0.7 * by_merit[0] and abs(by_mean[1]) < 0.1 * by_mean[0]


@pytest.mark.parametrize("rescale", [lambda score: score, lambda score: np.ceil(score / 2) - 3])
def test_it_is_calibrated_on_a_year_that_it_has_not_seen(shared, rescale):
    (then, was), (now, outcome) = (iclr_scores(shared / f"data/iclr{year}") for year in (2018, 2019))
    committee = learn_committee([Year(decision_features(then)[~np.isnan(was)], was[~np.isnan(was)] == 1)])
    found = p_decision(
        decision_features(replace(now, value=rescale(now.value))), committee, int(outcome.sum())
    )
    assert calibration_error(found, outcome == 1) <= 0.05 and brier_score(found, outcome == 1) < 0.1
