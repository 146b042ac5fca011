"""An edition's totals. A count of 1 to 4 never leaves this module: it becomes None."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from django.db import models
from django.db.models import Q, Sum

from crowd import ledger
from crowd.models import Payment
from desk.reviewers.facts import REVISED, answers_to_requests
from grading.counts import countable_grades
from inference.assessment.concerns import until_graded
from inference.assessment.poor_share import poor_share
from inference.metrics import krippendorff_alpha
from inference.models.attention import Flag
from inference.models.runs import Run
from inference.ranking.selectors import ranking_for
from inference.staleness import latest_stale_reason
from venues.access import Viewer
from venues.identities import identities_of
from venues.models import Paper, Role

SMALLEST_GROUP = 5
FEWEST_GRADED_TWICE = 10
OTHER_KINDS = "Other kinds"
CHANCE_BINS = 5  # the three in the middle are the grey zone

Count = int | None


@dataclass(frozen=True)
class Edition:
    name: str
    simulated: bool
    papers: Count
    reviews: Count
    reviewers: Count
    poor_share: tuple[float, float, float] | None  # with its 90% interval
    found: Count  # reviews with a finding that nobody dismissed
    confirmed: Count
    asked: Count
    revised: Count
    kinds: dict[str, Count]  # reviews, by the label of the finding
    graded: Count
    graders: Count
    agreement: float | None  # Krippendorff's alpha
    cost: dict[str, Decimal]  # by currency
    committee_hours: float | None
    ranked: Count
    close: Count
    chances: list[Count]  # papers, by their chance on merit; empty without a ranking
    notices: list[str]


def editions_for(viewer: Viewer) -> list[Edition]:
    """The viewer's edition, and then the one before, if any.

    The earlier totals are there for every chair of this edition, less any conflicts that they had then.
    """
    editions, previous = [_edition(viewer)], viewer.venue.previous
    if previous and not previous.being_deleted and previous.reviews.exists():
        known_as = identities_of(viewer.member) if viewer.member else []
        then = previous.members.filter(Q(email__in=known_as) | Q(external_id__in=known_as)).first()
        editions.append(_edition(Viewer(previous, Role.CHAIR, then)))
    return editions


def _shown(count: int) -> Count:
    return None if 0 < count < SMALLEST_GROUP else count


class _Grading(NamedTuple):
    graded: int
    graders: int
    agreement: float | None
    committee_hours: float | None


def _grading(viewer: Viewer) -> _Grading:
    grades = countable_grades(viewer)
    rows = np.array(list(grades.values_list("review_id", "grader_id", "overall")), float).reshape(-1, 3)
    graded, review = np.unique(rows[:, 0], return_inverse=True)
    graders = len(np.unique(rows[:, 1]))
    can_compare = graders >= SMALLEST_GROUP and (np.bincount(review) > 1).sum() >= FEWEST_GRADED_TWICE
    by_members = grades.filter(grader__member__isnull=False).aggregate(
        seconds=Sum("seconds", default=0), members=models.Count("grader__member", distinct=True)
    )
    seconds = by_members["seconds"] if by_members["members"] >= SMALLEST_GROUP else 0
    agreement = krippendorff_alpha(review, rows[:, 2]) if can_compare else None
    return _Grading(len(graded), graders, agreement, round(seconds / 3600, 1) if seconds else None)


def _edition(viewer: Viewer) -> Edition:
    venue, reviews, grading = viewer.venue, viewer.reviews(), until_graded(_grading, viewer)
    answers = answers_to_requests(viewer)
    findings = _findings(viewer)
    poor, ranking = poor_share(viewer), ranking_for(viewer)
    chances = ranking.standings.p_accept[ranking.under_review] if ranking else np.empty(0)
    close = ranking.columns["grey"][ranking.under_review] if ranking else np.empty(0, bool)
    bins = np.where(
        close, np.clip(chances * CHANCE_BINS, 1, CHANCE_BINS - 2), (chances > 0.5) * (CHANCE_BINS - 1)
    )
    histogram = np.bincount(bins.astype(int), minlength=CHANCE_BINS).tolist() if len(chances) else []
    return Edition(
        name=venue.name,
        simulated=venue.simulated,
        papers=_shown(viewer.papers().filter(status=Paper.Status.ACTIVE).count()),
        reviews=_shown(reviews.count()),
        reviewers=_shown(reviews.exclude(reviewer=None).values("reviewer").distinct().count()),
        poor_share=(poor.share, poor.low, poor.high) if poor else None,
        found=_shown(len({review for review, _, _ in findings} | answers.keys())),
        confirmed=_shown(len({review for review, _, confirmed in findings if confirmed})),
        asked=_shown(len(answers)),
        revised=_shown(Counter(answers.values())[REVISED]),
        kinds=_by_kind(findings),
        graded=_shown(grading.graded),
        graders=_shown(grading.graders),
        agreement=grading.agreement,
        cost=_cost(viewer),
        committee_hours=grading.committee_hours,
        ranked=_shown(len(chances)),
        close=_shown(int(close.sum())),
        chances=list(map(_shown, histogram)),
        notices=[
            f"The {kind} of {venue.name} is out of date. {reason}"
            for kind in (Run.Kind.READING, Run.Kind.ASSESSMENT, Run.Kind.RANKING)
            if (reason := latest_stale_reason(venue, kind))
        ]
        + [f"{venue.name}: {failure}" for failure in [ranking and ranking.failure()] if failure],
    )


def _findings(viewer: Viewer) -> list[tuple[int, str, bool]]:
    """The review, the kind, and whether it was confirmed. One that was repaired was found all the same."""
    flags = Flag.objects.filter(viewer.grade_filter("review"), venue=viewer.venue, review__removed=False)
    flags = flags.filter(Q(active=True) | Q(confirmed_at__isnull=False) | Q(state=Flag.State.REQUESTED))
    flags = flags.exclude(state=Flag.State.DISMISSED).exclude(kind__in=[*Flag.NO_FAULT, Flag.Kind.UNANSWERED])
    return [
        (pk, kind, at is not None) for pk, kind, at in flags.values_list("review_id", "kind", "confirmed_at")
    ]


def _by_kind(findings: list[tuple[int, str, bool]]) -> dict[str, Count]:
    """Commonest first. Rare kinds are pooled, since even their names could point at one review."""
    reviews, labels = defaultdict(set), dict(Flag.Kind.choices)
    for review, kind, _ in findings:
        reviews[str(labels[kind])].add(review)
    common = sorted((-len(pks), label) for label, pks in reviews.items() if len(pks) >= SMALLEST_GROUP)
    rare = {pk for pks in reviews.values() if len(pks) < SMALLEST_GROUP for pk in pks}
    kinds: dict[str, Count] = {label: -count for count, label in common}
    return kinds | ({OTHER_KINDS: _shown(len(rare))} if rare else {})


def _cost(viewer: Viewer) -> dict[str, Decimal]:
    """With fees. The practice marketplace's money counts only at a simulated venue."""
    paid = Payment.objects.filter(assignment__batch__venue=viewer.venue, state=Payment.State.CONFIRMED)
    if not viewer.venue.simulated:
        paid = paid.exclude(assignment__listing__isnull=False, assignment__batch__endpoint="")
    currencies = paid.order_by().values_list("assignment__batch__currency", flat=True).distinct()
    return {each: ledger.total(paid.filter(assignment__batch__currency=each)) for each in sorted(currencies)}
