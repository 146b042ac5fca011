"""Ranks a venue's papers."""

from dataclasses import asdict

from django.db import transaction
from django.utils import timezone

from inference.bopa.decisions import decision_features
from inference.bopa.result import Posterior
from inference.bopa.scores import Scores
from inference.bopa.standings import Standings
from inference.models.runs import Run
from inference.ranking.crossings import note_crossings
from inference.ranking.inputs import counted_reviews, data_warnings, linked_tracks, read_inputs
from inference.ranking.options import Method, Options
from inference.ranking.store import drop_earlier_results, seconds_taken, store_reviewers, store_run
from inference.ranking.updating import starting_point, still_holds
from inference.runs import latest_run
from jobs.errors import UserError
from jobs.progress import Progress, silent
from venues.models import Venue


def rank(
    venue: Venue,
    options: Options,
    progress: Progress = silent,
    job_id: int | None = None,
    *,
    afresh: bool = False,
    sets_slots: bool = True,
) -> Run:
    """Sample the ranking and make it the venue's. So are its slots, if a person chose them.

    A large venue's ranking builds on the last one where it can, unless it is asked for `afresh`.
    """
    progress("Reading the scores")
    started_at = timezone.now()
    inputs = read_inputs(venue, counted_reviews(venue), options.weight_by_grades)
    check_slots(venue, options.slots)
    notes = {"warnings": data_warnings(inputs.scores, options), "linked_tracks": linked_tracks(venue)}
    last = None if afresh else latest_run(venue, Run.Kind.RANKING)
    if last and still_holds(last, inputs, options):
        with transaction.atomic():
            if sets_slots:
                set_slots(venue, options.slots)
            last.diagnostics = {"seconds": seconds_taken(last)} | last.diagnostics | notes
            last.started_at = started_at  # when its inputs were last seen to be the venue's
            last.save(update_fields=["started_at", "diagnostics"])
        return last
    start = starting_point(last, inputs, options) if last else None
    posterior = fit(inputs.scores, options, progress, review_effects=True, start=start)
    progress("Storing the ranking")
    standings = Standings.of(
        posterior, inputs.scores, options.slots, inputs.paper_ids, decision_features(inputs.scores)
    )
    with transaction.atomic():
        Venue.objects.select_for_update(no_key=True).get(pk=venue.pk)  # two runs of one venue finish in turn
        if sets_slots:
            set_slots(venue, options.slots)
        previous = latest_run(venue, Run.Kind.RANKING)
        run = store_run(
            posterior,
            standings,
            notes,
            inputs,
            venue=venue,
            kind=Run.Kind.RANKING,
            settings=asdict(options),
            seed=options.seed,
            fingerprint=inputs.fingerprint,
            job_id=job_id,
            started_at=started_at,
        )
        store_reviewers(run, posterior, inputs.reviewer_ids)
        note_crossings(run, standings, previous)
        drop_earlier_results(venue, Run.Kind.RANKING)
        venue.runs.filter(kind=Run.Kind.WHAT_IF).delete()
    return run


def check_slots(venue: Venue, slots: int) -> None:
    """Refuse a number of slots that a ranking could not fill."""
    if slots > counted_reviews(venue).values("paper_id").distinct().count():
        raise UserError(f"{slots:,} places are more than there are papers with a score to rank.")


def set_slots(venue: Venue, slots: int | None) -> None:
    """The ranking follows the venue's slots at once, with no sampling."""
    # Until the first ranking, papers and their reviews may still be arriving.
    if slots and slots != venue.slots and latest_run(venue, Run.Kind.RANKING):
        check_slots(venue, slots)
    venue.slots = slots
    venue.save(update_fields=["slots"])


def fit(
    scores: Scores,
    options: Options,
    progress: Progress,
    review_effects: bool = False,
    start: dict[str, float] | None = None,
) -> Posterior:
    progress("Loading the sampler")
    from inference.bopa.methods import bopa, calibrated  # numba stays out of the web process
    from inference.bopa.sampling import Plan

    plan = Plan(
        options.seed, options.time_limit, progress=progress, review_effects=review_effects, start=start
    )
    if options.method == Method.BOPA:
        return bopa(scores, plan, options.reliability)
    return calibrated(scores, plan)
