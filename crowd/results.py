"""Turns confirmed answers into grades, and keeps each review's places in step with the grades that count."""

from django.db import transaction
from django.db.models import Count, F, Q, QuerySet

from crowd import leases
from crowd.checks import Mark, exclusion_reason, repeats_itself
from crowd.models import Assignment, Batch, Task
from grading.grades import Answers, exclude_grade, record_grade, restore_grade, withdraw_grade
from grading.models import Grade

REJECTED = "The work was rejected"
SPARE = "Spare: it came when the review already had its grades"
# Such a grade fills its place, so that a rehearsal can end, but stays out of a real venue's results.
SIMULATED = "By a simulated worker"


def record(assignment: Assignment) -> list[str]:
    """Record the assignment's answers as grades, and return the doubts about them. Its row must be held."""
    answered = assignment.tasks.filter(state=Task.State.ANSWERED).select_related("item__review", "grader")
    doubts = [record_task(assignment, task) for task in answered.order_by("pk")]
    return [f"{reason}." for reason in dict.fromkeys(doubts) if reason]


def record_task(assignment: Assignment, task: Task) -> str:
    batch = assignment.batch
    task.state = Task.State.RECORDED
    task.marks += [Mark.IDENTICAL] if repeats_itself(task) else []
    missed_gold = batch.has_gold and _missed_gold(task)
    reason = exclusion_reason(
        [*task.marks, *([Mark.GOLD] if missed_gold else [])], strict=batch.exclude_marked
    )
    if task.item.gold is None:
        _grade(assignment, task, reason)
    elif Mark.GOLD in task.marks:
        _exclude(Task.objects.filter(batch=batch, grader=task.grader), Mark.GOLD.label)
    task.save(update_fields=["state", "marks", "grade"])
    return reason


def _grade(assignment: Assignment, task: Task, reason: str) -> None:
    review = task.item.review
    # A lease is never given for a review that the grader has met. Without one, a second grade would replace
    # the first, so its answers stay on the task alone.
    if not task.holds_place and Grade.objects.filter(review=review, grader=task.grader).exists():
        return
    if reason:
        leases.release(Task.objects.filter(pk=task.pk))
    elif not leases.retake(task):
        reason = SPARE
    if assignment.simulated and not assignment.batch.venue.simulated:
        reason = f"{SIMULATED}; {reason}" if reason else SIMULATED
    assert task.answers
    answers = Answers(**task.answers)
    task.grade = record_grade(review, task.grader, answers, text_id=task.text_id, seconds=task.seconds)
    if reason != task.grade.excluded_reason:
        exclude_grade(task.grade, reason)


def _missed_gold(task: Task) -> bool:
    gold = Task.objects.filter(grader=task.grader, batch=task.batch_id, item__gold__isnull=False)
    return any(
        Mark.GOLD in marks for marks in gold.filter(state=Task.State.RECORDED).values_list("marks", flat=True)
    )


def take_out(assignment: Assignment, *, rejected: bool) -> None:
    """The work was rejected, or else its grader took it back or ran out of time."""
    if rejected:
        _exclude(assignment.tasks.all(), REJECTED)
    else:
        for grade in Grade.objects.filter(tasks__assignment=assignment):
            withdraw_grade(grade)
    leases.release(assignment.tasks.all())


def undo_rejection(assignment: Assignment) -> None:
    """The grades become spares, which `update_places` counts again wherever there is room."""
    for grade in Grade.objects.filter(tasks__assignment=assignment, excluded_reason=REJECTED):
        exclude_grade(grade, SPARE)


def _exclude(tasks: QuerySet[Task], reason: str) -> None:
    graded = tasks.filter(grade__isnull=False)
    for grade in Grade.objects.filter(tasks__in=graded, excluded_reason__in=("", SPARE)):
        exclude_grade(grade, reason)
    leases.release(graded)


def update_places(batch: Batch) -> None:
    """Follow exclusions, restorations and edits, and count spare grades before asking for new ones."""
    gone = batch.assignments.filter(state__in=(Assignment.State.RETURNED, Assignment.State.LAPSED))
    leases.release(Task.objects.filter(assignment__in=gone, grade=None))
    graded = Task.objects.filter(batch=batch, grade__isnull=False)
    standing = Q(grade__withdrawn=False, grade__text=F("item__review__text"))
    leases.release(graded.exclude(standing & Q(grade__excluded_reason__in=("", SIMULATED))))
    waiting = graded.filter(
        standing,
        holds_place=False,
        grade__excluded_reason__in=("", SPARE),
        item__taken__lt=F("item__wanted"),
    )
    for task in waiting.select_related("grade"):
        with transaction.atomic():
            if leases.retake(task) and task.grade and task.grade.excluded_reason:
                restore_grade(task.grade)


def missing_grades(batch: Batch) -> list[int]:
    """For each review that still lacks grades, how many. Work under way does not count yet."""
    counted = Count("tasks", filter=Q(tasks__holds_place=True, tasks__state=Task.State.RECORDED))
    items = batch.items.filter(closed=False).annotate(missing=F("wanted") - counted)
    return list(items.filter(missing__gt=0).values_list("missing", flat=True))
