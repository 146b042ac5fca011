import pytest

from inference.ranking.options import Options
from inference.ranking.services import rank
from tests.support.factories import make_member, make_paper, make_review, make_venue
from venues.models import Role

# By paper, from clearly best to clearly worst. Reviewer k + j gives paper k its j-th score.
SCORES = [(10, 9, 9), (9, 8, 8), (8, 7, 7), (7, 6, 6), (6, 5, 5), (5, 4, 4), (4, 3, 3), (2, 2, 1)]


@pytest.fixture(autouse=True)
def fewer_draws(monkeypatch):
    monkeypatch.setattr("inference.bopa.sampling.MOST_DRAWS", 500)


@pytest.fixture
def venue(db):
    venue = make_venue("conf")
    reviewers = [make_member(venue, external_id=f"rev{k}", name=f"Reviewer {k}") for k in range(4)]
    for k, scores in enumerate(SCORES):
        paper = make_paper(venue, external_id=f"P{k}", title=f"Title {k}", track="ab"[k % 2])
        for j, score in enumerate(scores):
            make_review(paper, score, reviewer=reviewers[(k + j) % 4], external_id=f"P{k}-{j}")
    return venue


@pytest.fixture
def papers(venue):
    return list(venue.papers.order_by("pk"))


@pytest.fixture
def run(venue):
    return rank(venue, Options(3))


@pytest.fixture
def chair(venue):
    return make_member(venue, Role.CHAIR)
