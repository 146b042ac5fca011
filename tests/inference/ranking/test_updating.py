import numpy as np
import pytest

from benchmarks.rank_venues import Reviewers, simulate
from inference.bopa.methods import calibrated
from inference.bopa.sampling import Plan
from inference.ranking.options import Options
from inference.ranking.selectors import ranking_for
from inference.ranking.services import rank
from tests.inference.ranking.test_services import command, exported
from tests.support.factories import make_member, make_review
from venues.access import Viewer
from venues.services import mark_changed


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr("inference.ranking.updating.LEAST_REVIEWS", 20)
    monkeypatch.setattr("inference.ranking.updating.MOST_CHANGED", 0.2)


def test_a_small_venue_is_always_ranked_afresh(venue, run):
    again = rank(venue, Options(3))
    assert again != run and not again.diagnostics["started_warm"]


def test_the_last_ranking_stands_while_no_score_has_changed(venue, run, large):
    before = exported(venue)
    mark_changed(venue)
    assert "last ranking stands" in command("rank", "conf", "--slots=3")
    assert exported(venue) == before and not ranking_for(Viewer.operator(venue)).stale()
    assert "last ranking" not in command("rank", "conf", "--slots=3", "--afresh")
    last = rank(venue, Options(3))
    venue.reviews.filter(reviewer__external_id="rev3").update(reviewer=make_member(venue))
    assert rank(venue, Options(3)) != last


def test_only_a_small_change_starts_from_the_last_ranking(venue, papers, run, large):
    def starts_warm(method="calibrated"):
        return rank(venue, Options(3, method)).diagnostics["started_warm"]

    make_review(papers[3], 9)
    assert starts_warm() and exported(venue)[3]["n_reviews"] == 4
    venue.reviews.filter(score=1).update(score=2)
    assert not starts_warm()  # a level has gone
    for paper in papers[:2]:
        make_review(paper, 5)
    assert not starts_warm()
    assert not starts_warm("bopa")


def test_a_warm_start_gives_the_same_answer_in_fewer_sweeps():
    scores, _ = simulate(Reviewers(offset_sd=0.5), 0, (300, 200, 1200))
    fresh = calibrated(scores, Plan(draws=500, review_effects=True))
    start = {name: draws.mean() for name, draws in fresh.shared.items()}
    warm = calibrated(scores, Plan(1, draws=500, review_effects=True, start=start))

    assert warm.convergence.reached and warm.sweeps < fresh.sweeps / 2
    near = abs(fresh.p_accept(90) - 0.5) < 0.4
    assert abs(warm.p_accept(90) - fresh.p_accept(90))[near].mean() < 0.016
    assert warm.draws.std(axis=0).mean() == pytest.approx(fresh.draws.std(axis=0).mean(), rel=0.03)
    shifts = (each.review_effects.shift_at(90)[near[scores.paper]] for each in (warm, fresh))
    assert abs(np.subtract(*shifts)).mean() < 0.015
