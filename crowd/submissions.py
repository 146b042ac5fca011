"""What follows, in our own records, from a marketplace's word on an assignment."""

from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from django.db import transaction
from django.utils import timezone

from crowd import assignments, leases, ledger, mismatches, results
from crowd.models import Assignment, Batch, Listing, Mismatch, Payment

State = Assignment.State
Decision, Kind = Assignment.Decision, Mismatch.Kind
HANDED_IN = (State.SUBMITTED, State.APPROVED, State.REJECTED)


@dataclass(frozen=True)
class Submission:
    """An assignment as the marketplace reports it."""

    external_id: str
    worker: str
    state: State
    proof: str = ""
    pays_itself_at: datetime | None = None


class ProofChecker(Protocol):
    """What this module needs of a marketplace's channel."""

    batch: Batch

    def doubt_proof(self, assignment: Assignment, proof: str) -> Mismatch.Kind | None: ...


@transaction.atomic
def record_submission(channel: ProofChecker, listing: Listing, submission: Submission) -> None:
    if submission.state == State.WORKING:
        return
    assignment = assignments.enrol(channel.batch, submission.worker, submission.external_id, listing=listing)
    assignment = assignments.lock(assignment)
    if submission.state in HANDED_IN and assignment.state not in HANDED_IN:
        mismatches.close_for_work(assignment, "It was handed in after all.")
        paid_by_bonus = assignment.state in (State.LAPSED, State.RETURNED) and _has_bonus(assignment)
        assignment.state, assignment.pays_itself_at = State.SUBMITTED, submission.pays_itself_at
        if paid_by_bonus:
            detail = "Paying now would pay for the same work twice. Ask for a return, or pay all the same."
            mismatches.about_work(assignment, Kind.PAID_BY_BONUS, detail, occasion=timezone.now().isoformat())
        else:
            _check_and_record(channel, assignment, submission.proof)
        assignment.save(update_fields=["state", "pays_itself_at", "decision"])
    elif submission.pays_itself_at and not assignment.pays_itself_at:
        # Handed in and taken back between two syncs. It filled a place for a while, which may pause a study.
        Assignment.objects.filter(pk=assignment.pk).update(pays_itself_at=submission.pays_itself_at)
    if submission.state != assignment.state:
        apply_state(assignment, submission.state)


def _has_bonus(assignment: Assignment) -> bool:
    return ledger.payments(assignment.batch).filter(assignment=assignment, kind=Payment.Kind.BONUS).exists()


def _check_and_record(channel: ProofChecker, assignment: Assignment, proof: str) -> None:
    """Work counts, and is paid unasked, only where the marketplace's record and ours agree."""
    problem = channel.doubt_proof(assignment, proof) if assignment.finished_at else Kind.NO_WORK
    if problem:
        mismatches.about_work(assignment, problem)
    if problem in (Kind.NO_WORK, Kind.BAD_RECEIPT):
        leases.release(assignment.tasks.all())
        return
    doubts = results.record(assignment)
    if doubts and channel.batch.doubtful == Batch.Doubtful.HOLD:
        mismatches.about_work(assignment, Kind.DOUBTFUL, " ".join(doubts))
    else:
        assignment.decision = Decision.APPROVE
        ledger.record_reward(assignment, Payment.State.INTENDED)


@transaction.atomic
def apply_state(assignment: Assignment, state: State) -> None:
    """Record the state that the marketplace has confirmed, and clear the decision that it settles."""
    assignment = assignments.lock(assignment)
    ours = {State.APPROVED: Decision.APPROVE, State.REJECTED: Decision.REJECT}.get(state)
    if ours and ours != assignment.decision:
        mismatches.about_work(assignment, Kind.DECIDED_ELSEWHERE, f"It is {state} there.", occasion=state)
    if state == State.APPROVED:
        ledger.record_reward(assignment, Payment.State.CONFIRMED)
        if assignment.state == State.REJECTED:
            results.undo_rejection(assignment)
    elif state != State.SUBMITTED:
        ledger.cancel_reward(assignment)
        # Work that a bonus paid for still counts when its grader returns the second claim.
        if state == State.REJECTED or not assignment.mismatches.filter(kind=Kind.PAID_BY_BONUS).exists():
            results.take_out(assignment, rejected=state == State.REJECTED)
    if state != State.SUBMITTED:
        mismatches.close_for_work(assignment, f"The marketplace says: {State(state).label.lower()}.")
    assignment.state, assignment.decision = state, ""
    assignment.save(update_fields=["state", "decision"])


@transaction.atomic
def note_refusal(assignment: Assignment, message: str) -> None:
    """Pay that is due is tried again at every sync. Any other decision goes back to a person."""
    if assignment.state == State.SUBMITTED and assignment.decision == Decision.APPROVE:
        mismatches.about_work(assignment, Kind.REFUSED, message)
        return
    mismatches.about_work(assignment, Kind.REFUSED, message, occasion=timezone.now().isoformat())
    ledger.cancel_reward(assignment)
    Assignment.objects.filter(pk=assignment.pk).update(decision="")


def queue_not_handed_in(batch: Batch) -> None:
    """People who graded here, and whose time ran out before the marketplace heard of it."""
    stranded = batch.assignments.filter(state=State.LAPSED, tasks__answers__isnull=False).distinct()
    for assignment in stranded.exclude(mismatches__kind=Kind.NOT_HANDED_IN):
        mismatches.about_work(assignment, Kind.NOT_HANDED_IN)
