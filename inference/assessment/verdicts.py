"""Whether a review needs another grader, from its grades as they stand. It needs no run and no torch."""

from collections.abc import Collection
from dataclasses import fields, replace
from typing import NamedTuple

import numpy as np
from django.db.models import F

from inference.assessment.concern_inputs import load_opinion
from inference.assessment.loading import load_grades
from inference.assessment.machine_grades import Machines
from inference.concern.choosing import verdict_is_open
from inference.concern.evidence import GradeLevels, Tally, posterior
from inference.models.assessment import GraderAssessment, ReviewAssessment
from inference.models.runs import Run
from inference.pgpr.data import Ints, totals
from inference.pgpr.quality import GraderTraits, estimate_quality
from inference.runs import latest_run
from venues.bulk import chunks
from venues.models import Venue


class Verdict(NamedTuple):
    concern: float
    n_grades: int  # From people who seem to read.
    open: bool


def current_verdicts(venue: Venue, review_ids: Collection[int], *, refit: bool = False) -> dict[int, Verdict]:
    """For each of the reviews. These rest on grades, so show them to nobody without asking the `Viewer`.

    Graders are taken as the latest assessment found them, and newcomers as average. That is quick.
    With `refit` they are learned afresh from all the venue's grades, which takes a second or more.
    Machines move the concern, but the evidence and the number of grades that close a verdict are people's.
    """
    asked = np.array(sorted(review_ids), np.int64)
    ids = np.union1d(asked, list(venue.reviews.values_list("pk", flat=True))) if refit else asked
    grades, grader_ids = load_grades(venue, ids)
    opinion, _ = load_opinion(venue, ids)
    if refit:
        traits = estimate_quality(replace(grades, criteria=None), len(ids)).graders
    else:
        traits = _stored_traits(grader_ids)
    tally = Tally.of(grades, traits, len(ids))
    levels = GradeLevels.fit(tally, opinion) if refit else _stored_levels(venue)

    rows = np.searchsorted(ids, asked)
    prior = opinion.prior[rows]
    assessed = ReviewAssessment.objects.filter(text_read=F("review__text__digest")).exclude(
        concern_prior=None
    )
    for chunk in chunks(asked.tolist()):
        stored = dict(assessed.filter(pk__in=chunk).values_list("pk", "concern_prior"))
        prior[np.searchsorted(asked, list(stored))] = list(stored.values())
    log_ratio = joint = levels.weigh(tally[rows], opinion[rows]).log_ratio
    machines = _assessed_machines(venue, ids)
    if len(machines.grades):
        joint = machines.log_ratio(grades, traits, levels, opinion, np.zeros(len(ids)))[rows]
        joint = np.where(np.isin(rows, machines.grades.review), joint, log_ratio)
    concern = posterior(prior, joint)
    n_grades = totals(grades.review, traits.p_ignores[grades.grader] < 0.5, len(ids))[rows].astype(np.int64)
    found = map(
        Verdict, concern.tolist(), n_grades.tolist(), verdict_is_open(concern, log_ratio, n_grades).tolist()
    )
    return dict(zip(asked.tolist(), found, strict=True))


def _assessed_machines(venue: Venue, review_ids: Ints) -> Machines:
    """A machine counts only once an assessment has weighed it."""
    grades, grader_ids = load_grades(venue, review_ids, by_machine=True)
    assessed = GraderAssessment.objects.filter(pk__in=grader_ids.tolist()).values_list("pk", flat=True)
    known = np.isin(grader_ids, list(assessed))
    return Machines(grades.where(known[grades.grader]), grader_ids, _stored_traits(grader_ids))


def _stored_traits(grader_ids: Ints) -> GraderTraits:
    names, place = (
        [each.name for each in fields(GraderTraits)],
        {pk: n for n, pk in enumerate(grader_ids.tolist())},
    )
    table = np.array([*vars(GraderTraits.of_strangers(len(place))).values()])
    for chunk in chunks(place):
        for pk, *values in GraderAssessment.objects.filter(pk__in=chunk).values_list("pk", *names):
            table[:, place[pk]] = values
    return GraderTraits(*table)


def _stored_levels(venue: Venue) -> GradeLevels:
    run = latest_run(venue, Run.Kind.ASSESSMENT)
    found = run.diagnostics.get("concern") if run else None
    return GradeLevels.from_json(found["levels"]) if found else GradeLevels()
