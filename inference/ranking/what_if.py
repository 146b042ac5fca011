"""What changes with another number of places, or without some reviews. The venue's ranking stays."""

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
from inference.ranking.selectors import RankedPaper, Ranking, ranking_for
from inference.ranking.services import fit
from inference.ranking.store import store_run
from inference.ranking.updating import starting_point
from jobs.errors import UserError
from jobs.progress import Progress, silent
from venues.access import Viewer
from venues.models import Member, Review, Venue
from venues.models.submissions import SCORE_COUNTS

KEPT = 10  # what-ifs of each account
# A chance has clearly moved if it did so by this many standard errors of sampling, and by this much.
NOISE_ERRORS, LEAST_SHIFT = 4, 0.02
CROSSINGS = {1: "in", -1: "out", 0: ""}


@dataclass(frozen=True)
class Exclusion:
    """Primary keys."""

    reviews: list[int] = field(default_factory=list)
    reviewers: list[int] = field(default_factory=list)

    @classmethod
    def named(cls, viewer: Viewer, reviews: Sequence[str], reviewers: Sequence[str]) -> "Exclusion":
        """Find reviews by id, and reviewers by id, email or name, among those that the viewer may see."""
        if reviewers and not viewer.is_chair:
            # It would tell an area chair who reviewed their papers, with no entry in the audit log.
            raise UserError("Only a chair can leave out a reviewer. Name the reviews of your papers instead.")
        if not reviews and not reviewers:
            raise UserError(f"Name a review {'or a reviewer ' * viewer.is_chair}to leave out.")
        counted, people = counted_reviews(viewer.venue) & viewer.reviews(), visible_reviewers(viewer)
        return cls(
            [_find_review(counted, name) for name in reviews],
            [_find_reviewer(people, name) for name in reviewers],
        )

    def paper_ids(self, viewer: Viewer) -> list[int]:
        """The papers that lose a review."""
        left_out = viewer.reviews().filter(
            SCORE_COUNTS, Q(pk__in=self.reviews) | Q(reviewer__in=self.reviewers)
        )
        return list(left_out.values_list("paper_id", flat=True))

    def describe(self, viewer: Viewer) -> str:
        """Empty if the viewer may not see all of it."""
        reviews = [f"review {r.external_id}" for r in viewer.reviews().filter(pk__in=self.reviews)]
        people = [f"all reviews by {m}" for m in visible_reviewers(viewer).filter(pk__in=self.reviewers)]
        whole = len(reviews) == len(set(self.reviews)) and len(people) == len(set(self.reviewers))
        return ", ".join(reviews + people) if whole and (viewer.is_chair or not people) else ""


def visible_reviewers(viewer: Viewer) -> QuerySet[Member]:
    return viewer.venue.members.filter(pk__in=viewer.reviews().filter(SCORE_COUNTS).values("reviewer"))


def _find_review(reviews: QuerySet[Review], name: str) -> int:
    found = reviews.filter(external_id=name).first()
    if found is None:
        raise UserError(f"The ranking uses no review {name!r}.")
    return found.pk


def _find_reviewer(people: QuerySet[Member], name: str) -> int:
    if found := people.filter(Q(external_id=name) | Q(email=name.lower())).first():
        return found.pk
    # A name that is copied from a page has lost its runs of spaces.
    words, names = name.casefold().split(), people.exclude(name="").values_list("pk", "name", "external_id")
    named = {pk: key for pk, theirs, key in names if theirs.casefold().split() == words}
    if len(named) > 1:
        raise UserError(
            f"Several reviewers are called {name!r}. Their ids are {', '.join(sorted(named.values()))}."
        )
    if not named:
        raise UserError(f"The ranking uses no reviewer {name!r}.")
    return next(iter(named))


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
    posterior = fit(inputs.scores, options, progress, start=starting_point(base, inputs, options))
    standings = Standings.of(posterior, inputs.scores, options.slots, inputs.paper_ids)
    with transaction.atomic():
        run = store_run(
            posterior,
            standings,
            {},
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
    before: RankedPaper
    after: RankedPaper | None  # None once the paper has no review left
    crossing: str  # "in", "out" or ""
    beyond_noise: bool
    in_question: bool = False  # it loses a review


def _effective_draws(ranking: Ranking) -> np.ndarray:
    """For a chance. A mean can be worth more than as many independent draws, but a chance hardly is."""
    found = ranking.run.diagnostics
    return ranking.standings.ess.clip(max=found["chains"] * found["draws"])


class Changes:
    """What a what-if changes, as indexes of the standings before it, each part with the largest moves first.

    `notable` has the papers in question, then those that clearly gain or lose a place, then those whose
    chance clearly moves. `noise` has the papers that only swap sides, as some do between any two runs.
    `places` is the one and then the other.
    """

    def __init__(self, before: Ranking, after: Ranking) -> None:
        self.before, self.after = before, after
        old, new = before.standings, after.standings
        # Where each paper stands afterwards. One that is gone points past the end, at a chance of 0.
        self._later = np.full(len(old), len(new))
        _, here, there = np.intersect1d(old.paper, new.paper, assume_unique=True, return_indices=True)
        self._later[here] = there
        chance, ess, is_in = (
            np.append(part, 0)[self._later]
            for part in (new.p_accept, _effective_draws(after), new.above_line())
        )
        shift, gone = abs(chance - old.p_accept), self._later == len(new)
        error = np.sqrt(
            old.p_accept * (1 - old.p_accept) / _effective_draws(before)
            + chance * (1 - chance) / np.maximum(ess, 1)
        )
        self._clear = gone | (shift > np.maximum(NOISE_ERRORS * error, LEAST_SHIFT))
        self._direction = is_in - old.above_line()
        if before.run == after.run:  # the same draws, so nothing is noise
            self._clear |= self._direction != 0
        asked = Exclusion(**after.run.settings.get("without", {})).paper_ids(before.viewer)
        self._in_question = np.isin(old.paper, asked)
        notable = self._in_question | self._clear
        places = np.flatnonzero(before.visible & (notable | (self._direction != 0)))
        stays = (self._direction == 0) & ~self._in_question
        self.places = places[
            np.lexsort([key[places] for key in (-shift, stays, ~notable, ~self._in_question)])
        ]
        self.notable, self.noise = self.places[notable[self.places]], self.places[~notable[self.places]]

    def only_paper_in_question(self) -> bool:
        """If so, it is the first of `notable`."""
        return self._in_question[self.notable].sum() == 1

    def counts(self) -> dict[str, int]:
        return {
            name or "moved": int((self._direction[self.notable] == sign).sum())
            for sign, name in CROSSINGS.items()
        }

    def at(self, places: np.ndarray) -> list[Change]:
        """The changes for some of `self.places`."""
        later = self._later[places]
        after = {row.paper: row for row in self.after.rows(later[later < self.after.size])}
        return [
            Change(
                row,
                after.get(row.paper),
                CROSSINGS[self._direction[place]],
                bool(self._clear[place]),
                bool(self._in_question[place]),
            )
            for place, row in zip(places, self.before.rows(places), strict=True)
        ]
