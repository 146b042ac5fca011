"""Evaluating the latest assessment. The baselines are fitted afresh, so this imports torch."""

import numpy as np
from django.utils import timezone

from inference.assessment.inputs import FitInputs, gather_inputs
from inference.assessment.options import Options
from inference.evaluation.report import score_decisions, score_reviews
from inference.evaluation.selectors import digest_of_papers, evaluable_assessment
from inference.models.assessment import ReviewAssessment
from inference.models.runs import Run
from inference.pgpr import baselines
from inference.pgpr.data import Floats
from jobs.errors import UserError
from jobs.progress import Progress, silent
from venues.models import Review, Venue


def evaluate(
    venue: Venue,
    progress: Progress = silent,
    without_papers: list[str] | None = None,
    job_id: int | None = None,
) -> Run:
    """`without_papers` are left out of every figure: they are the conflicts of whoever will read it."""
    if job_id and (stored := Run.objects.filter(job_id=job_id).first()):
        return stored
    started_at, assessment, without_papers = timezone.now(), evaluable_assessment(venue), without_papers or []
    progress("Loading the reviews")
    inputs = gather_inputs(venue, Options.from_json(assessment.settings), assessment.diagnostics["encoder"])
    edition, review_ids = inputs.own.edition, inputs.own.review_ids
    rows = ReviewAssessment.objects.filter(run=assessment).values_list(
        "pk", "p_agrees", "conformity", "quality"
    )
    by_review = {pk: figures for pk, *figures in rows}
    stored_figures = [by_review.get(pk, [None] * 3) for pk in review_ids.tolist()]
    p_agrees, conformity, quality = np.array(stored_figures, np.float64).T
    hidden = Review.objects.filter(venue=venue, paper__external_id__in=without_papers).values_list(
        "pk", flat=True
    )
    counted = np.isfinite(edition.labels) & np.isfinite(p_agrees) & ~np.isin(review_ids, list(hidden))
    if not counted.any():
        raise UserError("No assessed review has both a recommendation and a decided paper.")

    predictions, curve = _baselines(inputs, progress)
    predictions["mix"] = p_agrees
    if graded := np.isfinite(quality).any():
        predictions["pgpr"] = conformity
    progress("Drawing bootstrap samples")
    report = {
        "reviews": score_reviews(
            edition, counted, np.isfinite(quality), predictions, curve if graded else {}
        ),
        "decisions": score_decisions(edition, counted, quality),
    }
    return Run.objects.create(
        venue=venue,
        kind=Run.Kind.EVALUATION,
        settings=assessment.settings | {"without_papers": digest_of_papers(without_papers)},
        seed=assessment.seed,
        fingerprint=inputs.fingerprint(),
        diagnostics=report,
        job_id=job_id,
        started_at=started_at,
    )


def _baselines(inputs: FitInputs, progress: Progress) -> tuple[dict[str, Floats], dict[float, Floats]]:
    """Each baseline's predictions, and PGPR's for each share of the grades."""
    edition, earlier, seed = inputs.edition, inputs.earlier, inputs.options.seed
    progress("Fitting the baselines")
    predictions = {
        "rule": baselines.mean_score_rule(edition),
        "features": baselines.features_only(edition, earlier, inputs.start.model),
    }
    if edition.texts and earlier:
        predictions["text"] = baselines.text_only(edition, earlier, seed)
    if not len(edition.grades):
        return predictions, {}
    learner, curve = inputs.learner(), {}
    predictions["vote"] = learner.with_majority_vote(edition.grades)
    shuffled = edition.grades.shuffled_within_graders(np.random.default_rng(seed))
    predictions["shuffled"] = baselines.conformity_from(learner, shuffled, seed)
    for done, share in enumerate(baselines.GRADE_SHARES):
        progress("Refitting on shares of the grades", done, len(baselines.GRADE_SHARES))
        curve[share] = baselines.conformity_from(
            learner, baselines.most_uncertain_grades(learner, share), seed
        )
    return predictions, curve
