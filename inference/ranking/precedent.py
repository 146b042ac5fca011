"""How earlier committees followed their scores. It is learned when it is asked for, so it is never stale."""

from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from inference.bopa.decisions import Committee, Year, decision_features, learn_committee
from inference.editions import earlier_editions
from inference.models.runs import Run
from inference.ranking.inputs import counted_reviews, read_inputs
from inference.runs import latest_run
from venues.models import Paper, Part, Venue


class Precedent(NamedTuple):
    committee: Committee
    venues: list[Venue]  # those that it was learned from


def precedent_for(venue: Venue) -> Precedent | None:
    """From the latest assessment's history, or else from the earlier editions."""
    assessment = latest_run(venue, Run.Kind.ASSESSMENT)
    slugs = assessment.settings.get("history", ()) if assessment else ()
    history = Venue.objects.filter(slug__in=slugs).exclude(pk=venue.pk).order_by("slug")
    return _learned_from(history) or _learned_from(earlier_editions(venue))


def _learned_from(venues: Iterable[Venue]) -> Precedent | None:
    return _learn(tuple((each, each.last_change(Part.SCORES, Part.DECISIONS)) for each in venues))


@lru_cache(maxsize=16)
def _learn(versions: tuple[tuple[Venue, datetime], ...]) -> Precedent | None:
    years = {venue: year for venue, _ in versions if (year := _year(venue))}
    return Precedent(learn_committee(list(years.values())), list(years)) if years else None


def _year(venue: Venue) -> Year | None:
    """None unless it has both accepted and rejected papers with scores."""
    reviews = counted_reviews(venue)
    if not all(reviews.filter(paper__outcome=outcome).exists() for outcome in Paper.Outcome):
        return None
    inputs = read_inputs(venue, reviews, weight_by_grades=False)
    outcomes = dict(venue.papers.values_list("pk", "outcome"))
    outcome = np.array([outcomes[pk] for pk in inputs.paper_ids.tolist()])
    decided = outcome != ""
    return Year(decision_features(inputs.scores)[decided], outcome[decided] == Paper.Outcome.ACCEPT.value)
