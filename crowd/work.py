"""An outsider's way through an assignment: consent, grade review after review, finish."""

from dataclasses import asdict
from datetime import timedelta

from django.db import IntegrityError, transaction
from django.utils import timezone

from crowd import checks, leases, results
from crowd.channels import channel_of
from crowd.models import Assignment, Task
from grading.drafts import discard_draft
from grading.forms import GradeForm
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


def advance(assignment: Assignment) -> Task | None:
    """The task to work on: the open one, or else the next."""
    assignment.refresh_from_db(fields=["state", "graded", "skipped", "finished_at"])
    return assignment.tasks.filter(state=Task.State.OPEN).first() or hand_out(assignment)


def hand_out(assignment: Assignment) -> Task | None:
    """A new task, for someone who has no open one. With none to give, the assignment is finished."""
    if assignment.finished_at:
        return None
    if assignment.graded < assignment.batch.reviews_per_person:
        if assignment.state != Assignment.State.WORKING:
            raise UserError("This assignment has ended on the marketplace. What you sent is saved.")
        try:
            if task := channel_of(assignment.batch).next_task(assignment):
                return task
        except IntegrityError:  # Another tab was quicker.
            return advance(assignment)
    if not assignment.graded:
        raise UserError(
            "There is no review left for you to grade. If you came from a marketplace, return the task."
        )
    assignment.finished_at = timezone.now()
    rows = Assignment.objects.filter(pk=assignment.pk)
    rows.update(finished_at=assignment.finished_at)
    rows.filter(state=Assignment.State.WORKING).update(state=Assignment.State.FINISHED)
    return None


def draft_key(task: Task) -> str:
    return f"task:{task.pk}"


def submit(assignment: Assignment, task: Task, form: GradeForm) -> bool:
    """Keep a valid form, however late it is. False if the task was answered before, which changes nothing."""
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
    one_review = assignment.listing is not None and assignment.listing.item_id is not None
    return not one_review and assignment.skipped < MOST_SKIPS


@transaction.atomic
def skip(assignment: Assignment, task: Task) -> None:
    if not may_skip(assignment):
        raise UserError("You cannot skip any more reviews.")
    if _close_turn(assignment, task, skipped=1):
        tasks = Task.objects.filter(pk=task.pk)
        tasks.update(state=Task.State.SKIPPED)
        leases.release(tasks)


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
