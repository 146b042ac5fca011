"""When a ranking of a large venue may build on the last one. A small venue is ranked afresh in seconds."""

from dataclasses import asdict

import numpy as np

from inference.models.ranking import ReviewerEstimate
from inference.models.runs import Run
from inference.ranking.inputs import Inputs
from inference.ranking.options import Options
from inference.ranking.store import load_review_effects, load_standings

# Below this, the cut points and spreads are uncertain enough that a run must explore them itself.
LEAST_REVIEWS = 5000
MOST_CHANGED = 0.1  # the share of papers whose scores may differ


def still_holds(last: Run, inputs: Inputs, options: Options) -> bool:
    """Whether the last run was asked the very same question."""
    if not _usable(last, inputs) or last.fingerprint != inputs.fingerprint:
        return False
    effects = load_review_effects(last)
    reviewers = (
        ReviewerEstimate.objects.filter(run=last).order_by("member_id").values_list("member_id", flat=True)
    )
    return (
        last.settings | {"time_limit": options.time_limit} == asdict(options)
        and effects is not None
        and np.array_equal(
            [effects.review, effects.paper], [inputs.review_ids, inputs.paper_ids[inputs.scores.paper]]
        )
        and list(reviewers) in ([], inputs.reviewer_ids.tolist())
    )


def starting_point(last: Run, inputs: Inputs, options: Options) -> dict[str, float] | None:
    """The last run's cut points and spreads, if so little has changed that they still apply."""
    same_model = all(last.settings[name] == getattr(options, name) for name in ("method", "weight_by_grades"))
    if not (same_model and _usable(last, inputs)):
        return None
    before, scores = load_standings(last), inputs.scores
    _, then, now = np.intersect1d(before.paper, inputs.paper_ids, assume_unique=True, return_indices=True)
    same = (before.mean_score[then] == scores.means()[now]) & (
        before.n_reviews[then] == scores.review_counts()[now]
    )
    if same.sum() < (1 - MOST_CHANGED) * max(len(before), scores.n_papers):
        return None
    return {name: summary[0] for name, summary in last.diagnostics["shared"].items()}


def _usable(last: Run, inputs: Inputs) -> bool:
    return last.diagnostics["converged"] and len(inputs.review_ids) >= LEAST_REVIEWS
