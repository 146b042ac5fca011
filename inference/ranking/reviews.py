"""BOPA over the reviews. Each grader's grades are a weak order, whatever part of the scale they used."""

from dataclasses import asdict
from typing import NamedTuple

import numpy as np
from django.db import transaction
from django.utils import timezone

from grading.grades import usable_grades
from inference.bopa.result import DEFAULT_TIME_LIMIT
from inference.bopa.scores import Scores
from inference.bopa.standings import Standings
from inference.models.runs import Run
from inference.ranking.options import Method, Options
from inference.ranking.selectors import Ranking
from inference.ranking.services import fit
from inference.ranking.store import drop_earlier_results, load_standings, store_run
from inference.runs import fingerprint, latest_run
from jobs.errors import UserError
from jobs.progress import Progress, silent
from venues.access import Viewer
from venues.models import Venue

# Pairs grow with the square of an order's length, and so would one busy grader's say in the ranking.
LONGEST_ORDER = 10


def rank_reviews(
    venue: Venue,
    seed: int = 0,
    time_limit: float = DEFAULT_TIME_LIMIT,
    progress: Progress = silent,
    job_id: int | None = None,
) -> Run:
    started_at = timezone.now()
    options = Options(1, Method.BOPA.value, seed=seed, time_limit=time_limit)
    grades = usable_grades(venue).order_by("pk").values_list("review_id", "grader_id", "overall")
    review, grader, value = np.fromiter(grades.iterator(), np.dtype((float, 3))).T
    order = _short_orders(grader.astype(int), np.random.default_rng(seed))
    if np.bincount(order).max(initial=0) < 2:
        raise UserError("No grader has graded two reviews yet, so there is no order to rank reviews by.")
    review_ids, item = np.unique(review.astype(int), return_inverse=True)
    scores = Scores(item, order, value)
    posterior = fit(scores, options, progress)
    standings = Standings.of(posterior, scores, options.slots, review_ids)
    posterior = posterior.without_draws()
    with transaction.atomic():
        run = store_run(
            posterior,
            standings,
            {},
            venue=venue,
            kind=Run.Kind.REVIEW_RANKING,
            settings=asdict(options),
            seed=seed,
            fingerprint=fingerprint(review, grader, value),
            job_id=job_id,
            started_at=started_at,
        )
        drop_earlier_results(venue, Run.Kind.REVIEW_RANKING)
    return run


def _short_orders(grader: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Deal each grader's grades at random into as few orders as LONGEST_ORDER allows."""
    _, grader, load = np.unique(grader, return_inverse=True, return_counts=True)
    hands = -(-load // LONGEST_ORDER)
    shuffled = np.argsort(np.lexsort((rng.random(len(grader)), grader)))
    return (np.cumsum(hands) - hands)[grader] + shuffled % hands[grader]


class RankedReview(NamedTuple):
    review: int  # its primary key
    rank: int
    mean_rank: float
    rank_lo: int
    rank_hi: int
    p_lowest: float  # the chance to be in the lowest tenth
    mean_grade: float
    n_grades: int
    ess: float
    rhat: float


class ReviewRanking(Ranking):
    """Its standings are of reviews, and its slots are all but the lowest tenth."""

    def reviews(self, places: np.ndarray | None = None) -> list[RankedReview]:
        return [RankedReview._make((*row[:5], 1 - row.p_accept, *row[6:10])) for row in self.rows(places)]


def review_ranking_for(viewer: Viewer) -> ReviewRanking | None:
    """For a chair."""
    run = latest_run(viewer.venue, Run.Kind.REVIEW_RANKING)
    if run is None or not viewer.is_chair:
        return None
    removed = viewer.venue.reviews.filter(removed=True).values_list("pk", flat=True)
    standings = load_standings(run, viewer.hidden_grade_review_ids.union(removed))
    return ReviewRanking(viewer, run, standings.with_slots(len(standings) - max(1, len(standings) // 10)))
