"""Deciding many undecided papers at once. The ranking proposes them, and a chair decides."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from django.db import models, transaction
from django.db.models import Count, QuerySet

from desk.attention.jobs import bring_flags_up_to_date
from desk.meeting.entries import Entries, Entry, Reason
from desk.meeting.overview import ACCEPT, REJECT, Overview, State
from desk.meeting.places import places_for
from desk.models import BulkDecision, BulkDecisionItem
from jobs.errors import UserError
from venues import decisions
from venues.access import Viewer
from venues.bulk import insert_rows
from venues.models import Edit, Paper, Text
from venues.services import lock_venue

USUAL_CERTAINTY = 90


class Rule(models.TextChoices):
    ACCEPT_CLEAR = "accept_clear", "Accept the clear cases"
    REJECT_CLEAR = "reject_clear", "Reject the clear cases"
    FILL_PLACES = "fill_places", "Fill the places that are left"
    REJECT_REST = "reject_rest", "Reject all that are undecided"

    @property
    def outcome(self) -> str:
        accepts = self in (Rule.ACCEPT_CLEAR, Rule.FILL_PLACES)
        return Paper.Outcome.ACCEPT if accepts else Paper.Outcome.REJECT

    @property
    def takes_certainty(self) -> bool:
        return self in (Rule.ACCEPT_CLEAR, Rule.REJECT_CLEAR)


class Hold(models.TextChoices):
    """Why a paper that meets the rule is left for a person to look at."""

    FLAG = "flag", "It has an open flag"
    RECOMMENDATION = "recommendation", "The area chair disagrees, or asks to discuss it"
    FEW_SCORES = "few_scores", "It has fewer than two scores"
    OUTDATED = "outdated", "Its scores have changed since the ranking"
    AGENDA = "agenda", "It is on the agenda"


@dataclass(frozen=True)
class Proposal:
    overview: Overview
    rule: Rule
    certainty: int = USUAL_CERTAINTY  # in percent
    include: Collection[str] = ()  # the holds that the chair overrules

    @property
    def description(self) -> str:
        return {
            Rule.ACCEPT_CLEAR: f"a chance on merit of {self.certainty}% or more",
            Rule.REJECT_CLEAR: f"a chance on merit of {100 - self.certainty}% or less",
            Rule.FILL_PLACES: "the best ranks, as far as the places go",
            Rule.REJECT_REST: "no decision so far",
        }[self.rule]

    @property
    def papers(self) -> Entries:
        """The least clear first."""
        return Entries(self.overview, self._candidates[~self._is_held])

    @property
    def held(self) -> Entries:
        return Entries(self.overview, self._candidates[self._is_held], self._reasons)

    @property
    def pks(self) -> list[int]:
        return self.overview.pks[self.papers.indexes].tolist()

    @property
    def version(self) -> str:
        """Stands for the papers proposed, so that a chair decides exactly those that they saw."""
        return Text.digest_of(f"{self.rule.outcome} {sorted(self.pks)}")

    @property
    def beyond_places(self) -> int:
        """How many clear cases are left out because there is no place for them."""
        return len(self._meeting_rule) - len(self._candidates) if self.rule == Rule.ACCEPT_CLEAR else 0

    def hold_counts(self) -> dict[Hold, int]:
        """How many of the papers that meet the rule each hold applies to, whether it is overruled or not."""
        return {hold: int(mask[self._candidates].sum()) for hold, mask in self._holds.items()}

    @cached_property
    def _side(self) -> int:
        return ACCEPT if self.rule.outcome == Paper.Outcome.ACCEPT else REJECT

    @cached_property
    def _meeting_rule(self) -> np.ndarray:
        """Indexes of papers, the best first."""
        papers, margin = self.overview, 1e-9
        if papers.ranking is None and self.rule != Rule.REJECT_REST:
            raise UserError("There is no ranking yet. Rank the papers first.")
        meets = {
            Rule.ACCEPT_CLEAR: papers.chance >= self.certainty / 100 - margin,
            Rule.REJECT_CLEAR: papers.chance <= 1 - self.certainty / 100 + margin,
            Rule.FILL_PLACES: ~np.isnan(papers.rank),
            Rule.REJECT_REST: np.ones(len(papers.pks), bool),
        }[self.rule]
        indexes = np.flatnonzero(meets & (papers.state == State.UNDECIDED))
        return indexes[np.argsort(papers.rank[indexes], kind="stable")]

    @cached_property
    def _candidates(self) -> np.ndarray:
        if self._side == REJECT:
            return self._meeting_rule
        # A paper that is held back keeps its place: a worse one must not take it.
        return self._meeting_rule[: places_for(self.overview.viewer).left][::-1]

    @cached_property
    def _holds(self) -> dict[Hold, np.ndarray]:
        papers = self.overview
        on_agenda = papers.viewer.papers().filter(agenda_item__isnull=False).values_list("pk", flat=True)
        return {
            Hold.FLAG: papers.flag_count > 0,
            Hold.RECOMMENDATION: papers.discussion_asked | (papers.recommended == -self._side),
            Hold.FEW_SCORES: papers.scores.number < 2,
            Hold.OUTDATED: papers.scores_changed | (np.isnan(papers.rank) & self._ranked_without_it),
            Hold.AGENDA: papers.mask(on_agenda),
        }

    @property
    def _ranked_without_it(self) -> np.ndarray:
        return (self.overview.scores.number > 0) & (self.overview.ranking is not None)

    @cached_property
    def _is_held(self) -> np.ndarray:
        held = np.zeros(len(self._candidates), bool)
        for hold, mask in self._holds.items():
            if hold not in self.include:
                held |= mask[self._candidates]
        return held

    def _reasons(self, entry: Entry) -> list[Reason]:
        index = self.overview.index_of(entry.paper.pk)
        holds = (hold for hold, mask in self._holds.items() if mask[index] and hold not in self.include)
        return [Reason(hold.value, f"{hold.label}.") for hold in holds]


def labels_for(viewer: Viewer, rule: Rule) -> list[str]:
    return [label for label, outcome in decisions.offered_labels(viewer).items() if outcome == rule.outcome]


def decide_in_bulk(
    viewer: Viewer, rule: Rule, certainty: int, include: Collection[str], label: str, version: str
) -> BulkDecision:
    """Give the label to the papers of a proposal, provided that they are still those of its `version`."""
    if decisions.known_outcomes(viewer).get(label) != rule.outcome:
        raise UserError(f"Choose one of these labels: {', '.join(labels_for(viewer, rule))}.")
    if bring_flags_up_to_date(viewer.venue):
        raise UserError("The reviews are still being checked for flags. Try again in a moment.")
    with transaction.atomic():
        lock_venue(viewer.venue)
        viewer.venue.refresh_from_db()
        proposal = Proposal(Overview(viewer), rule, certainty, include)
        if proposal.version != version:
            raise UserError(
                "The list has changed since you saw it, so nothing was decided. Look at it again."
            )
        if not (pks := proposal.pks):
            raise UserError("No paper is proposed, so nothing was decided.")
        decisions.record_decisions(viewer, dict.fromkeys(pks, label))
        bulk = BulkDecision.objects.create(
            venue=viewer.venue, label=label, description=proposal.description, actor=viewer.name
        )
        insert_rows(BulkDecisionItem, ["bulk", "paper"], ([bulk.pk, pk] for pk in pks))
    return bulk_decisions(viewer).get(pk=bulk.pk)


def bulk_decisions(viewer: Viewer) -> QuerySet[BulkDecision]:
    """Those that can be undone, latest first, each with the number of the viewer's `papers` in it."""
    counted = Count("items", filter=viewer.paper_filter("items__paper_id") or None)
    bulks = BulkDecision.objects.filter(venue=viewer.venue).annotate(papers=counted)
    return bulks.filter(papers__gt=0).order_by("-pk")


@transaction.atomic
def undo(viewer: Viewer, bulk: BulkDecision) -> tuple[int, int]:
    """Make its papers undecided again, but for those decided anew since. Returns the two counts."""
    lock_venue(viewer.venue)
    items = bulk.items.filter(viewer.paper_filter("paper_id"))
    since = Edit.objects.filter(venue=viewer.venue, field="decision", at__gt=bulk.at, paper__isnull=False)
    untouched = items.filter(paper__decision=bulk.label).exclude(paper__in=since.values("paper"))
    undone = decisions.record_decisions(
        viewer, dict.fromkeys(untouched.values_list("paper_id", flat=True), "")
    )
    removed, _ = items.delete()
    if not bulk.items.exists():
        bulk.delete()
    return undone, removed - undone
