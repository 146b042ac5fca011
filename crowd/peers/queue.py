"""What a member of the committee is asked to grade, and what they can do about it."""

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from crowd import leases
from crowd.models import Batch, Task
from crowd.models.peers import DeclaredConflict, Invitation, OptOut
from crowd.peers import allocation, mail, rules
from grading.drafts import discard_draft
from grading.grades import Answers, answers_of, record_grade
from grading.models import Grade
from inference.flags.revision_requests import open_requests_for
from inference.models.attention import RevisionRequest
from jobs.errors import UserError
from venues import audit
from venues.access import Viewer
from venues.models import Member, Part, Relation
from venues.services import mark_changed


def tasks_of(viewer: Viewer) -> QuerySet[Task]:
    """The viewer's own tasks. Conflicts are checked here too, so a new one bites at once."""
    if viewer.member is None:
        return Task.objects.none()
    return (
        _held_by(viewer.member)
        .filter(rules.is_gradable("item__review"))
        .exclude(batch__state=Batch.State.DRAFT)
        .exclude(item__review__in=rules.hidden_reviews(viewer))
        .select_related("batch", "item__review__paper", "grade")
        .order_by("batch__closes_at", "item__review__paper", "pk")
    )


def open_tasks_of(viewer: Viewer) -> QuerySet[Task]:
    """Those that can still be graded or revised."""
    return tasks_of(viewer).filter(_batch_is_open())


def is_done(task: Task) -> bool:
    """Asked of the grade, so that an edit shows before the next sync has opened the task again."""
    grade = task.grade
    return grade is not None and (grade.text_id == task.item.review.text_id or bool(grade.excluded_reason))


def why_closed(batch: Batch) -> str:
    if batch.state == Batch.State.PAUSED:
        return "The chairs have paused grading. Your answers are kept, and the deadline moves with the pause."
    return "That batch has closed, so its grades can no longer be sent or revised."


def had_task(viewer: Viewer, pk: int) -> bool:
    """Whether this task was once in the viewer's queue, and is not one that is hidden from guests."""
    theirs = Task.objects.filter(pk=pk, grader__member=viewer.member, batch__channel=rules.CHANNEL)
    hidden = rules.reviews_hidden_from(rules.link_holders(viewer))
    return theirs.exclude(batch__state=Batch.State.DRAFT).exclude(item__review__in=hidden).exists()


def revision_requests(viewer: Viewer) -> QuerySet[RevisionRequest]:
    assert viewer.member
    return open_requests_for(viewer.member).exclude(
        review__in=rules.reviews_hidden_from(rules.link_holders(viewer))
    )


def draft_key(task: Task) -> str:
    return f"peer-task-{task.pk}"


@transaction.atomic
def submit(viewer: Viewer, task: Task, answers: Answers) -> Grade:
    """Record a grade, or a revision of it. The task's review holds the text that was shown.

    The same answers about the same text, as from a double tap, leave the grade as it is.
    """
    _hold(viewer, task)
    review = task.item.review
    earlier = Grade.objects.filter(tasks=task, current=True, text=review.text_id).first()
    repeated = earlier is not None and answers_of(earlier) == answers
    task.grade = earlier if earlier and repeated else record_grade(review, task.grader, answers)
    task.state = Task.State.RECORDED
    task.save(update_fields=["grade", "state"])
    discard_draft(viewer.venue, draft_key(task))
    return task.grade


def skip(viewer: Viewer, task: Task) -> None:
    with transaction.atomic():
        if _hold(viewer, task) != Task.State.OPEN:
            raise UserError("You have graded this review. Revise the grade, or declare a conflict.")
        row = Task.objects.filter(pk=task.pk)
        leases.release(row)
        row.update(state=Task.State.SKIPPED)
        discard_draft(viewer.venue, draft_key(task))
    allocation.request_allocation(viewer.venue)


@transaction.atomic
def declare_conflict(viewer: Viewer, task: Task) -> None:
    """Record a conflict with the task's paper. The viewer's grades of its reviews stop counting."""
    if viewer.member is None or not tasks_of(viewer).filter(pk=task.pk).exists():
        raise UserError("This review is not in your queue.")
    paper = task.item.review.paper
    relation, _ = Relation.objects.get_or_create(
        member=viewer.member, paper=paper, kind=Relation.Kind.CONFLICT
    )
    DeclaredConflict.objects.get_or_create(relation=relation)
    mark_changed(viewer.venue, Part.PEOPLE)
    allocation.take_back(_held_by(viewer.member).filter(item__review__paper=paper))
    audit.record(viewer, audit.Action.CHANGED_ACCESS, f"Declared a conflict with {paper.external_id}", paper)


@transaction.atomic
def opt_out(member: Member) -> None:
    """No more tasks and no more mail. Grades already given stay."""
    OptOut.objects.get_or_create(member=member)
    mail.hold_back(Invitation.objects.filter(member=member))
    under_way = _batch_is_open() | Q(batch__state=Batch.State.PAUSED)
    leases.release(_held_by(member).filter(under_way, state=Task.State.OPEN))


def opt_in(member: Member) -> None:
    OptOut.objects.filter(member=member).delete()
    allocation.request_allocation(member.venue)


def has_opted_out(member: Member) -> bool:
    return OptOut.objects.filter(member=member).exists()


def _held_by(member: Member) -> QuerySet[Task]:
    return Task.objects.filter(grader__member=member, batch__channel=rules.CHANNEL, holds_place=True)


def _batch_is_open() -> Q:
    return Q(batch__state=Batch.State.RUNNING, batch__closes_at__gt=timezone.now())


def _hold(viewer: Viewer, task: Task) -> str:
    """Lock the task, and return its state."""
    tasks = open_tasks_of(viewer).select_related(None).filter(pk=task.pk)
    held = tasks.order_by().select_for_update(of=["self"]).first()
    if held is None:
        raise UserError("This review is no longer in your queue, or its batch is paused or has closed.")
    return held.state
