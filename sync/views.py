from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from jobs.models import Job
from jobs.presence import lanes_without_a_worker
from jobs.runner import unfinished_jobs
from sync import connecting, jobs, pushing
from sync.forms import ConnectForm, ScheduleForm, TokenForm
from sync.models import Connection, Push
from sync.sessions import find_connection
from sync.status import Status
from sync.systems import SYSTEMS
from sync.writes import State
from venues.access import Viewer
from venues.downloads import attachment
from venues.forms import errors_shown_on
from venues.guards import for_chairs
from venues.paging import page_of


@for_chairs
def connection_page(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    connection, action = find_connection(viewer.venue), request.POST.get("action", "")
    if connection is None or action == "connect":
        return _connect(request, viewer)
    token_form = TokenForm(request.POST if action == "token" else None)
    if token_form.is_valid():
        with errors_shown_on(token_form):
            token = token_form.cleaned_data["token"]
            connecting.connect(viewer, connection.system, connection.address, token, connection.every_minutes)
            return _to_job(viewer, jobs.start_sync(viewer))
    elif action and action != "token":
        return _act(request, viewer, action)
    context = {
        "connection": connection,
        "system": SYSTEMS[connection.system],
        "status": Status(viewer, connection),
        "token_form": token_form,
        "schedules": _schedules(connection),
        "running": unfinished_jobs(viewer.venue.pk).filter(kind__in=[jobs.SYNC, jobs.FETCH]).first(),
        "no_worker": bool(connection.every_minutes and lanes_without_a_worker()),
    }
    return render(request, "sync/connection.html", context, status=400 if token_form.errors else 200)


def _connect(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = ConnectForm(request.POST or None)
    if form.is_valid():
        with errors_shown_on(form):
            connecting.connect(viewer, **form.cleaned_data)
            return _to_job(viewer, jobs.start_sync(viewer))
    return render(request, "sync/connect.html", {"form": form}, status=400 if form.errors else 200)


def _act(request: HttpRequest, viewer: Viewer, action: str) -> HttpResponse:
    if action == "sync":
        return _to_job(viewer, jobs.start_sync(viewer))
    if action == "preview":
        return _to_job(viewer, jobs.start_fetch(viewer))
    if action in Push.Kind.values:
        return _to_job(viewer, jobs.start_push_preview(viewer, action))
    if action == "disconnect":
        connecting.disconnect(viewer)
        messages.success(request, "Disconnected. The token is deleted, and what was imported stays.")
    elif action == "schedule" and (form := ScheduleForm(request.POST)).is_valid():
        connecting.set_schedule(viewer, form.cleaned_data["every_minutes"])
        messages.success(request, "The schedule is saved.")
    return redirect("sync:connection", viewer.venue.slug)


def _schedules(connection: Connection) -> list[tuple[int, str]]:
    """With the present one, which the command line may have set to any number."""
    present = {connection.every_minutes: f"Every {connection.every_minutes:,} minutes"}
    return sorted((present | connecting.SCHEDULES).items(), key=lambda pair: (not pair[0], pair[0]))


def _to_job(viewer: Viewer, job: Job) -> HttpResponse:
    return redirect("job", viewer.venue.slug, job.pk)


@for_chairs
def push_page(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    """One page for the preview and the result."""
    push = get_object_or_404(pushing.pushes_of(viewer), pk=pk)
    if request.method == "POST":
        return _to_job(viewer, jobs.start_push(viewer, push, request.POST.getlist("overwrite")))
    writes = pushing.visible_writes(viewer, push)
    is_preview = push.state == Push.State.PREVIEWED
    held = [write for write in writes if write.state == State.HELD and is_preview]
    # What needs a look comes first.
    order = [State.FAILED, *([] if is_preview else [State.HELD]), State.SKIPPED, State.PLANNED, State.WRITTEN]
    rows = [write for state in order for write in writes if write.state == state]
    page = page_of(request, rows, size=200)
    papers = viewer.papers().filter(external_id__in={write.paper for write in [*page, *held]})
    titles = dict(papers.values_list("external_id", "title"))
    context = {
        "push": push,
        "system": SYSTEMS[push.connection.system],
        "is_preview": is_preview,
        "summary": pushing.summary(push, writes),
        "planned": sum(write.state == State.PLANNED for write in writes),
        "too_many": pushing.too_many(push, writes),
        "held": [(write, titles.get(write.paper, "")) for write in held],
        "rows": [(write, titles.get(write.paper, "")) for write in page],
        "page": page,
    }
    return render(request, "sync/push.html", context)


@for_chairs
def decisions_file(request: HttpRequest, viewer: Viewer, pk: int) -> FileResponse:
    push = get_object_or_404(pushing.pushes_of(viewer), pk=pk, kind=Push.Kind.DECISIONS)
    return attachment(
        f"{viewer.venue.slug}-decisions.csv", lambda file: pushing.write_decisions_file(viewer, push, file)
    )
