"""The sentences that the agenda and the last check share."""

import numpy as np

from desk.meeting.entries import Entry, Reason
from desk.meeting.overview import Overview
from inference.models.attention import Flag
from inference.templatetags.ranking import chance

MOST_FINDINGS = 3  # that one paper's reasons name


def finding_reasons(overview: Overview, entry: Entry, chosen: np.ndarray) -> list[Reason]:
    """For those of a paper's findings that are in the mask `chosen`, the weightiest first."""
    findings, index = overview.findings, overview.index_of(entry.paper.pk)
    own = np.flatnonzero(chosen & (findings.paper == index))
    own = own[np.argsort(-np.abs(findings.chance_without[own] - overview.chance[index]), kind="stable")]
    reasons = []
    for at in own[:MOST_FINDINGS]:
        kinds = [
            _name(flag) for flag in entry.flags if flag.review_id == findings.review[at] and flag.is_fault
        ]
        score = overview.viewer.venue.scale.label(findings.score[at])
        text = f"A review that gives “{score}” has an open finding: {', '.join(kinds)}."
        if not np.isnan(without := findings.chance_without[at]):
            text += f" Without it: {chance(overview.chance[index])} → {chance(without)}."
        reasons.append(Reason("finding", text))
    return reasons


def _name(flag: Flag) -> str:
    return flag.get_kind_display().lower() + (" (found by a model)" if flag.source == "reader" else "")
