"""Decisions to look at once more before authors hear of them. Being listed does not make one wrong."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from desk.meeting.entries import Entries, Entry, Reason
from desk.meeting.overview import ACCEPT, REJECT, Overview
from desk.meeting.wording import finding_reasons
from inference.bopa.standings import GREY_ZONE
from inference.models.attention import Flag
from inference.templatetags.ranking import chance

KINDS = {
    "scores": "against the scores",
    "recommendation": "against the area chair",
    "finding": "rest on a review with an open finding",
    "allegation": "accepted with an open allegation",
    "other_finding": "have an open finding, but do not rest on it",  # listed only when asked for
}


@dataclass(frozen=True)
class LastCheck:
    overview: Overview

    def counts(self) -> dict[str, int]:
        """How many papers each kind lists and, under the empty kind, the whole check."""
        return {kind: int(self._listed(kind).sum()) for kind in ("", *KINDS)}

    def entries(self, kind: str = "") -> Entries:
        """Those with the most against them come first, then those that the ranking supports least."""
        indexes = np.flatnonzero(self._listed(kind))
        support = np.nan_to_num(_support(self._side, self.overview.chance), nan=0.5)
        order = np.lexsort((support[indexes], -self._counts_against[indexes]))
        return Entries(self.overview, indexes[order], self._reasons)

    def _listed(self, kind: str) -> np.ndarray:
        return self._masks[kind] if kind else self._counts_against > 0

    @cached_property
    def _counts_against(self) -> np.ndarray:
        return np.sum([mask for kind, mask in self._masks.items() if kind != "other_finding"], axis=0)

    @cached_property
    def _side(self) -> np.ndarray:
        """Of each paper's decision; 0 unless it is under review and accepted or rejected."""
        return np.where(np.isin(self.overview.state, [ACCEPT, REJECT]), self.overview.state, 0)

    @cached_property
    def _masks(self) -> dict[str, np.ndarray]:
        papers, decided = self.overview, self._side != 0
        indexes = np.arange(len(decided))
        rests = np.isin(indexes, papers.findings.paper[self._decisive])
        alleged = papers.open_flags.filter(kind__in=[Flag.Kind.ESCALATE, Flag.Kind.ETHICS])
        return {
            "scores": decided & (self._unanimous | self._unlikely | self._against_mean),
            "recommendation": decided & (papers.recommended == -self._side),
            "finding": rests,
            "allegation": (self._side == ACCEPT) & papers.mask(alleged.values_list("paper_id", flat=True)),
            "other_finding": decided & ~rests & np.isin(indexes, papers.findings.paper),
        }

    @cached_property
    def _unanimous(self) -> np.ndarray:
        """Even the score that is kindest to the decision recommends the opposite."""
        scores = self.overview.scores
        kindest = np.where(self._side == ACCEPT, scores.highest, scores.lowest)
        return self.overview.side_of(kindest) == -self._side

    @cached_property
    def _unlikely(self) -> np.ndarray:
        return ~self.overview.scores_changed & (_support(self._side, self.overview.chance) < GREY_ZONE[0])

    @cached_property
    def _against_mean(self) -> np.ndarray:
        """The mean stands in where no ranking has read the paper's present scores."""
        papers = self.overview
        unranked = np.isnan(papers.chance) | papers.scores_changed
        return unranked & (papers.side_of(papers.scores.mean) == -self._side)

    @cached_property
    def _decisive(self) -> np.ndarray:
        """Over the findings: the review pulls towards the decision, which is not clear without it."""
        papers, findings = self.overview, self.overview.findings
        side = self._side[findings.paper]
        with_it, without = (
            _support(side, p) for p in (papers.chance[findings.paper], findings.chance_without)
        )
        pulls = (papers.side_of(findings.score) == side) | (without < with_it)
        return (side != 0) & pulls & ~(without > GREY_ZONE[1])

    def _reasons(self, entry: Entry) -> list[Reason]:
        papers, index = self.overview, self.overview.index_of(entry.paper.pk)
        decided, opposite = (
            ("Accepted", "rejection") if self._side[index] == ACCEPT else ("Rejected", "acceptance")
        )
        reasons = []
        if self._unanimous[index]:
            reasons.append(Reason("scores", f"{decided}, although every score recommends {opposite}."))
        elif self._unlikely[index]:
            reasons.append(
                Reason("scores", f"{decided} with a chance on merit of {chance(papers.chance[index])}.")
            )
        elif self._against_mean[index]:
            reasons.append(
                Reason("scores", f"{decided}, although on average the scores recommend {opposite}.")
            )
        if self._masks["recommendation"][index]:
            reasons.append(
                Reason("recommendation", f"{decided}, although the area chair recommends {opposite}.")
            )
        if self._masks["allegation"][index]:
            reasons.append(
                Reason("allegation", "Accepted, although a flag for misconduct or ethics is open.")
            )
        if self._masks["other_finding"][index]:
            others = finding_reasons(papers, entry, ~self._decisive)
            return reasons + [Reason("other_finding", each.text) for each in others]
        return reasons + finding_reasons(papers, entry, self._decisive)


def _support(side: np.ndarray, chance_on_merit: np.ndarray) -> np.ndarray:
    """The chance that the ranking gives to a decision."""
    return np.where(side == ACCEPT, chance_on_merit, 1 - chance_on_merit)
