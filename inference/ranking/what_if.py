"""What changes with other slots, or without some reviews. Neither touches the venue's ranking."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

import numpy as np
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from inference.bopa.standings import Standings
from inference.models.runs import Run
from inference.ranking.inputs import counted_reviews, read_inputs
from inference.ranking.options import Options
from inference.ranking.services import fit
from inference.ranking.shown import Ranking, Row, ranking_for
from inference.ranking.store import store_run
from jobs.errors import UserError
from jobs.progress import Progress, silent
from venues.access import Viewer
from venues.models import Member, Venue

KEPT = 10  # what-ifs of each account


@dataclass(frozen=True)
class Exclusion:
    """Primary keys."""

    reviews: list[int] = field(default_factory=list)
    reviewers: list[int] = field(default_factory=list)

    @classmethod
    def named(cls, viewer: Viewer, reviews: Sequence[str], reviewers: Sequence[str]) -> "Exclusion":
        """Find reviews by id and reviewers by id or email, among those that the viewer may see."""
        if not reviews and not reviewers:
            raise UserError("Name a review or a reviewer to leave out.")
        counted, people = counted_reviews(viewer.venue) & viewer.reviews(), visible_reviewers(viewer)
        return cls(
            [_find(counted, Q(external_id=name), f"review {name!r}") for name in reviews],
            [
                _find(people, Q(external_id=name) | Q(email=name.lower()), f"reviewer {name!r}")
                for name in reviewers
            ],
        )

    def describe(self, viewer: Viewer) -> str:
        """Empty if the viewer may not see all of it."""
        reviews = [f"review {r.external_id}" for r in viewer.reviews().filter(pk__in=self.reviews)]
        people = [f"all reviews by {m}" for m in visible_reviewers(viewer).filter(pk__in=self.reviewers)]
        whole = len(reviews) == len(set(self.reviews)) and len(people) == len(set(self.reviewers))
        return ", ".join(reviews + people) if whole else ""


def visible_reviewers(viewer: Viewer) -> QuerySet[Member]:
    return viewer.venue.members.filter(pk__in=viewer.reviews().filter(score__isnull=False).values("reviewer"))


def _find(rows: QuerySet, match: Q, what: str) -> int:
    found = rows.filter(match).first()
    if found is None:
        raise UserError(f"The ranking uses no {what}.")
    return found.pk


def require_ranking(viewer: Viewer) -> Ranking:
    ranking = ranking_for(viewer)
    if ranking is None:
        raise UserError(f"{viewer.venue.name} has no ranking yet. Rank the papers first.")
    return ranking


def rank_without(
    venue: Venue,
    exclusion: Exclusion,
    progress: Progress = silent,
    job_id: int | None = None,
    account_id: int | None = None,
) -> Run:
    """Run the latest ranking again, with its settings and seed, on fewer reviews."""
    progress("Reading the scores")
    started_at = timezone.now()
    base = require_ranking(Viewer.operator(venue)).run
    options, reviews = Options(**base.settings), counted_reviews(venue)
    if read_inputs(venue, reviews, options.weight_by_grades).fingerprint != base.fingerprint:
        raise UserError(
            "The scores or their weights have changed since the ranking was made, so a comparison would mix "
            "two causes. Rank the papers again first."
        )
    fewer = reviews.exclude(pk__in=exclusion.reviews).exclude(reviewer__in=exclusion.reviewers)
    if not fewer.exists():
        raise UserError("That would leave no review to rank by.")
    inputs = read_inputs(venue, fewer, options.weight_by_grades)
    posterior = fit(inputs.scores, options, progress)
    standings = Standings.of(posterior, inputs.scores, options.slots, inputs.paper_ids)
    with transaction.atomic():
        run = store_run(
            posterior,
            standings,
            [],
            venue=venue,
            kind=Run.Kind.WHAT_IF,
            settings=base.settings
            | {"base": base.pk, "without": asdict(exclusion), "account": account_id or 0},
            seed=options.seed,
            fingerprint=inputs.fingerprint,
            job_id=job_id,
            started_at=started_at,
        )
        older = what_ifs(base, account_id).values_list("pk", flat=True)[KEPT:]
        Run.objects.filter(pk__in=list(older)).delete()
    return run


def what_ifs(base: Run, account_id: int | None) -> QuerySet[Run]:
    """An account's own, newest first. Another chair's may be about a paper that this one must not see."""
    own = {"settings__base": base.pk, "settings__account": account_id or 0}
    return Run.objects.filter(venue_id=base.venue_id, kind=Run.Kind.WHAT_IF, **own).order_by("-pk")


@dataclass(frozen=True)
class Change:
    before: Row
    after: Row | None  # None once the paper has no review left
    crossing: str  # "in", "out" or ""

    @property
    def shift(self) -> float:
        return (self.after.p_accept if self.after else 0) - self.before.p_accept

    @property
    def beyond_noise(self) -> bool:
        """Whether the chance moved by over four standard errors of sampling, and by enough to matter."""
        if self.after is None:
            return True
        variance = sum(row.p_accept * (1 - row.p_accept) / row.ess for row in (self.before, self.after))
        return abs(self.shift) > max(4 * np.sqrt(variance), 0.02)


def changes(before: Ranking, after: Ranking) -> list[Change]:
    """The papers that cross the line, then those whose chance clearly moves; the largest moves first."""
    later, found = {row.paper: row for row in after.rows()}, []
    for row in before.rows():
        new = later.get(row.paper)
        was_in, is_in = row.rank <= before.slots, new is not None and new.rank <= after.slots
        if was_in != is_in:
            found.append(Change(row, new, "in" if is_in else "out"))
        elif new is None or abs(new.p_accept - row.p_accept) > 0.02:
            found.append(Change(row, new, ""))
    kept = [change for change in found if change.crossing or change.beyond_noise]
    return sorted(kept, key=lambda change: (not change.crossing, -abs(change.shift)))
