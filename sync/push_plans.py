"""What a push would write, worked out from what both sides have now."""

from desk.exports.catalog import run_state
from desk.exports.hotcrp import FLAG_TAG, RANK_TAG, conflict_warning, ranks_and_attention
from desk.exports.paper_tables import ranking_table
from jobs.errors import UserError
from sync.systems.interface import DecisionTerms, RemotePaper, System
from sync.writes import BARE_TAG, DECISION, State, Write
from venues.access import Viewer
from venues.decisions import STANDARD_LABELS
from venues.models import Paper
from venues.parsers.cells import listed, squash

Papers = dict[str, RemotePaper]


def check_ranking(viewer: Viewer, system: type[System]) -> list[str]:
    """Refuses a ranking that cannot be pushed, and returns the warnings for one that can."""
    if not system.tags_audience:
        raise UserError(f"{system.name} takes decisions from Peerlens, but no ranks.")
    state = run_state(viewer, "ranking")
    if state.missing:
        raise UserError(state.missing_with_offer(viewer))
    return list(filter(None, [state.stale, conflict_warning(viewer)]))


def plan_tags(viewer: Viewer, system: System, remote: Papers) -> list[Write]:
    ranks, to_check = ranks_and_attention(ranking_table(viewer), viewer)
    writes = []
    for key in viewer.papers().order_by("pk").values_list("external_id", flat=True):
        there = remote.get(key, RemotePaper())
        for tag, value in {RANK_TAG: str(ranks.get(key, "")), FLAG_TAG: BARE_TAG * (key in to_check)}.items():
            write = Write(key, tag, there.value(tag), value)
            if write.before != write.after:
                writes.append(_skipped(write, out_of_reach(write, system, remote)))
    return writes


def plan_decisions(
    viewer: Viewer, system: System, remote: Papers, terms: DecisionTerms, agreed: dict[str, str]
) -> list[Write]:
    writes = []
    for paper in viewer.papers().filter(status=Paper.Status.ACTIVE).order_by("pk"):
        key, there = paper.external_id, remote.get(paper.external_id, RemotePaper())
        base, label = agreed.get(key, ""), _label_there(paper, terms)
        write = Write(key, DECISION, there.decision, label or paper.decision, here=paper.decision)
        blocked = out_of_reach(write, system, remote)
        if paper.decision == base:
            if blocked or there.decision == base:
                continue
            _skipped(write, f"It was changed in {system.name}, not here. The next sync brings it.")
        elif blocked:
            _skipped(write, blocked)
        elif write.before == write.after:
            write.state = State.SAME
        elif label is None:
            _skipped(write, f"{system.name} has no such decision. It has {listed(list(terms.outcomes), 12)}.")
        elif not (label or system.clears_decisions):
            _skipped(write, f"Peerlens does not delete decisions in {system.name}.")
        elif there.decision != base:
            write.state = State.HELD
            write.note = f"Someone changed it in {system.name} too, from {base or 'undecided'}."
        writes.append(write)
    return writes


def out_of_reach(write: Write, system: System, remote: Papers) -> str:
    """Why the system would refuse this write, which in HotCRP would cancel all the others too."""
    there = remote.get(write.paper)
    if there is None:
        return f"{system.name} does not list this paper."
    if there.hidden:
        return "The token's owner may not administer this paper."
    return f"It is {there.closed} in {system.name}." if there.closed and write.field == DECISION else ""


def _skipped(write: Write, why: str) -> Write:
    if why:
        write.state, write.note = State.SKIPPED, why
    return write


def _label_there(paper: Paper, terms: DecisionTerms) -> str | None:
    """The system's name for the paper's decision, if it has one."""
    if not paper.decision:
        return ""
    names = {squash(label): label for label in terms.outcomes}
    if same := names.get(squash(paper.decision)):
        return same
    # Only Peerlens's own two words are translated, and never to one of several kinds of acceptance.
    if paper.decision in STANDARD_LABELS:
        alike = [label for label, outcome in terms.outcomes.items() if outcome == paper.outcome]
        return names.get(squash(f"{paper.decision}ed")) or (alike[0] if len(alike) == 1 else None)
    return None if terms.all_known else paper.decision
