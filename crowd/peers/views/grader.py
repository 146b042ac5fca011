"""A reviewer's queue and form."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from crowd.models import Batch, Task
from crowd.peers import feedback, mail, queue, rules
from grading.drafts import autosave_reply, form_for, is_autosave, keep_draft, refuse_autosave
from grading.forms import RECOMMENDATIONS, initial_from
from grading.models import Draft
from grading.shown_review import ShownReview, show_review
from jobs.errors import UserError
from venues.access import Viewer
from venues.guards import for_committee, token_guarded
from venues.paging import page_of


@for_committee
def queue_page(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    assert viewer.member
    tasks = list(queue.open_tasks_of(viewer))
    waiting = [task for task in tasks if not queue.is_done(task)]
    page = page_of(request, tasks)
    keys = [queue.draft_key(task) for task in page]
    drafts = set(Draft.objects.filter(venue=viewer.venue, key__in=keys).values_list("key", flat=True))
    context = {
        "page": page,
        "rows": [(task, key in drafts) for task, key in zip(page, keys, strict=True)],
        "total": len(tasks),
        "done": len(tasks) - len(waiting),
        "next": waiting[0] if waiting else None,
        "graded_before": not tasks and queue.tasks_of(viewer).filter(grade__isnull=False).count(),
        "paused": queue.tasks_of(viewer).filter(batch__state=Batch.State.PAUSED).exists(),
        "edited": sum(task.grade is not None for task in waiting),
        "requests": queue.revision_requests(viewer),
        "opted_out": queue.has_opted_out(viewer.member),
        "has_feedback": feedback.feedback_of(viewer) is not None,
    }
    return render(request, "peers/queue.html", context)


@for_committee
def task_page(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    task = queue.tasks_of(viewer).filter(pk=pk).first()
    if task is None:
        if not queue.had_task(viewer, pk):
            raise Http404
        return _turned_away(request, viewer, "That review is no longer in your queue.")
    states = dict(queue.open_tasks_of(viewer).values_list("pk", "state"))
    if pk not in states and task.batch.state != Batch.State.PAUSED:
        return _turned_away(request, viewer, queue.why_closed(task.batch))
    shown = show_review(task.item.review, with_title=True)
    form = form_for(
        request,
        viewer.venue,
        queue.draft_key(task),
        shown=shown,
        full=task.batch.options["form"] == rules.Form.FULL,
        initial=_earlier_answers(task, shown),
    )
    if is_autosave(request):
        return autosave_reply(form)
    if pk not in states:
        if form.is_valid():
            keep_draft(request, viewer.venue, queue.draft_key(task), form)
        return _turned_away(request, viewer, queue.why_closed(task.batch))
    if form.is_valid():
        earlier = task.grade if queue.is_done(task) else None
        revised = queue.submit(viewer, task, form.answers()) != earlier and earlier is not None
        messages.success(request, "Your grade is revised." if revised else "Your grade is saved.")
        return redirect("peers:queue", viewer.venue.slug) if revised else _onward(viewer)
    context = {
        "task": task,
        "form": form,
        "passes_on": rules.passes_on(task.batch),
        "may_skip": task.state == Task.State.OPEN,
        "number": list(states).index(pk) + 1,
        "total": len(states),
        "done": list(states.values()).count(Task.State.RECORDED),
    }
    return render(request, "peers/task.html", context)


def _turned_away(request: HttpRequest, viewer: Viewer, reason: str) -> HttpResponse:
    if is_autosave(request):
        return refuse_autosave(reason)
    messages.warning(request, reason)
    return redirect("peers:queue", viewer.venue.slug)


def _earlier_answers(task: Task, shown: ShownReview) -> dict[str, Any] | None:
    if task.grade is None:
        return None
    answers = initial_from(task.grade)
    if task.grade.attention_passed:
        answers["recommendation"] = next(word for word, side in RECOMMENDATIONS.items() if side == shown.side)
    return answers


def _onward(viewer: Viewer) -> HttpResponse:
    if task := queue.open_tasks_of(viewer).filter(state=Task.State.OPEN).first():
        return redirect("peers:task", viewer.venue.slug, task.pk)
    return redirect("peers:queue", viewer.venue.slug)


@for_committee
@require_POST
def decline(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    task = queue.tasks_of(viewer).filter(pk=pk).first()
    if task is None:  # a second click
        return _onward(viewer)
    if "conflict" in request.POST:
        queue.declare_conflict(viewer, task)
        messages.success(request, "Your conflict is recorded, and that paper has left your queue.")
    else:
        queue.skip(viewer, task)
        messages.success(request, "Skipped.")
    return _onward(viewer)


@for_committee
@require_POST
def opt_out(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    assert viewer.member
    (queue.opt_in if "undo" in request.POST else queue.opt_out)(viewer.member)
    return redirect("peers:queue", viewer.venue.slug)


@token_guarded
@csrf_exempt  # a mail program's one-click POST has no cookie
def unsubscribe(request: HttpRequest, venue: str, token: str) -> HttpResponse:
    member = mail.member_opting_out(venue, token)
    if member is None:
        raise UserError("This link is not valid. Sign in, and opt out at the foot of your queue.")
    if request.method == "POST":
        queue.opt_out(member)
    context = {"name": member.venue.name, "slug": venue, "opted_out": queue.has_opted_out(member)}
    return render(request, "peers/unsubscribe.html", context)
