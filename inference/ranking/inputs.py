"""A venue's scores as arrays, and what a chair should know about them before trusting a ranking."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
from django.db.models import QuerySet

from inference.bopa.scores import ANONYMOUS, Scores
from inference.ranking.options import Method, Options
from inference.runs import fingerprint
from jobs.errors import UserError
from venues.models import Paper, Review, Venue
from venues.models.submissions import SCORE_COUNTS


@dataclass(frozen=True)
class Inputs:
    scores: Scores
    paper_ids: np.ndarray  # the primary key of each paper, and below of each reviewer, in the scores
    reviewer_ids: np.ndarray
    review_ids: np.ndarray = field(default_factory=lambda: np.empty(0, int))  # rising

    @property
    def fingerprint(self) -> str:
        scores = self.scores
        return fingerprint(scores.paper, scores.reviewer, scores.value, scores.weights, np.array(scores.cut))


def counted_reviews(venue: Venue) -> QuerySet[Review]:
    """The reviews that a ranking reads."""
    return venue.reviews.filter(SCORE_COUNTS, removed=False, paper__status=Paper.Status.ACTIVE)


def read_inputs(venue: Venue, reviews: QuerySet[Review], weight_by_grades: bool) -> Inputs:
    cut = venue.scale.boundary
    rows = reviews.order_by("pk").values_list("pk", "paper_id", "reviewer_id", "score", "assessment__quality")
    if not rows:
        raise UserError(f"{venue.name} has no scored review of a paper under review, so nothing to rank.")
    review, paper, member, value, quality = np.array(list(rows), float).T
    paper_ids, paper = np.unique(paper.astype(int), return_inverse=True)
    known, reviewer = ~np.isnan(member), np.full(len(member), ANONYMOUS)
    reviewer_ids, reviewer[known] = np.unique(member[known].astype(int), return_inverse=True)
    weight = _grade_weights(quality) if weight_by_grades else None
    return Inputs(Scores(paper, reviewer, value, cut, weight), paper_ids, reviewer_ids, review.astype(int))


def _grade_weights(quality: np.ndarray) -> np.ndarray:
    if np.isnan(quality).all():
        raise UserError(
            "No review has a graded quality to weight by. Collect grades, then run the assessment."
        )
    quality = quality.clip(1, 4)
    return np.nan_to_num(quality / np.nanmean(quality), nan=1.0)


def data_warnings(scores: Scores, options: Options) -> list[str]:
    """They are stored and shown to every viewer, so they hold no count or name that a conflict hides."""
    anonymous, warnings = scores.reviewer == ANONYMOUS, []
    if np.ptp(scores.value) == 0:
        warnings.append("Every review gives the same score, so the order of the papers is chance.")
    if scores.review_counts().max() < 2:
        warnings.append(
            "No paper has two reviews, so nothing shows how noisy a review is: chances are a guess."
        )
    if scores.reviewer_loads().max(initial=0) < 2:
        cause = "The reviews have no reviewer ids" if anonymous.all() else "No reviewer id is on two reviews"
        effect = (
            "BOPA sees only whether each score reaches the accepting score. Prefer the calibrated method"
            if options.method == Method.BOPA
            else "the ranking cannot allow for lenient or strict reviewers and stays close to the mean score"
        )
        return [*warnings, f"{cause}, so {effect}."]
    if anonymous.any():
        warnings.append("Some reviews have no reviewer id, so their reviewers' leniency is not allowed for.")
    return warnings


def linked_tracks(venue: Venue) -> list[list[str]]:
    """The tracks, grouped so that no reviewer works in two groups."""
    tracks_of = defaultdict(set)
    reviews = counted_reviews(venue).filter(reviewer__isnull=False)
    for reviewer, track in reviews.values_list("reviewer_id", "paper__track").distinct():
        tracks_of[reviewer].add(track)
    group_of: dict[str, frozenset[str]] = {}
    for tracks in set(map(frozenset, tracks_of.values())):
        merged = tracks.union(*(group_of.get(track, ()) for track in tracks))
        group_of |= dict.fromkeys(merged, merged)
    return sorted(map(sorted, set(group_of.values())))
