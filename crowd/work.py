"""An outsider's way through an assignment: consent, grade review after review, finish."""

from contextlib import nullcontext
from dataclasses import asdict
from datetime import timedelta

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from crowd import checks, leases, results
from crowd.channels import channel_of
from crowd.models import Assignment, Task
from grading.drafts import discard_draft
from grading.forms import GradeForm
from jobs.compiled import CompiledQuery
from jobs.errors import UserError

# Skipping lets someone avoid a review that upsets them. Without a limit it would let them read them all.
MOST_SKIPS = 3
# For this long after their time is up, a person can still open and send the review that they hold.
GRACE = timedelta(days=1)


def consent(assignment: Assignment) -> None:
    Assignment.objects.filter(pk=assignment.pk, consented_at=None).update(consented_at=timezone.now())
    assignment.refresh_from_db(fields=["consented_at"])


def may_read(assignment: Assignment) -> bool:
    """Whether the person may still see the review that they hold."""
    if assignment.link:
        return not assignment.link.revoked and timezone.now() < assignment.link.expires_at + GRACE
    in_time = assignment.deadline is not None and timezone.now() < assignment.deadline + GRACE
    return in_time and assignment.state in (Assignment.State.WORKING, Assignment.State.LAPSED)


def open_task(assignment: Assignment, number: int) -> Task | None:
    """This task, if it is theirs and still open, with all that it takes to show and to grade its review."""
    return _open_task.first(assignment.pk, number)


@CompiledQuery
def _open_task(assignment_id: int, number: int) -> QuerySet[Task]:
    tasks = Task.objects.filter(assignment=assignment_id, pk=number, state=Task.State.OPEN)
    return tasks.select_related("grader", "item__review__text", "item__review__reviewer")


def advance(assignment: Assignment) -> Task | None:
    """The task to work on: the open one, or else the next."""
    assignment.refresh_from_db(fields=["state", "graded", "skipped", "finished_at", "stopped_early"])
    task = assignment.tasks.filter(state=Task.State.OPEN).select_related("item__review").first()
    return task if task and keeps(assignment, task) else hand_out(assignment)


def keeps(assignment: Assignment, task: Task) -> bool:
    """Whether an open task is still this person's to do. If not, it is taken from them."""
    removed, link_closed = task.item.review.removed, assignment.link is not None and not may_read(assignment)
    if removed and _is_one_review(assignment):
        raise UserError(
            "This review has been withdrawn, so there is nothing to grade. Please return the HIT."
        )
    if not (removed or link_closed) and channel_of(assignment.batch).renew(task):
        return True
    _give_up(assignment, task)
    return False


def hand_out(assignment: Assignment) -> Task | None:
    """A new task, for someone who has no open one. With none to give, the assignment is finished.

    On a link, running out of reviews is not final: a place may have freed up by the next visit.
    """
    if assignment.finished_at and (assignment.stopped_early or not may_go_on(assignment)):
        return None
    if assignment.graded < assignment.batch.reviews_per_person:
        if assignment.state != Assignment.State.WORKING and not assignment.link_id:
            raise UserError("This assignment has ended on the marketplace. What you sent is saved.")
        try:
            with transaction.atomic() if assignment.finished_at else nullcontext():
                if task := channel_of(assignment.batch).next_task(assignment):
                    if assignment.finished_at:
                        _set(assignment, finished_at=None, state=Assignment.State.WORKING)
                    return task
        except IntegrityError:  # Another tab was quicker.
            return advance(assignment)
    if not assignment.graded:
        if assignment.link and not assignment.link.is_live:
            raise UserError("This link has been withdrawn or has expired.")
        later = (
            "One may free up, so try this page again later." if assignment.link else "Please return the task."
        )
        raise UserError(f"There is no review left for you to grade. {later}")
    _finish(assignment)
    return None


def may_finish_now(assignment: Assignment) -> bool:
    """Only a link pays by the review. A marketplace's place is all or nothing."""
    return assignment.link_id is not None and assignment.graded > 0


@transaction.atomic
def finish_now(assignment: Assignment) -> None:
    """Stop before the end, give back the review in hand, and get the completion code."""
    if not may_finish_now(assignment):
        raise UserError("You can finish early only on a link, and once you have sent a grade.")
    for task in assignment.tasks.filter(state=Task.State.OPEN):
        _give_up(assignment, task)
    _set(assignment, stopped_early=True)
    _finish(assignment)


def may_go_on(assignment: Assignment) -> bool:
    """Finishing gives a review back, so going on afterwards is held to the limit on skips."""
    link, batch = assignment.link, assignment.batch
    if not (
        link and link.is_live and channel_of(batch).is_open and assignment.graded < batch.reviews_per_person
    ):
        return False
    return not assignment.stopped_early or assignment.skipped <= MOST_SKIPS


def go_on(assignment: Assignment) -> None:
    if may_go_on(assignment):
        _set(assignment, stopped_early=False)


def _finish(assignment: Assignment) -> None:
    _set(assignment, finished_at=assignment.finished_at or timezone.now())
    working = Assignment.objects.filter(pk=assignment.pk, state=Assignment.State.WORKING)
    working.update(state=Assignment.State.FINISHED)


def _set(assignment: Assignment, **fields: object) -> None:
    Assignment.objects.filter(pk=assignment.pk).update(**fields)
    vars(assignment).update(fields)


def draft_key(task: Task) -> str:
    return f"task:{task.pk}"


def submit(assignment: Assignment, task: Task, form: GradeForm) -> bool:
    """Keep a valid form, even a late one. False if the task was answered before, which changes nothing."""
    if assignment.link and not may_read(assignment):
        raise UserError("This link has been withdrawn or has expired, so this grade cannot be taken.")
    seconds = (timezone.now() - task.leased_at).total_seconds()
    answered = {
        "state": Task.State.ANSWERED,
        "answers": asdict(form.answers()),
        "text_id": task.item.review.text_id,
        "seconds": seconds,
        "marks": checks.marks_for(task, form, seconds),
        "expires_at": None,
    }
    still_open = Task.objects.filter(pk=task.pk, state=Task.State.OPEN)
    with transaction.atomic():
        channel_of(assignment.batch).require_payable(task)
        # The assignment's row is taken before the task's, in the same order as a sync takes them.
        if not _close_turn(assignment, task, graded=1):
            return False
        # The first update tells whether the lease has lasted, without another query.
        task.holds_place = bool(still_open.filter(holds_place=True).update(**answered))
        if not task.holds_place:
            still_open.update(**answered)
        vars(task).update(answered)
        discard_draft(assignment.batch.venue, draft_key(task))
        # No marketplace stands behind a link, so there is no confirmation to wait for.
        if assignment.link_id:
            results.record_task(assignment, task)
    return True


def may_skip(assignment: Assignment) -> bool:
    """A HIT is one review, so it is returned instead."""
    return not _is_one_review(assignment) and assignment.skipped < MOST_SKIPS


def _is_one_review(assignment: Assignment) -> bool:
    return assignment.listing is not None and assignment.listing.item_id is not None


def skip(assignment: Assignment, task: Task) -> None:
    if not may_skip(assignment):
        raise UserError("You cannot skip any more reviews.")
    _give_up(assignment, task)


@transaction.atomic
def _give_up(assignment: Assignment, task: Task) -> None:
    if _close_turn(assignment, task, skipped=1):
        tasks = Task.objects.filter(pk=task.pk)
        tasks.update(state=Task.State.SKIPPED)
        leases.release(tasks)
        discard_draft(assignment.batch.venue, draft_key(task))


def _close_turn(assignment: Assignment, task: Task, graded: int = 0, skipped: int = 0) -> bool:
    """Count the task as done. Of several requests that try, one succeeds, and holds the assignment's row."""
    counts = {"graded": assignment.graded, "skipped": assignment.skipped}
    after = {"graded": assignment.graded + graded, "skipped": assignment.skipped + skipped}
    if task.turn != sum(counts.values()) or not Assignment.objects.filter(pk=assignment.pk, **counts).update(
        **after
    ):
        return False
    vars(assignment).update(after)
    return True
