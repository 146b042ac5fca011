"""Launching and watching a peer batch."""

import codecs
import io
from collections import Counter

from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from crowd import batches, controls, overlaps
from crowd.controls import Control
from crowd.forms import count_in
from crowd.jobs import start_sync
from crowd.models import Batch
from crowd.peers import mail, passing_on, rules
from crowd.peers.forms import LaunchForm
from crowd.peers.jobs import start_draft
from crowd.peers.progress import Stage, progress_of
from crowd.plans import plan_of, verdicts_of
from jobs.errors import UserError
from venues import audit
from venues.access import Viewer
from venues.guards import for_chairs
from venues.mail import mail_warnings
from venues.paging import page_of
from venues.table_writers import write_csv

EXTENSION_DAYS = 3
FIRST_LISTED, MOST_LISTED = 8, 1000
# What this page's buttons sent in release 1.0.0.
FORMER_ACTIONS = {"close": Control.STOP, "reopen": Control.RESUME}
CONFIRMATIONS = {
    "launch": "The batch is open, and invitations are going out.",
    "remind": "Reminders are going out to those who have reviews left.",
    Control.SYNC: "The batch is being synced.",
    Control.PAUSE: "The batch is paused. Its deadline will move by the length of the pause.",
    Control.RESUME: "The batch is open again.",
    Control.STOP: "The batch is closed.",
    Control.EXTEND: f"The deadline is {EXTENSION_DAYS} days later.",
}


@for_chairs
def launch(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = LaunchForm(viewer.venue, request.POST or None)
    if form.is_valid():
        job = start_draft(viewer, form.terms())
        return redirect("job", viewer.venue.slug, job.pk)
    context = {"form": form, "conflicts_loaded": rules.conflicts_are_loaded(viewer.venue)}
    return render(request, "peers/launch.html", context)


@for_chairs
def batch_page(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    batch = get_object_or_404(rules.peer_batches(viewer.venue), pk=pk)
    figures = progress_of(viewer, batch)
    show, words = request.GET.get("show", ""), request.GET.get("q", "").strip().casefold()
    people = figures.unreached if show == "unreached" else figures.people
    if show in Stage.values:
        people = [person for person in people if person.stage == show]
    if words:
        people = [person for person in people if words in f"{person.name} {person.email}".casefold()]
    if figures.people:
        audit.record_identities_seen(viewer, f"Saw who was asked to grade in {batch.name}")
    stages = Counter(person.stage for person in figures.people)
    short = passing_on.short_of_graders(viewer, batch)
    listed = MOST_LISTED if request.GET.get("short") == "all" else FIRST_LISTED
    first_short = list(short.select_related("review__paper")[:listed])
    plan = plan_of(viewer, batch) if batch.state == Batch.State.DRAFT else None
    context = {
        "batch": batch,
        "short": first_short,
        "short_count": short.count() if len(first_short) == listed else len(first_short),
        "most_listed": MOST_LISTED,
        "passes_on": rules.passes_on(batch),
        "conflicts_loaded": rules.conflicts_are_loaded(viewer.venue),
        "overlap": batch.state == Batch.State.DRAFT and overlaps.overlap(viewer, batch),
        "spread": rules.Spread(batch.options["spread"]),
        "form": rules.Form(batch.options["form"]),
        "figures": figures,
        "plan": plan,
        "coverage": plan.coverage if plan else figures.by_graders,
        "verdicts": verdicts_of(viewer, batch),
        "stages": [(stage, stages[stage]) for stage in Stage],
        "show": show,
        "page": page_of(request, people, 25),
        "warnings": mail_warnings(),
        "reminded_at": mail.last_reminder(batch),
        "extension": EXTENSION_DAYS,
    }
    return render(request, "peers/batch.html", context)


@for_chairs
@require_POST
def control(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    batch = get_object_or_404(rules.peer_batches(viewer.venue), pk=pk)
    action = request.POST.get("action", "")
    try:
        if action == "discard":
            batches.discard(batch)
            return redirect("crowd:batches", viewer.venue.slug)
        if action == "pass-on":
            most = count_in(request.POST["most"]) if "most" in request.POST else None
            passing_on.pass_on(viewer, batch, request.POST.get("when", ""), most)
            return redirect("job", viewer.venue.slug, start_sync(viewer, batch, "Choosing graders for").pk)
        messages.success(request, _act(viewer, batch, action))
    except UserError as error:
        messages.error(request, str(error))
    return redirect("peers:batch", viewer.venue.slug, pk)


def _act(viewer: Viewer, batch: Batch, action: str) -> str:
    if action == "launch":
        batches.publish(viewer, batch)
        start_sync(viewer, batch)
    elif action == "remind":
        mail.request_reminder(batch)
        start_sync(viewer, batch)
    else:
        action = FORMER_ACTIONS.get(action, action)
        controls.start(viewer, batch, action, days=EXTENSION_DAYS)
    return CONFIRMATIONS[action]


@for_chairs
@require_POST
def links(request: HttpRequest, viewer: Viewer, pk: int) -> FileResponse:
    batch = get_object_or_404(rules.peer_batches(viewer.venue), pk=pk)
    file = io.BytesIO()
    file.write(codecs.BOM_UTF8)  # or Word and Excel garble names
    write_csv(mail.mail_merge(viewer, batch), file)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=f"{viewer.venue.slug}-batch-{pk}-links.csv")
