from copy import copy

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from crowd.peers.queue import open_tasks_of
from desk import editions
from desk.forms import NewVenueForm, RubricForm, VenueForm
from desk.own_reviews.selectors import own_reviews
from desk.steps import next_step, steps
from grading.wording import grading_has_started, reword_rubric, rubric_for
from jobs.models import Job
from venues import audit
from venues.access import Viewer, memberships
from venues.forms import errors_shown_on
from venues.guards import account_of, for_chairs, for_committee, signed_in
from venues.models import Role
from venues.paging import page_of


@signed_in
def venue_list(request: HttpRequest) -> HttpResponse:
    account = account_of(request)
    members = list(memberships(account).order_by("-venue__created_at"))
    if len(members) == 1 and not account.creates_venues:
        return redirect("desk:home", members[0].venue.slug)
    form = NewVenueForm(request.POST or None)
    if form.is_valid():
        with errors_shown_on(form):
            return redirect("desk:home", editions.open_venue(account, **form.cleaned_data).slug)
    return render(request, "desk/venues.html", {"members": members, "form": form})


@for_committee
def home(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if viewer.role == Role.REVIEWER:
        only_reviews = own_reviews(viewer).exists() and not open_tasks_of(viewer).exists()
        return redirect("own_reviews:page" if only_reviews else "peers:queue", viewer.venue.slug)
    is_new = viewer.is_chair and not viewer.venue.reviews.exists()
    return redirect("desk:steps" if is_new else "attention:report", viewer.venue.slug)


@for_chairs
def step_list(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    all_steps = steps(viewer)
    jobs = Job.objects.filter(venue_id=viewer.venue.pk, account_id=viewer.account_id).order_by("-pk")[:8]
    return render(
        request, "desk/steps.html", {"steps": all_steps, "next": next_step(all_steps), "jobs": jobs}
    )


@for_chairs
def venue_settings(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    venue, action = viewer.venue, request.POST.get("action")
    form = VenueForm(request.POST if action == "save" else None, instance=copy(venue))
    next_form = NewVenueForm(request.POST if action == "next" else None, prefix="next")
    if form.is_valid():
        with errors_shown_on(form):
            editions.change_settings(venue, **form.cleaned_data)
            messages.success(request, "Saved.")
            return redirect(request.path)
    if next_form.is_valid():
        with errors_shown_on(next_form):
            return redirect("desk:steps", editions.start_next_edition(viewer, **next_form.cleaned_data).slug)
    if action == "delete":
        if request.POST.get("confirm", "").strip() == venue.slug:
            editions.retire_venue(venue)
            messages.success(request, f"{venue.name} is closed to everyone, and its data is being deleted.")
            return redirect("desk:venues")
        messages.error(request, "Nothing was deleted: that is not this venue's short name.")
    context = {"form": form, "next_form": next_form, "deletion_warning": editions.deletion_warning(viewer)}
    return render(request, "desk/settings.html", context)


@for_chairs
def rubric(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    locked = grading_has_started(viewer.venue)
    form = RubricForm(request.POST or None, rubric_for(viewer.venue), locked=locked)
    if form.is_valid():
        with errors_shown_on(form):
            reword_rubric(viewer, form.wording())
            messages.success(request, "Saved.")
            return redirect(request.path)
    return render(request, "desk/rubric.html", {"form": form, "locked": locked})


@for_chairs
def audit_log(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    entries = audit.entries(viewer, request.GET.get("q", "").strip(), request.GET.get("action", ""))
    context = {"page": page_of(request, entries), "actions": audit.Action.choices}
    return render(request, "desk/audit.html", context)
