"""Writes runs to the database and reads their standings back."""

import io
from collections.abc import Mapping
from dataclasses import asdict, replace
from datetime import datetime
from functools import lru_cache
from typing import Any

import numpy as np

from inference.bopa.result import MIN_ESS, RHAT_ALL, RHAT_MOST, Posterior
from inference.bopa.standings import Standings
from inference.models.ranking import ReviewerEstimate, StoredStandings
from inference.models.runs import Run
from inference.runs import latest_run
from venues.models import Venue


def store_run(posterior: Posterior, standings: Standings, notes: dict[str, Any], **fields: Any) -> Run:
    """Call it inside a transaction. `notes` join the diagnostics, and `fields` are the Run's."""
    chains, draws, _ = posterior.ranks.shape
    diagnostics = asdict(posterior.convergence) | {
        "converged": posterior.convergence.reached,
        "chains": chains,
        "draws": draws,
        "sweeps": posterior.sweeps,
        **notes,
        # The mean, then the 2.5%, 50% and 97.5% quantiles.
        "shared": {
            name: [values.mean(), *np.quantile(values, [0.025, 0.5, 0.975], method="nearest").tolist()]
            for name, values in posterior.shared.items()
        },
    }
    run = Run.objects.create(diagnostics=diagnostics, **fields)
    StoredStandings.objects.create(run=run, arrays=_pack(standings))
    return run


def store_reviewers(run: Run, posterior: Posterior, reviewer_ids: np.ndarray) -> None:
    columns: dict[str, np.ndarray] = {}
    for name, interval in posterior.reviewers.items():
        field = "precision" if name == "reliability" else name
        columns |= {field: interval.mean, f"{field}_low": interval.low, f"{field}_high": interval.high}
    if columns:
        rows = zip(*(column.tolist() for column in (reviewer_ids, *columns.values())), strict=True)
        estimates = (dict(zip(("member_id", *columns), row, strict=True)) for row in rows)
        ReviewerEstimate.objects.bulk_create((ReviewerEstimate(run=run, **e) for e in estimates), 2000)


def drop_earlier_results(venue: Venue, kind: Run.Kind) -> None:
    for model in (StoredStandings, ReviewerEstimate):
        model.objects.filter(run__venue=venue, run__kind=kind).exclude(run=latest_run(venue, kind)).delete()


def load_standings(run: Run, without: frozenset[int] = frozenset()) -> Standings:
    """With the ranks closed over the papers, or a review ranking's reviews, in `without`."""
    return _load(run.pk, run.finished_at, without)


@lru_cache(maxsize=4)
def _load(run_id: int, finished_at: datetime, without: frozenset[int]) -> Standings:
    """A run never changes. Its time is in the key because a restored database may use an id again."""
    stored = _unpack(StoredStandings.objects.get(run_id=run_id).arrays)
    return stored.without(np.isin(stored.paper, list(without)))


def renumber_standings(arrays: bytes, new_ids: Mapping[int, int]) -> bytes:
    """For a venue restored from an archive: `new_ids` maps its papers, or a review ranking's reviews."""
    standings = _unpack(arrays)
    return _pack(replace(standings, paper=np.array([new_ids.get(pk, 0) for pk in standings.paper.tolist()])))


def _pack(standings: Standings) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, **vars(standings))
    return buffer.getvalue()


def _unpack(packed: bytes | memoryview) -> Standings:
    with np.load(io.BytesIO(packed)) as arrays:
        return replace(Standings(**arrays), slots=int(arrays["slots"]))


def convergence_failure(run: Run) -> str:
    """What to say, prominently, of a run that met its time limit first; otherwise empty."""
    found = run.diagnostics
    if found["converged"]:
        return ""
    return (
        f"This run did NOT converge in its time limit of {run.settings['time_limit']:g} s, so do not rely "
        f"on its figures. The worst R-hat is {found['worst_rhat']:.3f} (at most {RHAT_ALL} is needed, and "
        f"{RHAT_MOST} for nearly all) and the least ESS is {found['least_ess']:.0f} ({MIN_ESS} is needed). "
        "Run it again with a longer time limit."
    )
