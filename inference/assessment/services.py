"""Assessing a venue, and training the model that its next edition starts from. This imports torch."""

from collections.abc import Callable
from dataclasses import asdict, replace

import numpy as np
from django.db import transaction
from django.utils import timezone
from threadpoolctl import threadpool_limits

from inference.assessment import storing
from inference.assessment.concern_fit import fit_concerns
from inference.assessment.concern_inputs import has_lessons
from inference.assessment.encoding import encode_texts, unencoded_texts
from inference.assessment.inputs import FitInputs, gather_inputs, history_venues
from inference.assessment.model_files import keep_model_file
from inference.assessment.options import Options
from inference.assessment.plots import bin_counts
from inference.assessment.selectors import current_assessment
from inference.models.assessment import ModelFile
from inference.models.runs import Run
from inference.pgpr.agreement import measure_agreement
from inference.pgpr.data import Floats
from inference.pgpr.explain import CAUSES, explain
from inference.pgpr.model import Model, learn_from_decisions
from inference.pgpr.model_file import Source, TrainedModel
from inference.pgpr.quality import estimate_quality, overall_quality
from inference.pgpr.text_quality import TextQuality, learn_text_quality
from inference.pgpr.vectors import NO_ENCODER
from inference.reading.services import read_venue
from inference.transformer import EncoderUnavailable
from jobs.progress import Progress, silent
from venues.models import Venue


def assess(
    venue: Venue,
    options: Options,
    progress: Progress = silent,
    on_first_result: Callable[[Run], None] = lambda run: None,
) -> Run:
    """A first result at once; then, if there is text to encode, the result that replaces it."""
    read_first(venue, options, progress)
    run = assess_now(venue, options, progress)
    if not run.diagnostics["awaits_text"]:
        return run
    on_first_result(run)
    return assess_now(venue, options, progress) if encode_for(run, progress) else run


def read_first(venue: Venue, options: Options, progress: Progress = silent) -> None:
    """The venue, and those of its history that have grades or verdicts to teach."""
    history = history_venues(venue, options)  # a mistake in them should not have to wait for the reading
    for each in (venue, *filter(has_lessons, history)):
        read_venue(each, encoder=False if options.full_encoder == NO_ENCODER else None, progress=progress)


# The matrices here are small, and more threads only wait for each other.
@threadpool_limits.wrap(limits=1, user_api="blas")
def assess_now(venue: Venue, options: Options, progress: Progress = silent, job_id: int | None = None) -> Run:
    """Assess with the text if all its vectors are cached, and without it if not."""
    if job_id and (stored := Run.objects.filter(job_id=job_id).first()):
        return stored
    started_at, encoder, seed = timezone.now(), options.full_encoder, options.seed
    progress("Loading the reviews")
    venues = [venue, *history_venues(venue, options)]
    awaits_text = encoder != NO_ENCODER and unencoded_texts(venues, encoder).exists()
    inputs = gather_inputs(venue, options, NO_ENCODER if awaits_text else encoder)
    edition = inputs.edition

    progress("Learning from earlier editions" if inputs.history else "Reading the scores")
    learner = inputs.learner()
    quality = estimate_quality(edition.grades, len(edition), seed, progress, edition.gold)
    conformity = learner.with_grades(edition.grades, quality.graders.p_ignores, progress)
    agreement = measure_agreement(edition.grades, edition.counts[:, 0], seed)
    text_model = _text_quality(inputs, quality.overall.mean, learner.model)
    concerns = fit_concerns(inputs, quality.graders, progress)
    results = storing.Results(
        p_agrees=np.where(edition.side == 0, np.nan, learner.before_grades()),
        conformity=conformity,
        quality=quality,
        grades_carry_signal=agreement.signal is not False,
        text_quality=text_model.predict(edition, learner.model.projection) if text_model else None,
        explanation=explain(learner),
        concerns=concerns,
    )
    diagnostics = {
        "reviews": len(edition),
        "grades": len(edition.grades),
        "graded_reviews": len(np.unique(edition.grades.review)),
        "decided_papers": learner.model.decided_papers,
        "encoder": inputs.encoder,
        "awaits_text": awaits_text,
        "notes": inputs.notes,
        "rounds": conformity.rounds,
        "converged": conformity.converged,
        "relevance": conformity.relevance,
        "earlier_grades": sum(len(earlier.edition.grades) for earlier in inputs.history),
        "gold": quality.gold and quality.gold.summary(),
        "concern": concerns.summary(),
        "priors": asdict(conformity.priors),
        "agreement": asdict(agreement),
        "text_quality": text_model and text_model.verdict(),
        "causes": CAUSES,
        "histograms": {
            "p_agrees": bin_counts("p_agrees", results.p_agrees),
            "quality": bin_counts("quality", quality.overall.mean),
        },
    }
    run = Run(
        venue=venue,
        kind=Run.Kind.ASSESSMENT,
        settings=options.to_json(),
        seed=seed,
        fingerprint=inputs.fingerprint(),
        diagnostics=diagnostics,
        job_id=job_id,
        started_at=started_at,
    )
    progress("Storing the results")
    storing.store(run, inputs.own, results)
    return run


def encode_for(run: Run, progress: Progress = silent) -> bool:
    """Encode the text that `run` went without. If the encoder cannot be had, the run says so and stands."""
    options = Options.from_json(run.settings)
    try:
        encode_texts([run.venue, *history_venues(run.venue, options)], options.full_encoder, progress)
    except EncoderUnavailable as error:
        run.diagnostics["awaits_text"] = False
        run.diagnostics["notes"].append(
            f"The encoder {options.full_encoder} could not be loaded (no network, or no such model), "
            f"so this assessment is without text. The cause: {error}"
        )
        run.save(update_fields=["diagnostics"])
        return False
    return True


def save_model(venue: Venue, progress: Progress = silent) -> ModelFile:
    """Train on the latest assessment's history and on this venue's own decisions and grades."""
    run = current_assessment(venue)
    options = Options.from_json(run.settings)
    read_first(venue, options, progress)
    progress("Training the model to save")
    inputs = gather_inputs(venue, options, run.diagnostics["encoder"])
    venues = [inputs.own, *inputs.history]
    quality = overall_quality(inputs.edition, options.seed)
    own = replace(inputs.own.edition, p_ignores=quality.graders.p_ignores)
    model = learn_from_decisions([*inputs.earlier, own], inputs.start.model)
    decided = [Source(v.venue.slug, v.marks) for v in venues if np.isfinite(v.edition.labels).any()]
    text_model = _text_quality(inputs, quality.overall.mean, model)
    encoder = inputs.encoder if model.projection else NO_ENCODER
    standards = fit_concerns(inputs, quality.graders, progress).learned.standards
    arrays = standards.to_arrays() if standards.reviews else {}
    trained = TrainedModel(model, encoder, inputs.start.sources + decided, text_model, arrays)
    with transaction.atomic():
        venue.model_files.filter(trained_here=True).delete()
        return keep_model_file(venue, f"{venue.slug}.safetensors", trained.to_bytes(), trained_here=True)


def _text_quality(inputs: FitInputs, quality: Floats, model: Model) -> TextQuality | None:
    earlier = zip(inputs.earlier, (found.overall.mean for found in inputs.earlier_quality), strict=True)
    graded = [(inputs.edition, quality), *earlier]
    return learn_text_quality(graded, model.projection, inputs.start.text_quality, inputs.options.seed)
