import pytest

from inference.assessment.options import Options
from inference.assessment.services import assess
from inference.ranking.options import Options as RankingOptions
from inference.ranking.services import rank
from inference.selection import select_reviews
from jobs.errors import UserError
from tests.inference.assessment.venues import simulated_venue
from tests.support.factories import (
    make_grade,
    make_member,
    make_paper,
    make_review,
    make_venue,
    relate,
    viewer_of,
)
from venues.access import Viewer

pytestmark = pytest.mark.django_db


def chosen(venue, *arguments, **options):
    return select_reviews(Viewer.operator(venue), *arguments, **options).review_ids


def test_entropy_comes_first_and_a_second_round_skips_the_first():
    venue = simulated_venue("now", 1, papers=12)
    with pytest.raises(UserError, match="not been assessed"):
        chosen(venue)
    assess(venue, Options(encoder="none"))
    entropy = dict(venue.reviews.values_list("pk", "assessment__entropy"))
    order = chosen(venue)
    assert [entropy[pk] for pk in order] == pytest.approx(sorted(entropy.values(), reverse=True))
    assert chosen(venue, percent=100 * 5 / len(order)) == order[:5]
    assert chosen(venue, seed=1) != order

    for pk in [order[0]] * 3 + [order[3]]:
        make_grade(venue.reviews.get(pk=pk))
    second = select_reviews(Viewer.operator(venue), count=2, out=order[1:3])
    assert second.grades == {order[3]: 1, order[4]: 0}
    assert second.skipped == {"graded enough": 1, "out for grading": 2}
    assess(venue, Options(encoder="none"))
    assert chosen(venue, "widest", enough=9)[-2:] == [order[3], order[0]]


def test_the_strategies_that_need_no_assessment():
    venue = make_venue()
    clear, close = make_paper(venue), make_paper(venue)
    rude = make_review(clear, 1, "This paper is garbage and the authors are incompetent idiots.")
    make_review(clear, 1, "")
    borderline = [make_review(close, score) for score in (5, 6)]
    withdrawn = make_review(make_paper(venue, status="withdrawn"), 2)
    assert rude.pk in chosen(venue, "flagged")
    assert set(chosen(venue, "borderline", count=2)) == {review.pk for review in borderline}
    assert set(chosen(venue, "all")) == {rude.pk, *(review.pk for review in borderline)}
    assert len({chosen(venue, "random", count=1, seed=seed)[0] for seed in range(12)}) == 3
    picked = [withdrawn.external_id, rude.external_id, rude.external_id]
    assert chosen(venue, "picked", picked=picked) == [withdrawn.pk, rude.pk]


def test_borderline_follows_the_latest_ranking():
    venue = make_venue()
    papers = [make_paper(venue) for _ in range(4)]
    for paper, score in zip(papers * 3, (9, 9, 6, 2) * 3, strict=True):
        make_review(paper, score)
    rank(venue, RankingOptions(slots=1))
    assert set(venue.reviews.filter(pk__in=chosen(venue, "borderline", count=6)).values_list("score")) == {
        (9,)
    }


def test_a_conflicted_review_can_be_neither_selected_nor_picked():
    review = make_review(make_paper(make_venue()))
    chair = make_member(review.venue, "chair")
    relate(chair, review.paper)
    assert select_reviews(viewer_of(chair), "all").review_ids == []
    with pytest.raises(UserError, match="no review with the id"):
        select_reviews(viewer_of(chair), "picked", picked=[review.external_id])


@pytest.mark.parametrize(
    "options",
    [
        {"count": 0},
        {"percent": 101},
        {"percent": float("nan")},
        {"count": 1, "percent": 1},
        {"strategy": "best"},
    ],
)
def test_senseless_requests_are_refused(options):
    with pytest.raises(UserError):
        chosen(make_venue(), **({"strategy": "all"} | options))
