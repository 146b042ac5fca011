"""Writes runs to the database and reads their standings back."""

import io
from collections.abc import Mapping
from dataclasses import asdict, replace
from datetime import datetime
from functools import lru_cache
from typing import Any

import numpy as np

from inference.bopa.effects import ReviewEffects
from inference.bopa.result import Posterior
from inference.bopa.standings import Standings
from inference.models.ranking import ReviewerEstimate, StoredStandings
from inference.models.runs import Run
from inference.ranking.inputs import Inputs
from inference.runs import latest_run
from venues.bulk import insert_rows
from venues.models import Venue


def store_run(
    posterior: Posterior,
    standings: Standings,
    notes: dict[str, Any],
    inputs: Inputs | None = None,
    **fields: Any,
) -> Run:
    """Call it inside a transaction. `notes` join the diagnostics, and `fields` are the Run's.

    With the `inputs`, the reviews' effects are stored too.
    """
    chains, draws, _ = posterior.ranks.shape
    diagnostics = asdict(posterior.convergence) | {
        "converged": posterior.convergence.reached,
        "chains": chains,
        "draws": draws,
        "sweeps": posterior.sweeps,
        "started_warm": posterior.started_warm,
        **notes,
        # The mean, then the 2.5%, 50% and 97.5% quantiles.
        "shared": {
            name: [values.mean(), *np.quantile(values, [0.025, 0.5, 0.975], method="nearest").tolist()]
            for name, values in posterior.shared.items()
        },
    }
    run = Run.objects.create(diagnostics=diagnostics, **fields)
    stored = StoredStandings(run=run, arrays=_pack(standings))
    if inputs and (effects := posterior.review_effects):
        keys = {"review": inputs.review_ids, "paper": inputs.paper_ids[effects.paper]}
        stored.review_effects = _pack(replace(effects, **keys))
    stored.save(force_insert=True)
    return run


def store_reviewers(run: Run, posterior: Posterior, reviewer_ids: np.ndarray) -> None:
    columns: dict[str, np.ndarray] = {}
    for name, interval in posterior.reviewers.items():
        field = "precision" if name == "reliability" else name
        columns |= {field: interval.mean, f"{field}_low": interval.low, f"{field}_high": interval.high}
    if columns:
        rows = zip(*(column.tolist() for column in (reviewer_ids, *columns.values())), strict=True)
        insert_rows(ReviewerEstimate, ["run", "member", *columns], ([run.pk, *row] for row in rows))


def drop_earlier_results(venue: Venue, kind: Run.Kind) -> None:
    for model in (StoredStandings, ReviewerEstimate):
        model.objects.filter(run__venue=venue, run__kind=kind).exclude(run=latest_run(venue, kind)).delete()


def load_standings(run: Run, without: frozenset[int] = frozenset()) -> Standings:
    """With the ranks closed over the papers, or a review ranking's reviews, in `without`."""
    return _load(run.pk, run.finished_at, without)


@lru_cache(maxsize=4)
def _load(run_id: int, finished_at: datetime, without: frozenset[int]) -> Standings:
    """A run never changes. Its time is in the key because a restored database may use an id again."""
    stored = _unpack(StoredStandings.objects.values_list("arrays", flat=True).get(run_id=run_id))
    return stored.without(np.isin(stored.paper, list(without)))


def load_review_effects(run: Run) -> ReviewEffects | None:
    """None for a ranking that release 1.0.0 stored."""
    return _load_effects(run.pk, run.finished_at)


@lru_cache(maxsize=2)
def _load_effects(run_id: int, finished_at: datetime) -> ReviewEffects | None:
    packed = StoredStandings.objects.values_list("review_effects", flat=True).get(run_id=run_id)
    return _unpack_effects(packed) if packed else None


def renumber_standings(arrays: bytes, new_ids: Mapping[int, int]) -> bytes:
    """For a venue restored from an archive: `new_ids` maps its papers, or a review ranking's reviews."""
    standings = _unpack(arrays)
    return _pack(replace(standings, paper=_renumbered(standings.paper, new_ids)))


def renumber_review_effects(packed: bytes, reviews: Mapping[int, int], papers: Mapping[int, int]) -> bytes:
    """The same for a ranking's `review_effects`."""
    if not packed:
        return packed
    effects = _unpack_effects(packed)
    return _pack(
        replace(
            effects, review=_renumbered(effects.review, reviews), paper=_renumbered(effects.paper, papers)
        )
    )


def _renumbered(keys: np.ndarray, new_ids: Mapping[int, int]) -> np.ndarray:
    return np.array([new_ids.get(pk, 0) for pk in keys.tolist()])


def _pack(result: Standings | ReviewEffects) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, **{name: part for name, part in vars(result).items() if part is not None})
    return buffer.getvalue()


def _unpack_effects(packed: bytes | memoryview) -> ReviewEffects:
    with np.load(io.BytesIO(packed)) as arrays:
        return ReviewEffects(**arrays)


def _unpack(packed: bytes | memoryview) -> Standings:
    with np.load(io.BytesIO(packed)) as arrays:
        return replace(Standings(**arrays), slots=int(arrays["slots"]))


def seconds_taken(run: Run) -> float:
    """A run that was found to hold still has a later `started_at`, and keeps its time in the diagnostics."""
    return run.diagnostics.get("seconds") or (run.finished_at - run.started_at).total_seconds()


def convergence_failure(run: Run) -> str:
    """What to say, prominently, of a run that met its time limit first; otherwise empty."""
    if run.diagnostics["converged"]:
        return ""
    return (
        f"This run did NOT converge in its time limit of {run.settings['time_limit']:g} s, so do not rely "
        "on its figures. Run it again with a longer time limit."
    )
