"""Who did what, what a person must decide, and the ledger."""

from django.contrib import messages
from django.db.models import Count, Exists, OuterRef, Prefetch, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from crowd import decisions, ledger, tables
from crowd.channels.link import completion_code, own_address
from crowd.forms import amount_in, count_in
from crowd.jobs import start_sync
from crowd.models import Assignment, Batch
from crowd.models.fields import unguessable
from crowd.views.common import download, outside_batch, render_tab
from crowd.visibility import (
    sees_workers,
    visible_assignments,
    visible_mismatches,
    visible_payments,
    visible_tasks,
)
from grading.grades import USABLE, set_exclusion, with_unused_because
from grading.models import Grade
from grading.rubric import overall
from jobs.errors import UserError
from venues.access import Viewer
from venues.paging import page_of


@outside_batch
def work_list(request: HttpRequest, viewer: Viewer, batch: Batch) -> HttpResponse:
    people = visible_assignments(viewer, batch).order_by("-pk")
    if worker := request.GET.get("worker", "").strip():
        found = Q(worker__iexact=worker) | Q(external_id__iexact=worker)
        by_link = people.filter(link__isnull=False).only("token", "batch")
        people = people.filter(
            found | Q(pk__in=[each.pk for each in by_link if completion_code(each) == worker.upper()])
        )
    tasks = (
        visible_tasks(viewer)
        .filter(batch=batch, answers__isnull=False)
        .only("assignment", "marks", "seconds")
        .annotate(counts=Exists(Grade.objects.filter(USABLE, pk=OuterRef("grade"))))
    )
    page = page_of(request, people.prefetch_related(Prefetch("tasks", tasks, "sent"), "payments"), 30)
    rows = [
        {
            "assignment": person,
            "sent": len(person.sent),
            "counted": sum(task.counts for task in person.sent),
            "minutes": sum(task.seconds for task in person.sent) / 60,
            "marks": sorted({mark for task in person.sent for mark in task.marks}),
            "paid": ledger.add_up(line.amount for line in person.payments.all() if line.state == "confirmed"),
        }
        for person in page
    ]
    return render_tab(request, viewer, batch, "work", page=page, rows=rows, worker=worker)


@outside_batch
def assignment_page(request: HttpRequest, viewer: Viewer, batch: Batch, number: int) -> HttpResponse:
    assignment = get_object_or_404(visible_assignments(viewer, batch), pk=number)
    if request.method == "POST":
        try:
            _act(request, viewer, assignment)
        except UserError as error:
            messages.error(request, str(error))
        else:
            start_sync(viewer, batch)
            return redirect(request.get_full_path())
    tasks = (
        visible_tasks(viewer)
        .filter(batch=batch, assignment=assignment)
        .select_related("item__review", "grade")
    )
    page = page_of(request, tasks.order_by("pk"), 30)
    grades = with_unused_because(Grade.objects.filter(pk__in=[task.grade_id for task in page]))
    unused_because = dict(grades.values_list("pk", "unused_because"))
    context = {
        "assignment": assignment,
        "completion_code": completion_code(assignment) if assignment.link_id else "",
        "own_address": own_address(assignment) if assignment.link_id and not batch.restored else "",
        "page": page,
        "rows": [
            (
                task,
                overall(task.answers["ratings"]) if task.answers else None,
                unused_because.get(task.grade_id),
            )
            for task in page
        ],
        "actions": decisions.actions_for(assignment),
        "may_get_bonus": decisions.may_get_bonus(assignment),
        "bonus_key": unguessable(),
        "typed": request.POST,
    }
    return render_tab(request, viewer, batch, "assignment", **context)


def _act(request: HttpRequest, viewer: Viewer, assignment: Assignment) -> None:
    given = request.POST
    if "bonus" in given:
        amount = amount_in(given["bonus"])
        decisions.give_bonus(viewer, assignment, amount, given.get("why", ""), given.get("key", ""))
        messages.success(request, "The bonus is in the ledger.")
    elif "exclude" in given or "restore" in given:
        graded = visible_tasks(viewer).filter(assignment=assignment, grade__isnull=False)
        task = get_object_or_404(graded, pk=count_in(given.get("exclude") or given.get("restore", "")))
        assert task.grade
        set_exclusion(viewer, task.grade, "Left out by a chair" if "exclude" in given else "")
    else:
        decisions.decide(viewer, assignment, given.get("action", ""), given.get("reason", ""))
        messages.success(request, "Recorded. The marketplace is being told.")


@outside_batch
def queue(request: HttpRequest, viewer: Viewer, batch: Batch) -> HttpResponse:
    mismatches = visible_mismatches(viewer, batch)
    if request.method == "POST":
        mismatch = get_object_or_404(mismatches, pk=count_in(request.POST.get("case", "")))
        decisions.resolve(viewer, mismatch, request.POST.get("answer", ""))
        start_sync(viewer, batch)
        return redirect(request.get_full_path())
    counts = mismatches.aggregate(all=Count("pk"), closed=Count("pk", filter=~Q(resolution="")))
    closed = "closed" in request.GET
    shown = mismatches.exclude(resolution="") if closed else mismatches.filter(resolution="")
    page = page_of(request, shown.select_related("assignment", "payment"), 25)
    rows = [(mismatch, decisions.answers_for(mismatch)) for mismatch in page]
    hidden = batch.mismatches.filter(resolution="").count() - (counts["all"] - counts["closed"])
    return render_tab(
        request, viewer, batch, "queue", page=page, rows=rows, closed=closed, counts=counts, hidden=hidden
    )


@outside_batch
def ledger_page(request: HttpRequest, viewer: Viewer, batch: Batch) -> HttpResponse:
    if not sees_workers(viewer, batch):
        return render_tab(request, viewer, batch, "ledger")
    page = page_of(request, visible_payments(viewer, batch).order_by("-pk"))
    return render_tab(request, viewer, batch, "ledger", page=page, spent=ledger.spent(batch))


@outside_batch
def ledger_csv(request: HttpRequest, viewer: Viewer, batch: Batch) -> HttpResponse:
    return download(viewer, batch, "ledger", tables.payments(viewer, batch))
